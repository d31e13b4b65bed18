//! What is timed on each filter.

use crate::contender::{Call, Contender, Family, Operation, Origin};
use crate::experiment::Lab;

/// One thing to time on a filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    /// What is done.
    pub operation: Operation,
    /// Through which interface.
    pub call: Call,
    /// An index into [`Race::workloads`](super::Race::workloads).
    pub workload: usize,
    /// The share of lookups that are for members.
    pub hit_ratio: f64,
}

impl Task {
    /// Every combination that the contender supports, with half of all lookups for members.
    pub fn grid(
        contender: &Contender,
        operations: &[Operation],
        calls: &[Call],
        workloads: &[usize],
    ) -> Vec<Self> {
        let mut tasks = Vec::new();
        for &workload in workloads {
            for &operation in operations {
                let possible = calls.iter().filter(|&&call| {
                    contender.offers(call)
                        && match operation {
                            Operation::Lookup => true,
                            // A static filter is built in one way, whichever call collects its keys.
                            Operation::Insert if contender.family == Family::Static => {
                                calls.iter().find(|&&call| call != Call::Chain) == Some(&call)
                            }
                            Operation::Insert => call != Call::Chain,
                            Operation::Remove => contender.can_remove && call.removes(),
                        }
                });
                tasks.extend(possible.map(|&call| Self {
                    operation,
                    call,
                    workload,
                    hit_ratio: 0.5,
                }));
            }
        }
        tasks
    }

    /// The [`grid`](Self::grid) of `--operations`, `--calls` and `--hit-ratio`, each of which is
    /// the usual one here unless it was given. The report names a contender that is left with none.
    pub fn asked(
        lab: &Lab,
        contender: &Contender,
        usual: Usual<'_>,
        workloads: &[usize],
    ) -> Vec<Self> {
        let tasks = Self::with_calls(
            lab,
            contender,
            usual,
            lab.settings.calls.as_deref().unwrap_or(usual.calls),
            workloads,
        );
        if tasks.is_empty() && !workloads.is_empty() && contender.origin != Origin::Floor {
            lab.leave_out(format!(
                "the times of {}, which has none of these calls and operations",
                contender.name
            ));
        }
        tasks
    }

    /// Like [`asked`](Self::asked), with these calls whatever `--calls` says.
    pub(crate) fn with_calls(
        lab: &Lab,
        contender: &Contender,
        usual: Usual<'_>,
        calls: &[Call],
        workloads: &[usize],
    ) -> Vec<Self> {
        let settings = &lab.settings;
        let grid = Self::grid(
            contender,
            settings.operations.as_deref().unwrap_or(usual.operations),
            calls,
            workloads,
        );
        let ratios = settings.hit_ratio.as_deref().unwrap_or(usual.hit_ratios);
        let at_each_ratio = |task: Self| {
            let count = if task.operation == Operation::Lookup {
                ratios.len()
            } else {
                1
            };
            ratios[..count]
                .iter()
                .map(move |&hit_ratio| Self { hit_ratio, ..task })
        };
        grid.into_iter().flat_map(at_each_ratio).collect()
    }
}

/// What a sweep times unless the options say otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Usual<'a> {
    /// The operations.
    pub operations: &'a [Operation],
    /// The calls.
    pub calls: &'a [Call],
    /// The shares of lookups that are for members; not empty.
    pub hit_ratios: &'a [f64],
}

impl Usual<'_> {
    /// Every operation, by single and batch calls, with half of all lookups for members.
    pub const ALL: Self = Self {
        operations: &Operation::ALL,
        calls: &[Call::Single, Call::Batch],
        hit_ratios: &[0.5],
    };
    /// The same without removals.
    pub const NO_REMOVALS: Self = Self {
        operations: &[Operation::Lookup, Operation::Insert],
        ..Self::ALL
    };
}
