//! The filter's type, and the calls on its page.

use core::fmt;

use maybeset_core::format::{Stored, Variant};
use maybeset_core::variant::{Lines, Overflow};
use maybeset_core::{Describe, KeyHasher, Lookup, PastCapacity, Profile, Summary, Target, calls};

use crate::FuseBuilder;
use crate::layout::Layout;

/// A filter of a list that never changes, in the least space: from a million keys on, under 1.14 bits
/// per key for each halving of the rate, where a Bloom filter takes 1.44.
///
/// ```
/// use maybeset::FuseFilter;
///
/// let urls = ["https://example.org/a", "https://example.org/b"];
/// let listed = FuseFilter::from_keys(&urls, 0.001)?;
/// assert!(listed.contains("https://example.org/a"));
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// It is a [`Lookup`] and not a `Filter`: to add a key, build it again. Its rate moves in factors of
/// two, down to about 2^−32, and is the first that keeps the rate asked for. Building takes at most 32
/// bytes for each key of a list of 1,500 or more.
///
/// Needs the `fuse` feature of `maybeset`.
#[derive(Clone)]
pub struct FuseFilter<S = Lines> {
    pub(crate) layout: Layout,
    /// The attempt at which the keys peeled, from 0. Lookups scramble a hash as it did.
    pub(crate) attempt: u64,
    /// The largest hash of a key in the table.
    pub(crate) largest: u64,
    pub(crate) hasher: KeyHasher,
    pub(crate) target: Target,
    /// The keys in the table.
    pub(crate) len: u64,
    pub(crate) table: S,
    /// The hashes that came later, through an [`AnyFuse`](crate::AnyFuse).
    pub(crate) added: Overflow<S>,
}

impl FuseFilter {
    maybeset_core::if_std! {
        /// The filter of `keys`, with a false-positive rate of at most `fpr`. Repeats take no space.
        /// Its seed is random, so it needs the `std` feature.
        ///
        /// It fails if `fpr` is not between about 2^−32 and 1, if there are over 3.5 billion keys, or
        /// if memory is refused.
        ///
        /// ```
        /// use maybeset::FuseFilter;
        ///
        /// let names = FuseFilter::from_keys(["ada", "grace", "ada"], 0.01)?;
        /// assert!(names.contains("grace") && names.len() == 2);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn from_keys(
            keys: impl IntoIterator<Item: maybeset_core::Key>,
            fpr: f64,
        ) -> Result<Self, maybeset_core::Error> {
            Self::builder().fpr(fpr).build(keys)
        }
    }

    /// A builder, for a seed, another hash or a memory budget.
    pub fn builder() -> FuseBuilder {
        FuseBuilder::default()
    }

    calls!(load: "FuseFilter", "FuseFilter::from_keys([\"ada\"], 0.01)?");
}

impl<S: AsRef<[u8]>> FuseFilter<S> {
    calls!(lookup: "FuseFilter", "FuseFilter::from_keys([\"ada\"], 0.01)?");
    calls!(save: "FuseFilter", "FuseFilter::from_keys([\"ada\"], 0.01)?");

    /// The number of distinct keys.
    pub fn len(&self) -> u64 {
        self.len.saturating_add(self.added.total())
    }

    /// Whether it has no key.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The width of a fingerprint: from 1 to 32 bits.
    pub fn fingerprint_bits(&self) -> u32 {
        self.layout.bits
    }
}

impl<S: AsRef<[u8]>> Describe for FuseFilter<S> {
    const PROFILE: Profile = Profile {
        variant: Variant::Fuse,
        purpose: "a fixed list in the least space",
        cell_name: "slots",
        past_capacity: PastCapacity::FixedList,
    };

    fn summary(&self) -> Summary {
        Summary {
            bytes: self.size_in_bytes(),
            ..self.layout.summary()
        }
    }

    fn fill(&self) -> f64 {
        self.len as f64 / self.layout.slots() as f64
    }
}

impl<S: AsRef<[u8]>, T: AsRef<[u8]>> PartialEq<FuseFilter<T>> for FuseFilter<S> {
    fn eq(&self, other: &FuseFilter<T>) -> bool {
        self.header() == other.header() && self.payloads() == other.payloads()
    }
}

// A target rate is never NaN.
impl<S: AsRef<[u8]>> Eq for FuseFilter<S> {}

impl<S> fmt::Debug for FuseFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FuseFilter")
            .field("target", &self.target)
            .field("slots", &self.layout.slots())
            .field("fingerprint_bits", &self.layout.bits)
            .field("hasher", &self.hasher)
            .finish_non_exhaustive()
    }
}
