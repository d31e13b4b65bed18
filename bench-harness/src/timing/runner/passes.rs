//! The timed passes, each of which checks its own answers.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::{Pass, Runner};
use crate::contender::{Call, Family};
use crate::timing::{Operation, Task, nanoseconds};
use crate::workload::{SLICE, Workload};

impl Runner<'_> {
    /// Times lookups until the pass is over.
    pub(super) fn look_up(&mut self, task: &Task, tally: usize) -> Result<Pass> {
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
    pub(super) fn change_all(&mut self, task: &Task) -> Result<Pass> {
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
    pub(super) fn change_some(&mut self, task: &Task, passes: u64) -> Result<Pass> {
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
}
