//! The scalable filter through a 10,000-fold growth: its rate, its space and its slowest insert.

mod report;

use std::time::Instant;

use anyhow::Result;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use crate::adapters;
use crate::contender::{Call, Contender, Family, Keys, Spec};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::format;
use crate::rates::{self, Cell};
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::settings::nearest;

const NAME: &str = "growth";
const TIMES: &str = "growth-time";
const FOLD: u64 = 10_000;
/// Inserts are timed in up to this many keys, which bounds the table of their times.
const MOST_TIMED: u64 = 1 << 24;

/// The `growth` experiment.
#[derive(Debug)]
pub struct Growth;

/// One filter at one point of its growth. A row of `growth-time.csv`.
#[derive(Debug, Serialize, Deserialize)]
struct TimeRow {
    contender: String,
    seed: u64,
    keys: u64,
    bytes: u64,
    slowest_ns: u64,
}

impl Experiment for Growth {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "The scalable filter as it grows 10,000-fold, by --growth and --tightening"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        let timed = contenders(lab).into_iter().map(|contender| PlannedCell {
            name: contender.name,
            bytes: 8 * MOST_TIMED,
        });
        Ok(rates::planned(&cells(lab)?)
            .into_iter()
            .chain(timed)
            .collect())
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        rates::measure(lab, NAME, &cells(lab)?, recorder, progress)?;
        for contender in contenders(lab) {
            for &seed in &lab.settings.seeds {
                time_inserts(lab, &contender, seed)?
                    .iter()
                    .try_for_each(|row| recorder.row(TIMES, row))?;
            }
            progress.inc(1);
        }
        Ok(())
    }

    fn report(&self, records: &Records) -> Result<Section> {
        report::section(&rates::outcomes(records, NAME)?, &records.rows(TIMES)?)
    }
}

/// Our scalable filter at each pair of ratios, then the other growing filters of the run.
fn contenders(lab: &Lab) -> Vec<Contender> {
    let settings = &lab.settings;
    let mut contenders = Vec::new();
    for growth in settings.axis(&settings.growth, &[2.0, 4.0], &[2.0, 4.0]) {
        for tightening in settings.axis(&settings.tightening, &[0.5, 0.9], &[0.5, 0.8, 0.9]) {
            let name = format!("growth {growth}, tightening {}", format::short(tightening));
            contenders.extend(
                settings
                    .wants("scalable")
                    .then(|| adapters::scalable_with(&name, growth, tightening)),
            );
        }
    }
    let grows = |contender: &&Contender| contender.family == Family::Scalable;
    let is_chosen = |contender: &&Contender| {
        contender.name != "scalable" && (contender.is_guest || settings.variants.is_some())
    };
    contenders.extend(
        rates::entrants(lab)
            .filter(grows)
            .filter(is_chosen)
            .cloned(),
    );
    contenders
}

/// The first stage's capacity and the chain's target.
fn spec(lab: &Lab, seed: u64) -> Spec {
    let settings = &lab.settings;
    let usual = settings
        .preset
        .pick(25, 100)
        .min(lab.most_members() / FOLD)
        .max(1);
    Spec::rate(
        nearest(&settings.n, usual, |n| n as f64),
        nearest(&settings.fpr, 0.01, |rate| rate),
        seed,
    )
}

/// Numbers of keys from the first capacity to the end of growth, so many to each tenfold step.
fn checkpoints(lab: &Lab, per_decade: u32) -> Vec<u64> {
    let first = spec(lab, 0).capacity;
    let last = first
        .saturating_mul(FOLD)
        .min(lab.most_members())
        .max(first);
    let step = |index| {
        (first as f64 * libm::pow(10.0, f64::from(index) / f64::from(per_decade))).round() as u64
    };
    let mut all: Vec<u64> = (0..)
        .map(step)
        .take_while(|&keys| keys < last)
        .chain([last])
        .collect();
    all.dedup();
    all
}

fn cells(lab: &Lab) -> Result<Vec<Cell>> {
    let (mut cells, preset) = (Vec::new(), lab.settings.preset);
    for contender in contenders(lab) {
        for keys in checkpoints(lab, preset.pick(2, 4)) {
            let mut cell = Cell::new(lab, NAME, &contender, spec(lab, 0), keys)?;
            cell.budget(
                lab,
                preset.pick(9_604.0, 38_416.0),
                preset.pick(6_000_000, 50_000_000),
            );
            cells.push(cell);
        }
    }
    Ok(cells)
}

/// Times every insert of one growth. The same filter is grown several times and each insert keeps
/// its least time, so that a pause of the system's is not taken for one of the filter's.
fn time_inserts(lab: &Lab, contender: &Contender, seed: u64) -> Result<Vec<TimeRow>> {
    let mut stops = checkpoints(lab, 16);
    stops.retain(|&keys| keys <= MOST_TIMED);
    let mut least = vec![u64::MAX; stops.last().map_or(0, |&keys| keys as usize)];
    let mut sizes = Vec::new();
    for _ in 0..lab.settings.preset.pick(3, 5) {
        let mut filter = contender.build(&spec(lab, seed))?;
        let mut times = least.iter_mut();
        sizes.clear();
        for (&from, &to) in [0].iter().chain(&stops).zip(&stops) {
            lab.workload(seed).slices(from..to, |keys| {
                for (index, least) in (0..keys.len()).zip(&mut times) {
                    let key = match keys {
                        Keys::Integers(keys) => Keys::Integers(&keys[index..=index]),
                        Keys::Bytes(keys) => Keys::Bytes(&keys[index..=index]),
                    };
                    let start = Instant::now();
                    filter.insert(Call::Single, key);
                    *least = (start.elapsed().as_nanos() as u64).min(*least);
                }
            });
            sizes.push(filter.size_in_bytes() as u64);
        }
    }
    let row = |(&keys, bytes): (&u64, u64)| {
        let slowest_ns = least[..keys as usize].iter().copied().max().unwrap_or(0);
        TimeRow {
            contender: contender.name.clone(),
            seed,
            keys,
            bytes,
            slowest_ns,
        }
    };
    Ok(stops.iter().zip(sizes).map(row).collect())
}
