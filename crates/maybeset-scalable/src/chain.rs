//! The chain of stages, and how it grows.

use alloc::vec::Vec;

use maybeset_core::format::MAX_SECTIONS;
use maybeset_core::{BitGeometry, Error, Fixed, KeyHasher, Shape, split_mix};

use crate::{Plan, ScalableBuilder};

/// A filter that grows by adding stages of type `F`: `ClassicFilter` for the least space, or
/// `BlockedFilter` for the most speed.
///
/// The rate asked for bounds the whole chain, up to [`Plan::max_keys`] keys. Repeated keys do not
/// grow it. It has no union or intersection, which would break the bound.
///
/// Needs the `scalable` feature of `maybeset`.
#[derive(Clone, Debug)]
pub struct Scalable<F> {
    pub(crate) plan: Plan,
    pub(crate) hasher: KeyHasher,
    /// Never empty. Only the last takes inserts.
    pub(crate) stages: Vec<Stage<F>>,
    /// How many more keys the last stage takes within its capacity and the chain's limit.
    pub(crate) room: u64,
    /// How many more keys `insert` puts in the last stage past that, before it tries to grow again.
    pub(crate) overfill: u64,
}

impl<F: PartialEq> PartialEq for Scalable<F> {
    fn eq(&self, other: &Self) -> bool {
        (self.plan, self.hasher, &self.stages) == (other.plan, other.hasher, &other.stages)
    }
}

/// One link of a [`Scalable`] filter.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage<F> {
    pub(crate) filter: F,
    pub(crate) capacity: u64,
    pub(crate) keys: u64,
    multiplier: u64,
}

impl<F> Stage<F> {
    pub(crate) fn new(index: usize, filter: F, capacity: u64, keys: u64) -> Self {
        Self {
            filter,
            capacity,
            keys,
            multiplier: split_mix(1, index as u64) | 1,
        }
    }

    /// The hash that this stage sees, so that stages probe independent positions.
    #[inline(always)]
    pub(crate) fn own(&self, hash: u64) -> u64 {
        hash.wrapping_mul(self.multiplier)
    }

    /// The keys that it stores before it closes.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The keys stored in it.
    pub fn keys(&self) -> u64 {
        self.keys
    }
}

impl<G: BitGeometry, S: AsRef<[u8]>> Stage<Fixed<G, S>> {
    /// Its size, k and layout.
    #[inline(always)]
    pub fn geometry(&self) -> &G {
        self.filter.shape().geometry()
    }

    /// Its bits.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        self.filter.as_bytes()
    }
}

impl<G: BitGeometry, S: AsRef<[u8]>> Scalable<Fixed<G, S>> {
    /// The rate, the ratios and the limit on keys.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The stages so far, oldest first.
    pub fn stages(&self) -> &[Stage<Fixed<G, S>>] {
        &self.stages
    }

    /// The most keys for which the rate holds: [`Plan::max_keys`].
    pub fn max_keys(&self) -> u64 {
        self.plan.max_keys()
    }

    /// An empty filter with the same settings and seed.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn empty_like(&self) -> Result<Scalable<Fixed<G>>, Error> {
        Scalable::empty(self.plan, self.hasher)
    }

    /// The keys that were stored: all but the repeats and the false positives.
    pub(crate) fn stored(&self) -> u64 {
        self.stages
            .iter()
            .fold(0, |sum, stage| sum.saturating_add(stage.keys))
    }

    pub(crate) fn recount_room(&mut self) {
        let in_stage = self
            .stages
            .last()
            .map_or(0, |last| last.capacity.saturating_sub(last.keys));
        self.overfill = 0;
        self.room = in_stage.min(self.max_keys().saturating_sub(self.stored()));
    }
}

impl<G: BitGeometry> Scalable<Fixed<G>> {
    /// A filter that starts with room for `capacity` keys, and whose false-positive rate stays at
    /// most `fpr` as it grows. Its seed is random, so it needs the `std` feature.
    ///
    /// # Errors
    /// If `fpr` is not between 0 and 1, a 64-bit hash cannot deliver it, or memory is refused.
    #[cfg(feature = "std")]
    pub fn new(capacity: u64, fpr: f64) -> Result<Self, Error> {
        Self::builder().capacity(capacity).fpr(fpr).build()
    }

    /// A builder, for a seed, another hash or other ratios.
    pub fn builder() -> ScalableBuilder<G> {
        ScalableBuilder::default()
    }

    pub(crate) fn empty(plan: Plan, hasher: KeyHasher) -> Result<Self, Error> {
        let mut filter = Self {
            plan,
            hasher,
            stages: Vec::new(),
            room: 0,
            overfill: 0,
        };
        filter.grow()?;
        Ok(filter)
    }

    pub(crate) fn grow(&mut self) -> Result<(), Error> {
        let index = self.stages.len();
        Error::check_range(
            "the number of stages",
            index as u64 + 1,
            1..=MAX_SECTIONS as u64,
        )?;
        let plan = self.plan.stage(index);
        let filter = Shape::new(plan.geometry()?, self.hasher, None).build()?;
        self.stages
            .push(Stage::new(index, filter, plan.capacity, 0));
        self.recount_room();
        Ok(())
    }
}
