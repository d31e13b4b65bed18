//! One filter in a race: filling it, warming it up, and keeping its tallies.

mod passes;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::clock::turns;
use super::{Effort, Entrant, Operation, Race, Row, Spread, Task, before_growth, queries};
use crate::contender::{Call, Family, Instance, Origin};
use crate::workload::{SLICE, split_mix};

/// Up to this many keys, each pass of inserts fills the filter from empty. A larger filter is
/// filled once, and its passes are spread evenly along the way.
const REFILL_UP_TO: u64 = 1 << 19;

#[derive(Clone, Default)]
struct Tally {
    samples: Vec<f64>,
    keys: u64,
    non_members: u64,
    false_positives: u64,
}

/// The time and the keys of a pass so far.
#[derive(Default)]
struct Pass {
    nanoseconds: f64,
    keys: u64,
}

pub(super) struct Runner<'a> {
    race: &'a Race,
    entrant: &'a Entrant,
    effort: Effort,
    cache_bytes: u64,
    filter: Box<dyn Instance>,
    /// For each workload, the filter holds keys `0..members`.
    members: Vec<u64>,
    full_bytes: u64,
    draws: u64,
    tallies: Vec<Tally>,
}

impl<'a> Runner<'a> {
    pub fn new(
        race: &'a Race,
        entrant: &'a Entrant,
        effort: Effort,
        cache_bytes: u64,
    ) -> Result<Self> {
        let mut filter = entrant
            .contender
            .build(&before_growth(&entrant.contender, entrant.spec))?;
        // Touches every page, so that no insert is charged for a page fault.
        filter.clear();
        Ok(Self {
            race,
            entrant,
            effort,
            cache_bytes,
            filter,
            members: vec![0; race.workloads.len()],
            full_bytes: 0,
            draws: 0,
            tallies: vec![Tally::default(); entrant.tasks.len()],
        })
    }

    fn capacity(&self) -> u64 {
        self.entrant.spec.capacity
    }

    fn refills(&self) -> bool {
        self.capacity() <= REFILL_UP_TO || self.entrant.contender.family == Family::Static
    }

    /// Whether any number of rounds is possible. A large filter has room for only so many changes.
    pub fn can_repeat(&self, operation: Operation) -> bool {
        operation == Operation::Lookup || self.refills()
    }

    /// A large filter gets few rounds, each behind a long warm-up, so its passes are longer.
    fn pass_deadline(&self) -> Instant {
        Instant::now() + self.effort.pass * if self.refills() { 1 } else { 4 }
    }

    fn is_floor(&self) -> bool {
        self.entrant.contender.origin == Origin::Floor
    }

    fn fresh_seed(&mut self) -> u64 {
        self.draws += 1;
        split_mix(self.entrant.spec.seed, self.draws)
    }

    pub fn fill_for_round(&mut self, round: u32) {
        if !self.refills() {
            // Each round starts a quarter into its share of the keys, and its passes add up to half.
            let quarter = self.capacity() / (4 * u64::from(self.effort.rounds));
            self.fill_to(quarter * (4 * u64::from(round) + 1));
        }
    }

    pub fn finish_filling(&mut self) {
        if self.refills() {
            self.filter.clear();
        }
        self.fill_to(self.capacity());
        self.filter.seal();
        self.full_bytes = self.filter.size_in_bytes() as u64;
    }

    fn fill_to(&mut self, total: u64) {
        for (index, workload) in self.race.workloads.iter().enumerate().rev() {
            let held = self.members[index];
            let others = self.members.iter().sum::<u64>() - held;
            let wanted = if index == 0 {
                total.saturating_sub(others)
            } else {
                total.div_ceil(16)
            };
            if !self.is_floor() {
                workload.slices(held..wanted, |keys| self.filter.insert(Call::Batch, keys));
            }
            self.members[index] = held.max(wanted);
        }
    }

    /// Times one pass of each of this operation's tasks.
    pub fn take_turn(&mut self, operation: Operation, round: u32) -> Result<()> {
        let tasks = self.entrant.tasks.iter().enumerate();
        let tasks: Vec<_> = tasks
            .filter(|(_, task)| task.operation == operation)
            .collect();
        if !tasks.is_empty() && (operation == Operation::Lookup || !self.refills()) {
            self.warm_up();
        }
        let passes = u64::from(self.effort.rounds) * tasks.len() as u64;
        for (index, task) in turns(round, tasks.len()).map(|turn| tasks[turn]) {
            let pass = match operation {
                Operation::Lookup => self.look_up(task, index),
                _ if self.refills() => self.change_all(task),
                _ => self.change_some(task, passes),
            };
            let pass = pass.with_context(|| {
                let Entrant {
                    contender, spec, ..
                } = self.entrant;
                format!(
                    "{} ({spec}) failed in {} {}",
                    contender.name,
                    task.call,
                    operation.name()
                )
            })?;
            self.tallies[index]
                .samples
                .push(pass.nanoseconds / pass.keys as f64);
            self.tallies[index].keys += pass.keys;
        }
        Ok(())
    }

    /// Brings back into cache as much of the filter, and of its page tables, as steady use would
    /// keep there. The other entrants' turns have pushed them out.
    fn warm_up(&mut self) {
        let bytes = self.filter.size_in_bytes() as u64;
        // Four lookups a line leave 2% of lines cold. A slow filter reads several lines for each
        // key, so it stops after about the time that loading the lines takes.
        let lines = bytes.min(self.cache_bytes).div_ceil(64);
        let patience = if bytes > self.cache_bytes { 25 } else { 100 };
        let deadline = Instant::now() + Duration::from_nanos(patience * lines);
        for _ in 0..(4 * lines).div_ceil(SLICE as u64) {
            let numbers = self.draw(0, 1.0);
            self.race.workloads[0].with_keys(numbers, |keys| self.filter.count(keys));
            if Instant::now() > deadline {
                break;
            }
        }
    }

    /// The numbers of a slice of queries, with members shuffled in at random.
    fn draw(&mut self, workload: usize, hit_ratio: f64) -> Vec<u64> {
        let (available, seed) = (self.race.workloads[workload].available(), self.fresh_seed());
        queries(self.members[workload], available, hit_ratio, seed, SLICE)
    }

    pub fn rows(&self) -> Vec<Row> {
        let Entrant {
            contender,
            spec,
            tasks,
        } = self.entrant;
        let row = |(task, tally): (&Task, &Tally)| {
            let spread = Spread::of(tally.samples.clone());
            Row {
                sweep: self.race.sweep.clone(),
                cell: self.race.cell.clone(),
                seed: self.race.seed,
                contender: contender.name.clone(),
                family: contender.family,
                origin: contender.origin,
                n: spec.capacity,
                bytes: self.full_bytes,
                k: self.filter.shape().map(|(_, hashes)| hashes),
                target_fpr: spec.fpr().ok(),
                keys: self.race.workloads[task.workload].to_string(),
                operation: task.operation,
                call: task.call,
                hit_ratio: (task.operation == Operation::Lookup).then_some(task.hit_ratio),
                rounds: tally.samples.len() as u32,
                timed_keys: tally.keys,
                ns: spread.median,
                ns_low: spread.low,
                ns_high: spread.high,
                non_members: tally.non_members,
                false_positives: tally.false_positives,
            }
        };
        tasks.iter().zip(&self.tallies).map(row).collect()
    }
}
