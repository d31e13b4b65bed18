//! One blocked filter of the ring.

use maybeset_blocked::Blocked;
use maybeset_core::kernel::{Isa, stages};
use maybeset_core::variant::{Fixed, Geometry, Lines, Shape};
use maybeset_core::{Error, KeyHasher, Lookup, split_mix};

use crate::plan::Plan;

/// A generation is one stage, and more after a burst.
#[derive(Clone)]
pub(crate) struct Stage<S> {
    pub filter: Fixed<Blocked, S>,
    /// Its place in its generation, from 0.
    pub position: u32,
    pub capacity: u64,
    /// In a window of inserts, all that it got. In a window of time, those that were new to it.
    pub keys: u64,
    multiplier: u64,
}

impl Stage<Lines> {
    pub fn empty(
        plan: &Plan,
        hasher: KeyHasher,
        position: u32,
        capacity: u64,
    ) -> Result<Self, Error> {
        let filter = Shape::new(plan.geometry(position, capacity)?, hasher).build()?;
        Ok(Self::new(filter, position, capacity, 0))
    }
}

impl<S: AsRef<[u8]>> Stage<S> {
    pub fn new(filter: Fixed<Blocked, S>, position: u32, capacity: u64, keys: u64) -> Self {
        Self {
            filter,
            position,
            capacity,
            keys,
            multiplier: split_mix(1, position.into()) | 1,
        }
    }

    #[inline(always)]
    pub fn geometry(&self) -> &Blocked {
        self.filter.shape().geometry()
    }
}

impl<S: AsRef<[u8]>> stages::Stage for Stage<S> {
    #[inline(always)]
    fn own(&self, hash: u64) -> u64 {
        hash.wrapping_mul(self.multiplier)
    }

    #[inline(always)]
    fn filter(&self) -> &impl Lookup {
        &self.filter
    }
}

/// Whether any of `stages` has `hash`. It asks them all, since a branch on each answer would be
/// mispredicted and would keep their cache misses from overlapping.
#[inline(always)]
pub(crate) fn any_has<S: AsRef<[u8]>>(isa: Isa, stages: &[Stage<S>], hash: u64) -> bool {
    let mut found = false;
    for stage in stages {
        let own = stages::Stage::own(stage, hash);
        found |= stage.geometry().contains(isa, stage.filter.as_bytes(), own);
    }
    found
}

/// The keys stored in `stages`.
pub(crate) fn load<S>(stages: &[Stage<S>]) -> u64 {
    stages.iter().map(|stage| stage.keys).sum()
}
