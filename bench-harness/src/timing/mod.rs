//! The timing engine. `docs/timing.md` explains the method.
//!
//! A [`Race`] times several filters in interleaved rounds, so that a change in the machine's speed
//! reaches all of them alike. Keys are made a slice at a time outside the clock, which leaves them
//! in cache and never replays a sequence that a branch predictor could learn.

mod clock;
mod present;
mod row;
mod runner;
mod sizes;
mod task;

use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;

pub use clock::{Effort, Spread};
pub(crate) use clock::{interleave, nanoseconds, over_seeds, turns};
pub use present::{TIME_PER_KEY, charts, table};
pub use row::{Row, pooled};
pub(crate) use sizes::Level;
pub use sizes::{FEWEST_NON_MEMBERS, before_growth, keys_that_fill, most_members};
pub use task::{Task, Usual};

pub use crate::contender::Operation;
use crate::contender::{Call, Contender, Spec, guarded};
use crate::experiment::{Lab, PlannedCell};
use crate::records::Recorder;
use crate::workload::Workload;
use runner::Runner;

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

/// Filters that are timed against each other.
#[derive(Clone, Debug)]
pub struct Race {
    /// The part of its experiment that this belongs to: the `sweep` column.
    pub sweep: String,
    /// The point on that sweep: the `point` column.
    pub cell: String,
    /// The master seed.
    pub seed: u64,
    /// The keys. A filter is filled mostly from the first, and with a sixteenth from each other.
    pub workloads: Vec<Workload>,
    /// The filters.
    pub entrants: Vec<Entrant>,
}

impl Race {
    /// A race on one kind of key, with no filters yet.
    pub fn new(
        sweep: impl Into<String>,
        point: impl ToString,
        seed: u64,
        workload: &Workload,
    ) -> Self {
        Self {
            sweep: sweep.into(),
            cell: point.to_string(),
            seed,
            workloads: vec![workload.clone()],
            entrants: Vec::new(),
        }
    }

    /// Adds a filter, with the tasks [`asked`](Task::asked) of it on every kind of key.
    pub fn enter(&mut self, lab: &Lab, contender: &Contender, spec: Spec, usual: Usual<'_>) {
        let tasks = Task::asked(
            lab,
            contender,
            usual,
            &Vec::from_iter(0..self.workloads.len()),
        );
        self.admit(Entrant {
            contender: contender.clone(),
            spec,
            tasks,
        });
    }

    /// Adds an entrant. Its AVX2 calls go to a second filter, whose kernels are held to that.
    pub fn admit(&mut self, mut entrant: Entrant) {
        let tasks: Vec<Task> = entrant
            .tasks
            .extract_if(.., |task| task.call == Call::Avx2)
            .collect();
        let held = entrant
            .contender
            .on_avx2
            .as_deref()
            .filter(|_| !tasks.is_empty());
        let held = held.map(|held| Entrant {
            contender: held.clone().renamed(&entrant.contender.name),
            spec: entrant.spec,
            tasks,
        });
        self.entrants.extend([entrant].into_iter().chain(held));
    }

    fn name(&self) -> String {
        format!("{} at {}", self.sweep, self.cell)
    }

    /// Describes the race for a plan, or refuses it if there are too few keys.
    pub fn plan(&self) -> Result<PlannedCell> {
        let (name, mut bytes) = (self.name(), 0_u64);
        for entrant in &self.entrants {
            for workload in &self.workloads {
                let enough = workload.require(entrant.spec.capacity, FEWEST_NON_MEMBERS);
                enough.with_context(|| format!("cannot time {name}"))?;
            }
            bytes = bytes.saturating_add(entrant.contender.estimated_bytes(&entrant.spec));
        }
        Ok(PlannedCell { name, bytes })
    }

    /// Times every task. Each entrant gets a row for each of its tasks, or the error that took it
    /// out of the race: a wrong answer, a refusal or a panic.
    ///
    /// Up to `cache_bytes` of a filter are read back into cache before each of its turns.
    pub fn run(&self, effort: Effort, cache_bytes: u64) -> Vec<Result<Vec<Row>>> {
        fn step<'a>(
            slot: &mut Result<Runner<'a>>,
            work: impl FnOnce(&mut Runner<'a>) -> Result<()>,
        ) {
            if let Ok(runner) = slot
                && let Err(error) = guarded(|| work(runner))
            {
                *slot = Err(error);
            }
        }
        let start = |entrant| guarded(|| Runner::new(self, entrant, effort, cache_bytes));
        let mut runners: Vec<_> = self.entrants.iter().map(start).collect();
        // Filling a large filter takes far longer than timing it, so all cores do that in between.
        let fill = |runners: &mut [Result<Runner<'_>>],
                    work: &(dyn Fn(&mut Runner<'_>) -> Result<()> + Sync)| {
            runners
                .par_iter_mut()
                .with_max_len(1)
                .for_each(|slot| step(slot, work));
        };
        for operation in [Operation::Insert, Operation::Lookup, Operation::Remove] {
            if operation == Operation::Lookup {
                fill(&mut runners, &|runner| runner.finish_filling());
            }
            let mut tasks = self.entrants.iter().flat_map(|entrant| &entrant.tasks);
            if !tasks.any(|task| task.operation == operation) {
                continue;
            }
            let can_go_on = runners
                .iter()
                .flatten()
                .all(|runner| runner.can_repeat(operation));
            let deadline = Instant::now() + effort.patience;
            for round in (0..).take_while(|&round| {
                round < effort.rounds || (can_go_on && Instant::now() < deadline)
            }) {
                if operation == Operation::Insert && !can_go_on {
                    fill(&mut runners, &|runner| runner.fill_for_round(round));
                }
                for turn in turns(round, runners.len()) {
                    step(&mut runners[turn], |runner| {
                        runner.take_turn(operation, round)
                    });
                }
            }
        }
        runners
            .into_iter()
            .map(|runner| Ok(runner?.rows()))
            .collect()
    }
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
        progress.set_message(race.name());
        for (entrant, rows) in race
            .entrants
            .iter()
            .zip(race.run(effort, lab.machine.caches.l3))
        {
            let name = format!("timing {} ({})", entrant.contender.name, entrant.spec);
            for row in lab
                .attempt(&entrant.contender, &name, || rows)
                .unwrap_or_default()
            {
                recorder.row(table, &row)?;
            }
        }
        progress.inc(1);
    }
    Ok(())
}

/// Plans races, and refuses any that does not fit in memory.
pub fn plan(races: &[Race], lab: &Lab) -> Result<Vec<PlannedCell>> {
    let cells = races.iter().map(Race::plan).collect::<Result<Vec<_>>>()?;
    cells.iter().try_for_each(|cell| lab.check_fits(cell))?;
    Ok(cells)
}

#[cfg(test)]
mod tests;
