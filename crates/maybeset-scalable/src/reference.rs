//! The scalable filter in plain code. The tuned calls are tested against it.

use alloc::vec::Vec;

use maybeset_core::variant::{Fixed, Reference, Shape};
use maybeset_core::{KeyHasher, split_mix};

use crate::{Plan, Scalable, StageGeometry};

/// A chain of plain filters of type `R`.
#[derive(Debug)]
pub struct PlainScalable<R> {
    plan: Plan,
    hasher: KeyHasher,
    stages: Vec<R>,
    keys_in_newest: u64,
}

/// The hash that stage `index` sees, so that the stages probe independent positions.
fn stage_hash(hash: u64, index: usize) -> u64 {
    hash.wrapping_mul(split_mix(1, index as u64) | 1)
}

impl<G: StageGeometry, R: Reference<Fixed<G>>> Reference<Scalable<Fixed<G>>> for PlainScalable<R> {
    fn insert(&mut self, hash: u64) -> bool {
        if self.contains(hash) {
            return false;
        }
        if self.keys_in_newest >= self.plan.stage(self.stages.len() - 1).capacity {
            let geometry = self.plan.stage(self.stages.len()).geometry();
            let empty = geometry.and_then(|geometry| Shape::new(geometry, self.hasher).build());
            self.stages
                .push(R::copy_of(&empty.expect("the next stage fits in memory")));
            self.keys_in_newest = 0;
        }
        let newest = self.stages.len() - 1;
        self.keys_in_newest += 1;
        self.stages[newest].insert(stage_hash(hash, newest))
    }

    fn contains(&self, hash: u64) -> bool {
        let mut stages = self.stages.iter().enumerate();
        stages.any(|(index, stage)| stage.contains(stage_hash(hash, index)))
    }

    fn copy_of(filter: &Scalable<Fixed<G>>) -> Self {
        Self {
            plan: filter.plan,
            hasher: filter.hasher,
            stages: filter
                .stages
                .iter()
                .map(|stage| R::copy_of(&stage.filter))
                .collect(),
            keys_in_newest: filter.stages.last().map_or(0, |newest| newest.keys),
        }
    }

    fn payloads(&self) -> Vec<Vec<u8>> {
        self.stages.iter().flat_map(R::payloads).collect()
    }
}
