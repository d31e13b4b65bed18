//! What can go wrong with a filter in memory. Files have [`LoadError`](crate::format::LoadError).

use alloc::string::{String, ToString};
use core::ops::RangeInclusive;

use crate::format::LoadError;

/// Why a filter could not be made, merged or grown.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target rate is not a probability strictly between 0 and 1.
    #[error("the false-positive rate is {0}, but must be above 0 and below 1")]
    InvalidRate(f64),

    /// A whole-number parameter is outside its range.
    #[error("{name} is {value}, but must be from {min} to {max}")]
    OutOfRange {
        /// The parameter.
        name: &'static str,
        /// What it was given.
        value: u64,
        /// The least it may be.
        min: u64,
        /// The most it may be.
        max: u64,
    },

    /// A ratio is outside its range.
    #[error("the {name} ratio is {value}, but must be from {min} to {max}")]
    InvalidRatio {
        /// The ratio.
        name: &'static str,
        /// What it was given.
        value: f64,
        /// The least it may be.
        min: f64,
        /// The most it may be.
        max: f64,
    },

    /// A builder lacks a setting that it needs.
    #[error("the builder needs `.{0}(..)`")]
    Missing(&'static str),

    /// A builder was given both a target and an explicit size.
    #[error("give a builder either a capacity and a rate, or a size and a number of hashes")]
    Conflicting,

    /// A builder of a variant that keeps keys for ever was given a period.
    #[error("a {0} filter does not expire keys, so it takes no period")]
    NeverExpires(crate::format::Variant),

    /// Keys would share a 64-bit hash more often than the target rate allows.
    #[error(
        "a 64-bit hash cannot deliver a rate of {fpr:e} for {capacity} keys: \
         hash collisions keep it above {floor:.1e}"
    )]
    BeyondHash {
        /// The capacity asked for.
        capacity: u64,
        /// The rate asked for.
        fpr: f64,
        /// The rate that a target must be above.
        floor: f64,
    },

    /// The variant stores fingerprints, and its widest cannot deliver the target rate.
    #[error(
        "32-bit fingerprints cannot deliver a rate of {fpr:e}: the lowest is {lowest:e}, \
         and a Bloom filter goes lower"
    )]
    BeyondFingerprint {
        /// The rate asked for.
        fpr: f64,
        /// The lowest that the variant takes.
        lowest: f64,
    },

    /// No filter within the size limit reaches the target.
    #[error("{capacity} keys at a rate of {fpr:e} need more than the limit of 2^56 bits")]
    TooLarge {
        /// The capacity asked for.
        capacity: u64,
        /// The rate asked for.
        fpr: f64,
    },

    /// The system refused the memory.
    #[error("cannot allocate {bytes} bytes for the filter")]
    Allocation {
        /// How much was asked for.
        bytes: u64,
    },

    /// A filter that grows holds as many keys as its rate allows.
    #[error(
        "the filter holds {max_keys} keys, the most for which a 64-bit hash keeps a rate of {fpr:e}"
    )]
    Full {
        /// Its largest number of keys.
        max_keys: u64,
        /// Its target rate.
        fpr: f64,
    },

    /// A filter of fixed size holds as many keys as it was sized for.
    #[error("the filter is full: its capacity is {capacity} keys, and repeats count")]
    AtCapacity {
        /// Its capacity.
        capacity: u64,
    },

    /// The filter was built from a whole list, and takes no more keys.
    #[error(
        "a {0} filter holds a fixed list and takes no more keys: build it again with all of them"
    )]
    FixedList(crate::format::Variant),

    /// Two filters, or a filter and a hashed key, do not agree on something that they must share.
    #[error("the two differ in {0}")]
    Mismatch(&'static str),

    /// No filter that meets the other settings fits the builder's `memory`.
    #[error("the filter needs at least {needed} bytes, but the memory budget is {budget}")]
    OverBudget {
        /// The size of the smallest such filter.
        needed: u64,
        /// The budget.
        budget: u64,
    },

    /// Saving or loading failed. This is the message of that call's own error, so that `?` works in
    /// a function that returns this type.
    #[error("{0}")]
    File(String),
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::File(error.to_string())
    }
}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::File(error.to_string())
    }
}

impl Error {
    /// Passes `value` through if it is in `range`, and names it otherwise.
    pub fn check_range(
        name: &'static str,
        value: u64,
        range: RangeInclusive<u64>,
    ) -> Result<u64, Self> {
        if range.contains(&value) {
            return Ok(value);
        }
        let (min, max) = range.into_inner();
        Err(Self::OutOfRange {
            name,
            value,
            min,
            max,
        })
    }
}
