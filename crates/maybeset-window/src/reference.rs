//! The window filter in plain code. The tuned calls are tested against it.

use alloc::{collections::VecDeque, vec, vec::Vec};
use core::time::Duration;

use maybeset_blocked::reference::PlainBlocked;
use maybeset_core::variant::Reference;
use maybeset_core::{KeyHasher, split_mix};

use crate::WindowFilter;
use crate::plan::Plan;
use crate::stage::Stage;

/// A queue of generations, oldest first. Each is a list of plain blocked filters.
#[derive(Debug)]
pub struct PlainWindow {
    plan: Plan,
    hasher: KeyHasher,
    generations: VecDeque<Vec<PlainStage>>,
    tick: u64,
}

#[derive(Debug)]
struct PlainStage {
    bits: PlainBlocked,
    capacity: u64,
    keys: u64,
}

/// The hash that a stage sees, so that a generation's stages probe independent positions.
fn stage_hash(hash: u64, position: usize) -> u64 {
    hash.wrapping_mul(split_mix(1, position as u64) | 1)
}

fn has(generation: &[PlainStage], hash: u64) -> bool {
    let mut stages = generation.iter().enumerate();
    stages.any(|(position, stage)| stage.bits.contains(stage_hash(hash, position)))
}

fn plain(stage: &Stage<maybeset_core::variant::Lines>) -> PlainStage {
    PlainStage {
        bits: PlainBlocked::copy_of(&stage.filter),
        capacity: stage.capacity,
        keys: stage.keys,
    }
}

impl PlainWindow {
    fn new_stage(&self, position: usize, capacity: u64) -> PlainStage {
        let stage = Stage::empty(&self.plan, self.hasher, position as u32, capacity);
        plain(&stage.expect("the stage fits in memory"))
    }

    fn turn(&mut self, capacity: u64) {
        self.generations.pop_front();
        self.generations
            .push_back(vec![self.new_stage(0, capacity)]);
    }

    /// Turns the ring once for each half period that has ended.
    pub fn advance_to(&mut self, now: Duration) {
        let tick = self.plan.tick_at(now).unwrap_or(0).max(self.tick);
        let turns = if self.tick == 0 { 0 } else { tick - self.tick };
        for _ in 0..turns.min(3) {
            let load = |index: usize| self.generations[index].iter().map(|stage| stage.keys).sum();
            let loads = if turns == 1 {
                [load(1), load(2)]
            } else {
                [0, 0]
            };
            self.turn(self.plan.capacity_after(loads));
        }
        self.tick = tick;
    }
}

impl Reference<WindowFilter> for PlainWindow {
    fn insert(&mut self, hash: u64) -> bool {
        let (was_new, newest) = (!self.contains(hash), self.generations.len() - 1);
        let (stages, is_timed) = (&self.generations[newest], self.plan.period.is_some());
        if is_timed && has(stages, hash) {
            return false;
        }
        if stages.iter().all(|stage| stage.keys >= stage.capacity) {
            let capacity = stages.iter().map(|stage| stage.capacity).sum();
            if is_timed {
                let stage = self.new_stage(stages.len(), capacity);
                self.generations[newest].push(stage);
            } else {
                self.turn(capacity);
            }
        }
        let position = self.generations[newest].len() - 1;
        let stage = &mut self.generations[newest][position];
        stage.bits.insert(stage_hash(hash, position));
        stage.keys += 1;
        was_new
    }

    fn contains(&self, hash: u64) -> bool {
        self.generations.iter().any(|stages| has(stages, hash))
    }

    fn copy_of(filter: &WindowFilter) -> Self {
        let generations = filter
            .generations()
            .map(|stages| stages.iter().map(plain).collect());
        Self {
            plan: filter.plan,
            hasher: filter.hasher,
            generations: generations.collect(),
            tick: filter.tick,
        }
    }

    fn payloads(&self) -> Vec<Vec<u8>> {
        let stages = self.generations.iter().flatten();
        stages.flat_map(|stage| stage.bits.payloads()).collect()
    }
}
