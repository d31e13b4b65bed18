//! One filter's timed and checked passes.

use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::ThreadPool;

use super::PASS;
use super::filters::{Job, Kind, Threaded, Way};
use crate::contender::Spec;
use crate::timing::{Operation, queries};
use crate::workload::split_mix;

/// A filter, which holds the keys numbered below `members`.
pub(super) struct Subject<'a> {
    pub kind: &'static Kind,
    filter: Box<dyn Threaded>,
    spec: Spec,
    members: u64,
    draws: u64,
    widest: &'a ThreadPool,
}

impl<'a> Subject<'a> {
    /// An empty filter with its pages touched, which `widest` fills between timed passes.
    pub fn new(kind: &'static Kind, spec: Spec, widest: &'a ThreadPool) -> Result<Self> {
        let mut filter = (kind.build)(spec.capacity, spec.fpr()?, spec.seed)?;
        filter.clear();
        Ok(Self {
            kind,
            filter,
            spec,
            members: 0,
            draws: 0,
            widest,
        })
    }

    /// Returns nanoseconds a key, and the answers.
    fn run(
        &mut self,
        operation: Operation,
        way: Way,
        pool: &ThreadPool,
        numbers: impl Iterator<Item = u64>,
    ) -> (f64, Vec<bool>) {
        let keys: Vec<u64> = numbers
            .map(|number| split_mix(self.spec.seed, number))
            .collect();
        // Written, not zeroed, so that its pages exist before the clock starts.
        let mut answers = vec![true; keys.len()];
        let time = self.filter.run(Job {
            operation,
            way,
            pool,
            keys: &keys,
            answers: &mut answers,
        });
        (time / keys.len() as f64, answers)
    }

    fn untimed(&mut self, operation: Operation, numbers: Range<u64>) -> Vec<bool> {
        self.run(operation, self.kind.ways[0], self.widest, numbers)
            .1
    }

    fn fill_to(&mut self, members: u64) {
        while self.members < members {
            let end = members.min(self.members + PASS);
            self.untimed(Operation::Insert, self.members..end);
            self.members = end;
        }
    }

    /// Times a whole fill of a small filter, or up to `quota` more keys in a large one at `load`.
    pub fn insert(&mut self, way: Way, pool: &ThreadPool, load: u64, quota: u64) -> Result<f64> {
        let numbers = if self.spec.capacity <= PASS {
            self.filter.clear();
            0..self.spec.capacity
        } else {
            self.fill_to(load);
            self.members..self.members + quota.clamp(1, PASS)
        };
        self.members = numbers.end;
        let (time, _) = self.run(Operation::Insert, way, pool, numbers.clone());
        ensure!(
            !self.untimed(Operation::Lookup, numbers).contains(&false),
            "{} lost a key",
            self.kind.name
        );
        Ok(time)
    }

    pub fn look_up(&mut self, way: Way, pool: &ThreadPool) -> Result<f64> {
        self.fill_to(self.spec.capacity);
        // Brings a small filter back into cache after the others' turns.
        self.untimed(Operation::Lookup, 0..PASS / 16);
        self.draws += 1;
        let (members, seed) = (self.members, split_mix(!self.spec.seed, self.draws));
        let numbers = queries(members, u64::MAX, 0.5, seed, PASS as usize);
        let (time, answers) = self.run(Operation::Lookup, way, pool, numbers.iter().copied());
        let (mut lost, mut rejected) = (false, false);
        for (number, found) in numbers.into_iter().zip(answers) {
            lost |= !found & (number < members);
            rejected |= !found;
        }
        ensure!(!lost, "{} gave a false negative", self.kind.name);
        ensure!(
            rejected || self.spec.fpr()? > 0.5,
            "{} found every key, members or not",
            self.kind.name
        );
        Ok(time)
    }
}
