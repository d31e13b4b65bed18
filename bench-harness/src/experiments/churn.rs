//! The counting filter under long cycles of inserts and removals.

mod report;

use std::ops::Range;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use maybeset::prelude::*;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::contender::{Spec, either_keys};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::rates::{self, Cell, CellRow, Observation};
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::settings::nearest;
use crate::workload::{SLICE, Workload};

const NAME: &str = "churn";
const COUNTERS: &str = "churn-counters";

/// A way to use the filter. In each, the oldest keys leave as new ones come.
struct Scenario {
    name: &'static str,
    /// Keys held, over the capacity.
    load: u64,
    /// How many times over one key in a thousand is inserted, and later removed.
    repeats: usize,
    /// Whether one removal in twenty is joined by that of a key that was never inserted.
    strays: bool,
}

const STEADY: Scenario = Scenario {
    name: "at capacity",
    load: 1,
    repeats: 1,
    strays: false,
};
const SCENARIOS: [Scenario; 4] = [
    STEADY,
    Scenario {
        name: "4 times capacity",
        load: 4,
        ..STEADY
    },
    Scenario {
        name: "0.1% of keys inserted 20 times",
        repeats: 20,
        ..STEADY
    },
    Scenario {
        name: "misuse: 5% stray removals",
        strays: true,
        ..STEADY
    },
];
const REPEAT_EVERY: u64 = 1000;
const STRAY_EVERY: u64 = 20;

/// The `churn` experiment.
#[derive(Debug)]
pub struct Churn;

/// One filter's counters at one checkpoint. A row of `churn-counters.csv`.
#[derive(Debug, Serialize, Deserialize)]
struct CounterRow {
    cell: usize,
    seed: u64,
    filter: usize,
    stuck: u64,
}

impl Experiment for Churn {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "The counting filter under long insert and remove cycles: rate, stuck counters, false negatives"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        Ok(rates::planned(&cells(lab)?))
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        let turnovers = lab
            .settings
            .preset
            .pick(&[1, 3, 10, 30, 100][..], &[1, 3, 10, 30, 100, 300, 1000]);
        for (index, (scenario, cell)) in SCENARIOS.iter().zip(cells(lab)?).enumerate() {
            progress.set_message(scenario.name);
            let pool = lab.thread_pool(cell.bytes())?;
            let mut histories = Vec::new();
            for &seed in &lab.settings.seeds {
                let filters = (0..cell.filters)
                    .into_par_iter()
                    .map(|filter| history(scenario, &cell, seed, filter, turnovers));
                histories.push((seed, pool.install(|| filters.collect::<Result<Vec<_>>>())?));
            }
            for (stop, &turnover) in turnovers.iter().enumerate() {
                let row = CellRow {
                    cell: index * turnovers.len() + stop,
                    setting: Some(turnover as f64),
                    ..cell.row.clone()
                };
                let mut by_seed = Vec::new();
                for (seed, filters) in &histories {
                    by_seed.push((
                        *seed,
                        filters.iter().map(|history| history[stop].0).collect(),
                    ));
                    for (filter, history) in filters.iter().enumerate() {
                        recorder.row(
                            COUNTERS,
                            &CounterRow {
                                cell: row.cell,
                                seed: *seed,
                                filter,
                                stuck: history[stop].1,
                            },
                        )?;
                    }
                }
                rates::record(recorder, NAME, &row, &by_seed, lab.settings.every_filter)?;
            }
            progress.inc(1);
        }
        Ok(())
    }

    fn report(&self, records: &Records) -> Result<Section> {
        report::section(&rates::outcomes(records, NAME)?, &records.rows(COUNTERS)?)
    }
}

