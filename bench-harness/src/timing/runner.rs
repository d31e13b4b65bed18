//! One filter in a race: filling it, and the timed and checked passes over it.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::clock::turns;
use super::{Effort, Entrant, Operation, Race, Row, Spread, Task, before_growth, nanoseconds};
use crate::contender::{Call, Family, Instance, Origin};
use crate::workload::{SLICE, Workload, below, split_mix};

/// Up to this many keys, each pass of inserts fills the filter from empty. A larger filter is
/// filled once, and its passes are spread evenly along the way.
const REFILL_UP_TO: u64 = 1 << 19;

/// Non-members are drawn from this many keys, which is far more than any cache or branch predictor
/// remembers, and few enough that names can still be short.
const NON_MEMBER_POOL: u64 = 1 << 23;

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
        let members = self.members[workload];
        let others = (self.race.workloads[workload].available() - members).min(NON_MEMBER_POOL);
        let hits_below = (hit_ratio * 2_f64.powi(32)) as u64;
        let seed = self.fresh_seed();
        let number = |index| {
            let random = split_mix(seed, index);
            let is_hit = (random & 0xffff_ffff) < hits_below;
            let (first, count) =
                std::hint::select_unpredictable(is_hit, (0, members), (members, others));
            first + below(random, count)
        };
        (0..SLICE as u64).map(number).collect()
    }

    fn look_up(&mut self, task: &Task, tally: usize) -> Result<Pass> {
        let (workload, members) = (
            &self.race.workloads[task.workload],
            self.members[task.workload],
        );
        let (mut pass, mut answers) = (Pass::default(), [false; SLICE]);
        let deadline = self.pass_deadline();
        loop {
            let numbers = self.draw(task.workload, task.hit_ratio);
            let is_member: Vec<bool> = numbers.iter().map(|&number| number < members).collect();
            let is_last = Instant::now() > deadline && pass.keys > 0;
            let mut again = None;
            workload.with_keys(numbers, |keys| {
                pass.nanoseconds +=
                    nanoseconds(|| self.filter.lookup(task.call, keys, &mut answers));
                if is_last {
                    let other_call = if task.call == Call::Single {
                        Call::Batch
                    } else {
                        Call::Single
                    };
                    self.filter
                        .lookup(other_call, keys, again.insert(vec![false; SLICE]));
                }
            });
            pass.keys += SLICE as u64;
            if !self.is_floor() {
                let count = |member: bool, answer: bool| {
                    let pairs = is_member.iter().zip(&answers);
                    u64::from(
                        pairs
                            .map(|(&is, &said)| u16::from((is == member) & (said == answer)))
                            .sum::<u16>(),
                    )
                };
                ensure!(count(true, false) == 0, "a false negative");
                ensure!(
                    again.is_none_or(|again| again == answers),
                    "single and batch calls gave different answers"
                );
                let false_positives = count(false, true);
                self.tallies[tally].false_positives += false_positives;
                self.tallies[tally].non_members += false_positives + count(false, false);
            }
            if is_last {
                return Ok(pass);
            }
        }
    }

    /// Times whole fills, or whole emptyings, each with keys never seen before.
    fn change_all(&mut self, task: &Task) -> Result<Pass> {
        let mut pass = Pass::default();
        let deadline = self.pass_deadline();
        loop {
            let workload = self.race.workloads[task.workload].reseeded(self.fresh_seed());
            let numbers = 0..self.capacity();
            self.filter.clear();
            if task.operation == Operation::Remove {
                workload.slices(numbers.clone(), |keys| {
                    self.filter.insert(Call::Batch, keys)
                });
            }
            self.change(task, &workload, numbers.clone(), &mut pass);
            if self.entrant.contender.family == Family::Static {
                pass.nanoseconds += nanoseconds(|| self.filter.seal());
            }
            if Instant::now() > deadline {
                return self.check_change(task, &workload, numbers).map(|()| pass);
            }
        }
    }

    /// Times the next keys of a large filter. All `passes` together change at most half of it.
    fn change_some(&mut self, task: &Task, passes: u64) -> Result<Pass> {
        let (workload, held) = (
            &self.race.workloads[task.workload],
            self.members[task.workload],
        );
        let is_insert = task.operation == Operation::Insert;
        let quota = (if is_insert { self.capacity() } else { held } / (2 * passes)).max(1);
        let changed = |from, to| {
            if is_insert {
                held + from..held + to
            } else {
                held - to..held - from
            }
        };
        let mut pass = Pass::default();
        let deadline = self.pass_deadline();
        while pass.keys == 0 || (pass.keys < quota && Instant::now() < deadline) {
            let numbers = changed(pass.keys, quota.min(pass.keys + SLICE as u64));
            self.change(task, workload, numbers, &mut pass);
        }
        self.members[task.workload] = if is_insert {
            held + pass.keys
        } else {
            held - pass.keys
        };
        self.check_change(task, workload, changed(0, pass.keys))
            .map(|()| pass)
    }

    fn change(&mut self, task: &Task, workload: &Workload, numbers: Range<u64>, pass: &mut Pass) {
        pass.keys += numbers.end - numbers.start;
        workload.slices(numbers, |keys| {
            pass.nanoseconds += nanoseconds(|| match task.operation {
                Operation::Remove => self.filter.remove(task.call, keys),
                _ => self.filter.insert(task.call, keys),
            });
        });
    }

    /// Looks up a slice of the keys just changed, spread over all of them.
    fn check_change(&self, task: &Task, workload: &Workload, numbers: Range<u64>) -> Result<()> {
        if self.is_floor() {
            return Ok(());
        }
        let share_found = |numbers: Range<u64>| {
            let step = (numbers.end - numbers.start).div_ceil(SLICE as u64) as usize;
            let sample = numbers.step_by(step).collect();
            workload.with_keys(sample, |keys| {
                self.filter.count(keys) as f64 / keys.len() as f64
            })
        };
        let found = share_found(numbers.clone());
        if task.operation == Operation::Insert {
            ensure!(found == 1.0, "a false negative");
        } else {
            // A removed key may still be a false positive, as often as any other non-member is.
            let others = share_found(self.capacity()..self.capacity() + SLICE as u64);
            ensure!(found <= others + 0.5, "removed keys are still found");
        }
        Ok(())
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
