//! The timing engine. `docs/timing.md` explains the method.
//!
//! A [`Race`] times several filters in interleaved rounds, so that a change in the machine's speed
//! reaches all of them alike. Keys are made a slice at a time outside the clock, which leaves them
//! in cache and never replays a sequence that a branch predictor could learn.

mod clock;
mod effort;
mod row;
mod runner;
mod slice;

use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use clock::{Spread, interleave, nanoseconds, over_seeds};
pub use effort::Effort;
pub use row::{Row, pooled};
pub(crate) use slice::{Level, Slice};

use crate::contender::{Call, Contender, Family, Origin, Spec};
use crate::experiment::{Lab, PlannedCell};
use crate::records::Recorder;
use crate::workload::{Workload, below, split_mix};
use runner::Runner;

/// The label of an axis of timings.
pub const TIME_A_KEY: &str = "time a key (ns)";

/// A scalable filter is timed after growing to this many times its first capacity.
const GROWTH: u64 = 1000;

/// With fewer non-members than this, a CPU could learn the branches that each one takes.
pub const FEWEST_NON_MEMBERS: u64 = 10_000;

/// Non-members are drawn from this many keys, which is far more than any cache or branch predictor
/// remembers, and few enough that names can still be short.
const NON_MEMBER_POOL: u64 = 1 << 23;

/// What is done with each key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    /// Lookups in a full filter.
    Lookup,
    /// Inserts, from empty to full.
    Insert,
    /// Removal of members.
    Remove,
}

impl Operation {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Lookup, Self::Insert, Self::Remove];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lookup => "lookup",
            Self::Insert => "insert",
            Self::Remove => "remove",
        }
    }
}

