//! Replacing a filter's keys before its rate is measured.

use std::ops::Range;

use anyhow::Result;

use crate::contender::{Call, Instance, SLICE};
use crate::workload::Workload;

const REPEAT_EVERY: u64 = 1000;
const STRAY_EVERY: u64 = 20;

/// A way to use a filter that removes keys. The oldest keys leave as new ones come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Churn {
    /// How many times all the keys are replaced.
    pub turnovers: u64,
    /// How many times over one key in a thousand is inserted, and later removed.
    pub repeats: usize,
    /// Whether one removal in twenty is joined by that of a key that was never inserted.
    pub strays: bool,
}

impl Churn {
    /// Returns how many of the `held` keys are lost in the end, and the first number never inserted.
    ///
    /// Half of the workload passes through the filter, round and round if it is a short file. The
    /// third quarter is left for queries, and the last is for stray removals.
    pub(super) fn run(
        &self,
        filter: &mut dyn Instance,
        call: Call,
        workload: &Workload,
        held: u64,
    ) -> Result<(u64, u64)> {
        let (half, quarter) = (workload.available() / 2, workload.available() / 4);
        let wrapped = |number| if number < half { number } else { number % half };
        let members = |numbers: Range<u64>| -> Vec<u64> {
            let rare = (numbers.start.next_multiple_of(REPEAT_EVERY)..numbers.end)
                .step_by(REPEAT_EVERY as usize);
            let again = rare.flat_map(|number| std::iter::repeat_n(number, self.repeats - 1));
            numbers.chain(again).map(wrapped).collect()
        };
        let step = held.div_ceil(16).min(SLICE as u64);
        let steps = |Range { start, end }| {
            (start..end)
                .step_by(step as usize)
                .map(move |start: u64| start..end.min(start + step))
        };
        for numbers in steps(0..held) {
            workload.with_keys(members(numbers), |keys| filter.insert_all(call, keys))?;
        }
        let replaced = self.turnovers * held;
        for oldest in steps(0..replaced) {
            let mut leaving = members(oldest.clone());
            if self.strays {
                let strays = oldest.start.div_ceil(STRAY_EVERY)..oldest.end.div_ceil(STRAY_EVERY);
                leaving.extend(strays.map(|stray| half + quarter + stray % quarter));
            }
            workload.with_keys(leaving, |keys| filter.remove_keys(call, keys));
            let coming = members(oldest.start + held..oldest.end + held);
            workload.with_keys(coming, |keys| filter.insert_all(call, keys))?;
        }
        let found = |numbers: Range<u64>| {
            workload.with_keys(numbers.map(wrapped).collect(), |keys| filter.count(keys))
        };
        Ok((
            held - steps(replaced..replaced + held).map(found).sum::<u64>(),
            half,
        ))
    }
}
