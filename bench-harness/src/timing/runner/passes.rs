//! The timed passes, each of which checks its own answers.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::Runner;
use crate::contender::{Call, SLICE};
use crate::timing::{Operation, Task, nanoseconds};
use crate::workload::Workload;

/// The time and the keys of a pass so far.
#[derive(Default)]
pub(super) struct Pass {
    pub nanoseconds: f64,
    pub keys: u64,
}

impl Runner<'_> {
    /// Times lookups until the pass is over.
    pub(super) fn look_up(&mut self, task: &Task) -> Result<Pass> {
        let (workload, members) = (
            &self.race.workloads[task.workload],
            self.members[task.workload],
        );
        let other_call = if task.call == Call::Single {
            Call::Batch
        } else {
            Call::Single
        };
        let (mut pass, mut answers, mut again) = (Pass::default(), [false; SLICE], [false; SLICE]);
        let deadline = self.pass_deadline();
        loop {
            let numbers = self.draws.next(workload, members, task.hit_ratio, SLICE);
            let is_member: Vec<bool> = numbers.iter().map(|&number| number < members).collect();
            let is_last = Instant::now() > deadline && pass.keys > 0;
            workload.with_keys(numbers, |keys| {
                pass.nanoseconds +=
                    nanoseconds(|| self.filter.lookup(task.call, keys, &mut answers));
                if is_last {
                    self.filter.lookup(other_call, keys, &mut again);
                }
            });
            pass.keys += SLICE as u64;
            let lost = is_member
                .iter()
                .zip(answers)
                .fold(false, |lost, (&is, said)| lost | (is & !said));
            ensure!(self.is_floor() || !lost, "a false negative");
            if is_last {
                ensure!(
                    self.is_floor() || again == answers,
                    "single and batch calls gave different answers"
                );
                return Ok(pass);
            }
        }
    }

    /// Times whole fills, or whole emptyings. A small filter gets keys never seen before each time.
    pub(super) fn change_all(&mut self, task: &Task) -> Result<Pass> {
        let (mut pass, deadline, capacity) =
            (Pass::default(), self.pass_deadline(), self.capacity());
        // A large static filter takes so long to build that the lookups use this one.
        let is_kept = !self.is_small() && self.race.workloads.len() == 1;
        loop {
            let workload = &self.race.workloads[task.workload];
            let workload = if is_kept {
                workload.clone()
            } else {
                workload.reseeded(self.draws.seed())
            };
            self.filter.clear();
            let mut numbers = 0..capacity;
            if task.operation == Operation::Remove {
                workload.fill(
                    &mut *self.filter,
                    self.entrant.contender.filling_call(),
                    numbers,
                )?;
                numbers = 0..capacity / 2;
                self.change(task, &workload, numbers.end..capacity, &mut pass)?;
                self.check_present(&workload, numbers.clone(), "a removal lost other keys")?;
            }
            self.change(task, &workload, numbers, &mut pass)?;
            if self.is_static() {
                let mut sealed = Ok(());
                pass.nanoseconds += nanoseconds(|| sealed = self.filter.try_seal());
                sealed?;
            }
            if is_kept {
                self.members[0] = capacity;
            }
            if Instant::now() > deadline {
                return self
                    .check_change(task, &workload, 0..capacity)
                    .map(|()| pass);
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
        let (mut pass, deadline) = (Pass::default(), self.pass_deadline());
        while pass.keys == 0 || (pass.keys < quota && Instant::now() < deadline) {
            let numbers = changed(pass.keys, quota.min(pass.keys + SLICE as u64));
            self.change(task, workload, numbers, &mut pass)?;
        }
        self.members[task.workload] = if is_insert {
            held + pass.keys
        } else {
            held - pass.keys
        };
        if !is_insert {
            self.check_present(workload, 0..held - pass.keys, "a removal lost other keys")?;
        }
        self.check_change(task, workload, changed(0, pass.keys))
            .map(|()| pass)
    }

    fn change(
        &mut self,
        task: &Task,
        workload: &Workload,
        numbers: Range<u64>,
        pass: &mut Pass,
    ) -> Result<()> {
        pass.keys += numbers.end - numbers.start;
        let mut refused = false;
        workload.slices(numbers, |keys| {
            pass.nanoseconds += nanoseconds(|| match task.operation {
                Operation::Remove => self.filter.remove_keys(task.call, keys),
                _ => refused |= self.filter.insert_keys(task.call, keys) < keys.len(),
            });
        });
        ensure!(!refused, "it refused a key");
        Ok(())
    }

    /// The share found of a slice of these keys, spread over all of them.
    fn share_found(&self, workload: &Workload, numbers: Range<u64>) -> f64 {
        let step = (numbers.end - numbers.start).div_ceil(SLICE as u64) as usize;
        workload.with_keys(numbers.step_by(step).collect(), |keys| {
            self.filter.count(keys) as f64 / keys.len() as f64
        })
    }

    fn check_present(
        &self,
        workload: &Workload,
        numbers: Range<u64>,
        fault: &'static str,
    ) -> Result<()> {
        ensure!(
            self.is_floor() || numbers.is_empty() || self.share_found(workload, numbers) == 1.0,
            fault
        );
        Ok(())
    }

    fn check_change(&self, task: &Task, workload: &Workload, numbers: Range<u64>) -> Result<()> {
        if task.operation == Operation::Insert {
            return self.check_present(workload, numbers, "a false negative");
        }
        // A removed key may still be a false positive, as often as any other non-member is.
        let others = self.share_found(workload, self.capacity()..self.capacity() + SLICE as u64);
        ensure!(
            self.is_floor() || self.share_found(workload, numbers) <= others + 0.5,
            "removed keys are still found"
        );
        Ok(())
    }
}
