//! The settings that every variant's builder has.

use crate::kernel::Isa;
use crate::variant::model::collision_fpr;
use crate::variant::{Geometry, Shape};
use crate::{Error, HashKind, KeyHasher, Target};

/// The state behind [`builder_methods`](crate::builder_methods).
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// See the builder's `capacity`.
    pub capacity: Option<u64>,
    /// See the builder's `fpr`.
    pub fpr: Option<f64>,
    /// See the builder's `memory`.
    pub memory: Option<u64>,
    /// See the builder's `period`. Only a filter that expires keys has one.
    pub period: Option<core::time::Duration>,
    /// See the builder's `hashes`.
    pub hashes: Option<u32>,
    /// See the builder's `seed`.
    pub seed: Option<u64>,
    /// See the builder's `hash`.
    pub hash: HashKind,
    /// See the builder's `ignore_ascii_case`.
    pub ignore_ascii_case: bool,
    /// See the builder's `isa`.
    pub isa: Option<Isa>,
}

impl Options {
    /// A capacity and a rate, with the defaults for all else.
    pub fn for_target(capacity: u64, fpr: f64) -> Self {
        Self {
            capacity: Some(capacity),
            fpr: Some(fpr),
            ..Self::default()
        }
    }

    /// The capacity and rate. Under a memory budget, the one that was not given is the best for
    /// which `bytes_for` a target stays within it.
    ///
    /// # Errors
    /// If too few settings were given, or nothing fits the budget.
    pub fn target(
        &self,
        bytes_for: impl Fn(Target) -> Result<u64, Error>,
    ) -> Result<Target, Error> {
        let Some(budget) = self.memory else {
            let capacity = self.capacity.ok_or(Error::Missing("capacity"))?;
            return Ok(Target {
                capacity,
                fpr: self.fpr.ok_or(Error::Missing("fpr"))?,
            });
        };
        // Each step asks for more than the one before: a key more, or the next rate down.
        const HIGHEST_RATE: u64 = 0.5_f64.to_bits();
        let steps = match (self.capacity, self.fpr) {
            (None, None) => return Err(Error::Missing("capacity")),
            (Some(_), Some(_)) => 1,
            (Some(_), None) => HIGHEST_RATE - collision_fpr(1).to_bits(),
            (None, Some(_)) => u64::MAX,
        };
        let at = |step: u64| Target {
            capacity: self.capacity.unwrap_or(step + 1),
            fpr: self
                .fpr
                .unwrap_or_else(|| f64::from_bits(HIGHEST_RATE - step)),
        };
        let needed = bytes_for(at(0))?;
        if needed > budget {
            return Err(Error::OverBudget { needed, budget });
        }
        let (mut fits, mut fails) = (0, steps);
        while fails - fits > 1 {
            let middle = fits.midpoint(fails);
            match bytes_for(at(middle)) {
                Ok(bytes) if bytes <= budget => fits = middle,
                _ => fails = middle,
            }
        }
        Ok(at(fits))
    }

    /// The hasher. Its seed is random unless one was given; without `std`, one must be.
    pub fn hasher(&self) -> Result<KeyHasher, Error> {
        #[cfg(feature = "std")]
        let seed = self.seed.unwrap_or_else(|| {
            // The source that seeds `HashMap`: keyed by the system, and new on each call.
            core::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
        });
        #[cfg(not(feature = "std"))]
        let seed = self.seed.ok_or(Error::Missing("seed"))?;
        let hasher = KeyHasher::new(self.hash, seed).ignoring_ascii_case(self.ignore_ascii_case);
        Ok(self.isa.map_or(hasher, |isa| hasher.with_isa(isa)))
    }