/// A cell for each scenario, or none if the counting filter is not wanted.
fn cells(lab: &Lab) -> Result<Vec<Cell>> {
    let settings = &lab.settings;
    let Some(counting) = rates::entrants(lab).find(|contender| contender.name == "counting") else {
        return Ok(Vec::new());
    };
    let keys = nearest(&settings.n, lab.most_members().min(10_000), |n| n as f64);
    let target = nearest(&settings.fpr, 0.01, |rate| rate);
    lab.workload(0)
        .require(keys, keys.max(100))
        .context("churn keeps half of the keys for queries")?;
    let cell = |scenario: &Scenario| {
        let spec = Spec::rate(keys.div_ceil(scenario.load), target, 0);
        let mut cell = Cell::new(
            lab,
            NAME,
            &counting.clone().renamed(scenario.name),
            spec,
            keys,
        )?;
        cell.filters = settings.filters.unwrap_or(cell.filters.min(30));
        cell.budget(lab, 20_000.0, 10_000_000);
        cell.queries = cell.queries.min(lab.most_members() / 2);
        cell.row.binding = !scenario.strays;
        cell.row.textbook = None;
        // The model and the target are for distinct keys, with no counter stuck.
        if scenario.name != STEADY.name {
            (cell.row.model, cell.row.target) = (None, None);
        }
        Ok(cell)
    };
    SCENARIOS.iter().map(cell).collect()
}

/// One filter's state and its stuck counters, after each of so many replacements of all its keys.
fn history(
    scenario: &Scenario,
    cell: &Cell,
    seed: u64,
    index: u64,
    turnovers: &[u64],
) -> Result<Vec<(Observation, u64)>> {
    let (spec, workload) = cell.instance(seed, index);
    let mut filter = CountingFilter::builder()
        .capacity(spec.capacity)
        .fpr(spec.fpr()?)
        .seed(spec.seed)
        .build()?;
    // Half of the workload passes through the filter, round and round if it is a short file. A
    // quarter is for queries, and a quarter for stray removals.
    let (held, half, quarter) = (
        cell.row.keys,
        workload.available() / 2,
        workload.available() / 4,
    );
    let members = |numbers: Range<u64>| -> Vec<u64> {
        let rare = (numbers.start.next_multiple_of(REPEAT_EVERY)..numbers.end)
            .step_by(REPEAT_EVERY as usize);
        let again = rare.flat_map(|number| std::iter::repeat_n(number, scenario.repeats - 1));
        numbers
            .chain(again)
            .map(|number| if number < half { number } else { number % half })
            .collect()
    };
    let insert = |filter: &mut CountingFilter, numbers| {
        workload.with_keys(
            members(numbers),
            |keys| either_keys!(keys, keys => { filter.insert_many(keys); }),
        );
    };

    let step = held.div_ceil(16).min(SLICE as u64);
    steps(0..held, step).for_each(|numbers| insert(&mut filter, numbers));
    let mut history = Vec::new();
    for (&from, &to) in [0].iter().chain(turnovers).zip(turnovers) {
        for oldest in steps(from * held..to * held, step) {
            let mut leaving = members(oldest.clone());
            if scenario.strays {
                let strays = oldest.start.div_ceil(STRAY_EVERY)..oldest.end.div_ceil(STRAY_EVERY);
                leaving.extend(strays.map(|stray| half + quarter + stray % quarter));
            }
            workload.with_keys(
                leaving,
                |keys| either_keys!(keys, keys => { filter.remove_many(keys); }),
            );
            insert(&mut filter, oldest.start + held..oldest.end + held);
        }
        let observation = Observation {
            queries: cell.queries,
            false_positives: found(&filter, &workload, half..half + cell.queries, |number| {
                number
            }),
            false_negatives: held
                - found(&filter, &workload, to * held..(to + 1) * held, |number| {
                    number % half
                }),
            bits_rate: Some(filter.current_fpr()),
            bytes: filter.size_in_bytes(),
        };
        history.push((observation, filter.stuck_counters()));
    }
    Ok(history)
}

fn steps(numbers: Range<u64>, step: u64) -> impl Iterator<Item = Range<u64>> {
    numbers
        .clone()
        .step_by(step as usize)
        .map(move |start| start..numbers.end.min(start + step))
}

/// How many of a run of keys the filter reports present.
fn found(
    filter: &CountingFilter,
    workload: &Workload,
    numbers: Range<u64>,
    wrap: impl Fn(u64) -> u64,
) -> u64 {
    let count = |numbers: Range<u64>| {
        workload.with_keys(numbers.map(&wrap).collect(), |keys| {
            let mut answers = vec![false; keys.len()];
            either_keys!(keys, keys => filter.contains_many(keys, &mut answers));
            answers.iter().filter(|&&answer| answer).count() as u64
        })
    };
    steps(numbers, SLICE as u64).map(count).sum()
}