/// One thing to time on a filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    /// What is done.
    pub operation: Operation,
    /// Through which interface.
    pub call: Call,
    /// An index into [`Race::workloads`].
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
                let possible = calls.iter().filter(|&&call| match operation {
                    Operation::Lookup => contender.offers(call),
                    Operation::Insert => contender.offers(call) && call != Call::Chain,
                    Operation::Remove => {
                        contender.can_remove && contender.offers(call) && call.removes()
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
}

/// One filter of a race.
#[derive(Clone, Debug)]
pub struct Entrant {
    /// How to build it.
    pub contender: Contender,
    /// Its size. `capacity` is the number of keys that it holds when full, even if it is scalable.
    pub spec: Spec,
    /// What to time.
    pub tasks: Vec<Task>,
}

/// The spec to build from, if a filter is to hold `spec.capacity` keys once it has grown.
pub fn before_growth(contender: &Contender, spec: Spec) -> Spec {
    match contender.family {
        Family::Scalable => Spec {
            capacity: spec.capacity.div_ceil(GROWTH),
            ..spec
        },
        _ => spec,
    }
}

/// About how many keys make this contender's filter take `bytes` at a target rate.
pub fn keys_that_fill(contender: &Contender, bytes: u64, fpr: f64) -> u64 {
    const SAMPLE: u64 = 1 << 20;
    let bytes_per_key =
        contender.estimated_bytes(&Spec::rate(SAMPLE, fpr, 0)) as f64 / SAMPLE as f64;
    ((bytes as f64 / bytes_per_key) as u64).max(1)
}

/// The most members that a workload can give, and still have enough non-members.
pub fn most_members(workload: &Workload) -> u64 {
    workload
        .available()
        .saturating_sub(FEWEST_NON_MEMBERS)
        .max(FEWEST_NON_MEMBERS)
}

/// The numbers of `count` queries: members at random with probability `hit_ratio`, and otherwise
/// keys from the rest of those `available`.
pub(crate) fn queries(
    members: u64,
    available: u64,
    hit_ratio: f64,
    seed: u64,
    count: usize,
) -> Vec<u64> {
    let others = (available - members).min(NON_MEMBER_POOL);
    let hits_below = (hit_ratio * 2_f64.powi(32)) as u64;
    let number = |index| {
        let random = split_mix(seed, index);
        let is_hit = (random & 0xffff_ffff) < hits_below;
        let (first, count) =
            std::hint::select_unpredictable(is_hit, (0, members), (members, others));
        first + below(random, count)
    };
    (0..count as u64).map(number).collect()
}

/// Filters that are timed against each other.
#[derive(Clone, Debug)]
pub struct Race {
    /// The part of its experiment that this belongs to: the `sweep` column.
    pub sweep: String,
    /// The point on that sweep: the `cell` column.
    pub cell: String,
    /// The master seed.
    pub seed: u64,
    /// The keys. A filter is filled mostly from the first, and with a sixteenth from each other.
    pub workloads: Vec<Workload>,
    /// The filters.
    pub entrants: Vec<Entrant>,
}

impl Race {
    /// Describes the race for a plan, or refuses it if there are too few keys.
    pub fn plan(&self) -> Result<PlannedCell> {
        let name = format!("{} at {}", self.sweep, self.cell);
        let mut bytes = 0_u64;
        for entrant in &self.entrants {
            for workload in &self.workloads {
                let enough = workload.require(entrant.spec.capacity, FEWEST_NON_MEMBERS);
                enough.with_context(|| format!("cannot time {name}"))?;
            }
            bytes = bytes.saturating_add(entrant.contender.estimated_bytes(&entrant.spec));
        }
        Ok(PlannedCell { name, bytes })
    }

    /// Times every task, and returns a row for each. A wrong answer is an error.
    ///
    /// Up to `cache_bytes` of a filter are read back into cache before each of its turns.
    pub fn run(&self, effort: Effort, cache_bytes: u64) -> Result<Vec<Row>> {
        let runners = self
            .entrants
            .iter()
            .map(|entrant| Runner::new(self, entrant, effort, cache_bytes));
        let mut runners = runners.collect::<Result<Vec<_>>>()?;
        // Filling a large filter takes far longer than timing it, so all cores do that in between.
        let fill = |runners: &mut [Runner<'_>], step: &(dyn Fn(&mut Runner<'_>) + Sync)| {
            runners.par_iter_mut().with_max_len(1).for_each(step);
        };
        for operation in [Operation::Insert, Operation::Lookup, Operation::Remove] {
            if operation == Operation::Lookup {
                fill(&mut runners, &|runner| runner.finish_filling());
            }
            let can_go_on = runners.iter().all(|runner| runner.can_repeat(operation))
                && self
                    .entrants
                    .iter()
                    .flat_map(|entrant| &entrant.tasks)
                    .any(|task| task.operation == operation);
            let deadline = Instant::now() + effort.patience;
            for round in (0..).take_while(|&round| {
                round < effort.rounds || (can_go_on && Instant::now() < deadline)
            }) {
                if operation == Operation::Insert && !can_go_on {
                    fill(&mut runners, &|runner| runner.fill_for_round(round));
                }
                for turn in clock::turns(round, runners.len()) {
                    runners[turn].take_turn(operation, round)?;
                }
            }
        }
        Ok(runners.iter().flat_map(Runner::rows).collect())
    }
}

/// Plans races, and refuses any that does not fit in memory or has a filter that cannot be built.
pub fn plan(races: &[Race], lab: &Lab) -> Result<Vec<PlannedCell>> {
    let cells = races.iter().map(Race::plan).collect::<Result<Vec<_>>>()?;
    cells.iter().try_for_each(|cell| lab.check_fits(cell))?;
    for entrant in races.iter().flat_map(|race| &race.entrants) {
        let (contender, spec) = (&entrant.contender, &entrant.spec);
        // Ours touch no memory when they are built. Peers may, so large ones are taken on trust.
        if contender.origin == Origin::Ours
            || contender.estimated_bytes(spec) <= lab.machine.caches.l2
        {
            contender.build(&before_growth(contender, *spec))?;
        }
    }
    Ok(cells)
}

/// Runs races, each a step of `progress`, and appends their rows to `table`.
pub fn record(
    races: &[Race],
    effort: Effort,
    lab: &Lab,
    recorder: &mut Recorder,
    table: &str,
    progress: &ProgressBar,
) -> Result<()> {
    for race in races {
        progress.set_message(format!("{} at {}", race.sweep, race.cell));
        for row in race.run(effort, lab.machine.caches.l3)? {
            recorder.row(table, &row)?;
        }
        progress.inc(1);
    }
    Ok(())
}

#[cfg(test)]
mod tests;