    /// The shape for an explicit size if one was begun, and for the capacity and rate otherwise.
    ///
    /// `size` is the name of the builder's method and what it was given. `sized_for` is as
    /// [`Geometry::sized_for`]. `explicit` gets the size, and the number of hashes or the error for
    /// its absence.
    pub fn shape<G: Geometry>(
        &self,
        (name, size): (&'static str, Option<u64>),
        sized_for: impl Fn(u64, f64) -> Option<G>,
        explicit: impl FnOnce(u64, Result<u32, Error>) -> Result<G, Error>,
    ) -> Result<Shape<G>, Error> {
        if size.is_none() && self.hashes.is_none() {
            return self.shape_for_target(sized_for);
        }
        if self.capacity.is_some() || self.fpr.is_some() || self.memory.is_some() {
            return Err(Error::Conflicting);
        }
        let size = size.ok_or(Error::Missing(name))?;
        let geometry = explicit(size, self.hashes.ok_or(Error::Missing("hashes")))?;
        Ok(Shape::new(geometry, self.hasher()?))
    }

    pub(crate) fn shape_for_target<G: Geometry>(
        &self,
        sized_for: impl Fn(u64, f64) -> Option<G>,
    ) -> Result<Shape<G>, Error> {
        let geometry_for = |target @ Target { capacity, fpr }| {
            sized_for(capacity.max(1), target.rate_for_bits()?)
                .ok_or(Error::TooLarge { capacity, fpr })
        };
        let target = self.target(|target| Ok(geometry_for(target)?.size_in_bytes()))?;
        Ok(Shape::sized(geometry_for(target)?, self.hasher()?, target))
    }
}

/// Leaves the seed out, as [`KeyHasher`] does.
impl core::fmt::Debug for Options {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Options")
            .field("capacity", &self.capacity)
            .field("fpr", &self.fpr)
            .field("hash", &self.hash)
            .finish_non_exhaustive()
    }
}

/// Writes the methods that every builder has, for a struct with a field `options: Options`.
/// Given a fixed-size filter's type, it adds `hashes`, and `build` on top of the struct's `shape`.
#[macro_export]
macro_rules! builder_methods {
    ($filter:ty, hashes up to $most:literal) => {
        $crate::builder_methods!();

        #[doc = concat!("The number of probes per key, k, to go with a size: from 1 to ", $most, ".")]
        pub fn hashes(mut self, hashes: u32) -> Self {
            self.options.hashes = Some(hashes);
            self
        }

        /// The empty filter.
        ///
        /// # Errors
        /// If a setting is missing or out of range, or memory is refused.
        pub fn build(self) -> Result<$filter, $crate::Error> {
            self.shape()?.build()
        }
    };
    () => {
        /// The number of distinct keys to size for. For a filter that grows, the first capacity.
        pub fn capacity(mut self, keys: u64) -> Self {
            self.options.capacity = Some(keys);
            self
        }

        $crate::builder_methods!(without capacity);
    };
    (without capacity) => {
        /// The false-positive rate to keep at capacity: above 0 and below 1.
        pub fn fpr(mut self, rate: f64) -> Self {
            self.options.fpr = Some(rate);
            self
        }

        /// A memory budget in bytes. With a capacity the filter gets the lowest rate that fits, and
        /// with a rate the largest capacity. With both, building fails unless they fit. A filter
        /// that grows starts within the budget.
        pub fn memory(mut self, bytes: u64) -> Self {
            self.options.memory = Some(bytes);
            self
        }

        /// The seed. One seed gives the same bits on every run, CPU and instruction set. It is
        /// random by default, and required without `std`.
        pub fn seed(mut self, seed: u64) -> Self {
            self.options.seed = Some(seed);
            self
        }

        /// The hash function. The default is `HashKind::Mix`.
        pub fn hash(mut self, kind: $crate::HashKind) -> Self {
            self.options.hash = kind;
            self
        }

        /// Whether text and byte strings that differ only in ASCII case are one key. The filter's
        /// file records it.
        pub fn ignore_ascii_case(mut self, ignore: bool) -> Self {
            self.options.ignore_ascii_case = ignore;
            self
        }

        /// The instruction set, for tests and benchmarks. The default is the CPU's fastest.
        pub fn isa(mut self, isa: $crate::kernel::Isa) -> Self {
            self.options.isa = Some(isa);
            self
        }
    };
}
