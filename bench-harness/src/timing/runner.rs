//! One filter in a race: filling it, warming it up, and keeping its times.

mod passes;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{Effort, Entrant, Operation, Race, Row, Task, before_growth, turns};
use crate::contender::{Family, Instance, Origin, SLICE};
use crate::workload::Draws;

/// Up to this many keys, each pass of inserts fills the filter from empty. A larger filter is
/// filled once, and its passes are spread evenly along the way.
const REFILL_UP_TO: u64 = 1 << 19;

/// A static filter is built anew in each round, until it has been given this many keys in all.
const MOST_KEYS_BUILT: u64 = 1 << 23;

/// The rate of a full filter is taken from as many queries as expect 100 false positives, up to this.
const MOST_QUERIES: u64 = 1 << 20;

pub(super) struct Runner<'a> {
    race: &'a Race,
    entrant: &'a Entrant,
    effort: Effort,
    cache_bytes: u64,
    filter: Box<dyn Instance>,
    /// For each workload, the filter holds keys `0..members`.
    members: Vec<u64>,
    draws: Draws,
    /// For each task, the time per key of each round.
    times: Vec<Vec<f64>>,
    /// For each task, the description of the full filter.
    rows: Vec<Row>,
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
            draws: Draws::new(entrant.spec.seed),
            times: vec![Vec::new(); entrant.tasks.len()],
            rows: Vec::new(),
        })
    }

    fn capacity(&self) -> u64 {
        self.entrant.spec.capacity
    }

    fn is_small(&self) -> bool {
        self.capacity() <= REFILL_UP_TO
    }

    fn is_static(&self) -> bool {
        self.entrant.contender.family == Family::Static
    }

    fn is_floor(&self) -> bool {
        self.entrant.contender.origin == Origin::Floor
    }

    /// Whether any number of rounds is possible. A large filter has room for only so many changes.
    pub fn can_repeat(&self, operation: Operation) -> bool {
        operation == Operation::Lookup || self.is_small()
    }

    /// A large filter gets few rounds, each behind a long warm-up, so its passes are longer.
    fn pass_deadline(&self) -> Instant {
        Instant::now() + self.effort.pass * if self.is_small() { 1 } else { 4 }
    }

    pub fn fill_for_round(&mut self, round: u32) -> Result<()> {
        if self.is_small() || self.is_static() {
            return Ok(());
        }
        // Each round starts a quarter into its share of the keys, and its passes add up to half.
        let quarter = self.capacity() / (4 * u64::from(self.effort.rounds));
        self.fill_to(quarter * (4 * u64::from(round) + 1))
    }

    /// Fills the filter to its capacity, and describes it as it then is.
    pub fn finish_filling(&mut self) -> Result<()> {
        let Entrant {
            contender,
            spec,
            tasks,
        } = self.entrant;
        if self.members[0] < self.capacity() {
            if self.is_small() || self.is_static() {
                self.filter.clear();
            }
            self.fill_to(self.capacity())?;
            self.filter.try_seal()?;
        }
        let (workloads, first) = (&self.race.workloads, self.members[0]);
        let wanted =
            ((100.0 / spec.fpr().unwrap_or(0.01)) as u64).clamp(SLICE as u64, MOST_QUERIES);
        let queries = if self.is_floor() {
            0
        } else {
            wanted.min(workloads[0].available() - first)
        };
        let false_positives = workloads[0].found(&*self.filter, first..first + queries);
        let row = |task: &Task| Row {
            seed: self.race.seed,
            queries,
            false_positives,
            ..Row::new(
                contender,
                spec,
                &*self.filter,
                &workloads[task.workload],
                task,
            )
        };
        self.rows = tasks.iter().map(row).collect();
        Ok(())
    }

    fn fill_to(&mut self, total: u64) -> Result<()> {
        for (index, workload) in self.race.workloads.iter().enumerate().rev() {
            let held = self.members[index];
            let others = self.members.iter().sum::<u64>() - held;
            let wanted = if index == 0 {
                total.saturating_sub(others)
            } else {
                total.div_ceil(16)
            };
            if !self.is_floor() {
                workload.fill(
                    &mut *self.filter,
                    self.entrant.contender.filling_call(),
                    held..wanted,
                )?;
            }
            self.members[index] = held.max(wanted);
        }
        Ok(())
    }

    /// Times one pass of each of this operation's tasks.
    pub fn take_turn(&mut self, operation: Operation, round: u32) -> Result<()> {
        let tasks = self.entrant.tasks.iter().enumerate();
        let tasks: Vec<_> = tasks
            .filter(|(_, task)| task.operation == operation)
            .collect();
        let rebuilds = operation != Operation::Lookup && (self.is_small() || self.is_static());
        if tasks.is_empty()
            || (rebuilds
                && !self.is_small()
                && u64::from(round) * self.capacity() > MOST_KEYS_BUILT)
        {
            return Ok(());
        }
        if !rebuilds {
            self.warm_up();
        }
        let passes = u64::from(self.effort.rounds) * tasks.len() as u64;
        for (index, task) in turns(round, tasks.len()).map(|turn| tasks[turn]) {
            let pass = match operation {
                Operation::Lookup => self.look_up(task),
                _ if rebuilds => self.change_all(task),
                _ => self.change_some(task, passes),
            };
            let pass = pass.with_context(|| format!("{} {}", task.call, operation.name()))?;
            self.times[index].push(pass.nanoseconds / pass.keys as f64);
        }
        Ok(())
    }

    /// Brings back into cache as much of the filter, and of its page tables, as steady use would
    /// keep there. The other entrants' turns have pushed them out.
    fn warm_up(&mut self) {
        let (bytes, workload) = (self.filter.size_in_bytes() as u64, &self.race.workloads[0]);
        // Four lookups per line leave 2% of lines cold. A slow filter reads several lines for each
        // key, so it stops after about the time that loading the lines takes.
        let lines = bytes.min(self.cache_bytes).div_ceil(64);
        let patience = if bytes > self.cache_bytes { 25 } else { 100 };
        let deadline = Instant::now() + Duration::from_nanos(patience * lines);
        for _ in (0..4 * lines)
            .step_by(SLICE)
            .take_while(|_| Instant::now() < deadline)
        {
            let numbers = self.draws.next(workload, self.members[0], 1.0, SLICE);
            workload.with_keys(numbers, |keys| self.filter.count(keys));
        }
    }

    pub fn rows(self) -> Vec<Row> {
        let timed = self.rows.into_iter().zip(self.times);
        timed
            .map(|(row, times)| row.timed(&self.race.sweep, &self.race.cell, times))
            .collect()
    }
}
