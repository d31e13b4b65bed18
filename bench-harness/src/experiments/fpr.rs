//! The false-positive rate against theory: across k and bits a key, across m, and across load.

mod report;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;

use crate::contender::{Contender, Family, Spec};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::rates::{self, Cell, MOST_CELLS};
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::settings::nearest;

const NAME: &str = "fpr";
const GRID: &str = "k";
const SIZE: &str = "m";
const SIZE_AT_FIXED_K: &str = "m-fixed-k";
const LOAD: &str = "load";

/// The `fpr` experiment.
#[derive(Debug)]
pub struct Fpr;

impl Experiment for Fpr {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "False-positive rate against theory, by --k, --bits-per-key, --m and --load"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        Ok(rates::planned(&cells(lab)?))
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        rates::measure(lab, NAME, &cells(lab)?, recorder, progress)
    }

    fn report(&self, records: &Records) -> Result<Section> {
        report::section(&rates::outcomes(records, NAME)?)
    }
}

fn cells(lab: &Lab) -> Result<Vec<Cell>> {
    let shaped: Vec<&Contender> = rates::entrants(lab)
        .filter(|contender| contender.hashes.is_some())
        .collect();
    lab.check_hashes(&shaped)?;
    Ok([grid(lab, &shaped)?, sizes(lab, &shaped)?, loads(lab)?].concat())
}

/// Every k at every number of bits a key, in filters of one size.
fn grid(lab: &Lab, contenders: &[&Contender]) -> Result<Vec<Cell>> {
    let settings = &lab.settings;
    let all_k = settings.k.clone().unwrap_or_else(|| (1..=16).collect());
    let densities = settings.axis(
        &settings.bits_per_key,
        &[4.0, 8.0, 12.0, 16.0],
        &[4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0, 20.0],
    );
    let total = all_k.len() * densities.len() * contenders.len();
    ensure!(
        total <= MOST_CELLS,
        "--k by --bits-per-key makes {total} cells, and the limit is {MOST_CELLS}"
    );
    let usual = settings
        .preset
        .pick(1 << 18, 1 << 21)
        .min(largest_m(lab, densities[0]));
    let m = nearest(&settings.m, usual, |m| m as f64);

    let mut cells = Vec::new();
    for &density in &densities {
        for contender in contenders {
            for &k in all_k.iter().filter(|&&k| contender.takes_hashes(k)) {
                cells.push(shaped_cell(lab, GRID, contender, m, k, density)?);
            }
        }
    }
    Ok(cells)
}

/// Every m, at one or two numbers of bits a key, each with the k that suits it.
fn sizes(lab: &Lab, contenders: &[&Contender]) -> Result<Vec<Cell>> {
    let settings = &lab.settings;
    let mut densities = [8.0, 16.0]
        .map(|usual| nearest(&settings.bits_per_key, usual, |bits| bits))
        .to_vec();
    densities.dedup();
    let exponents = settings.preset.pick(
        &[6, 7, 8, 9, 10, 12, 14, 17, 20][..],
        &[6, 7, 8, 9, 10, 11, 12, 14, 16, 18, 20, 22, 24, 26],
    );

    let mut cells: Vec<Cell> = Vec::new();
    let widest = densities[densities.len() - 1];
    for density in densities {
        let usual = exponents
            .iter()
            .map(|exponent| 1 << exponent)
            .filter(|&m| m <= largest_m(lab, density));
        let all_m = settings.m.clone().unwrap_or_else(|| usual.collect());
        let best_k = (density * std::f64::consts::LN_2).round().max(1.0) as u32;
        let wanted_k = nearest(&settings.k, best_k, f64::from);
        for contender in contenders {
            let (sweep, k) = match rates::fixed_k(contender) {
                Some(k) if density == widest => (SIZE_AT_FIXED_K, k),
                None if contender.takes_hashes(wanted_k) => (SIZE, wanted_k),
                _ => continue,
            };
            if settings.k.as_ref().is_some_and(|given| !given.contains(&k)) {
                continue;
            }
            for &m in &all_m {
                let cell = shaped_cell(lab, sweep, contender, m, k, density)?;
                // Several small m round up to the same whole line.
                if cells.last().is_none_or(|last| {
                    (&last.row.contender, last.row.m, last.row.setting)
                        != (&cell.row.contender, cell.row.m, cell.row.setting)
                }) {
                    cells.push(cell);
                }
            }
        }
    }
    Ok(cells)
}

/// Filters that sized themselves for a rate, from nearly empty to overfull.
fn loads(lab: &Lab) -> Result<Vec<Cell>> {
    let settings = &lab.settings;
    let loads = settings.axis(
        &settings.load,
        &[0.5, 1.0, 2.0, 4.0],
        &[0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0],
    );
    let room = (lab.most_members() as f64 / loads[loads.len() - 1]) as u64;
    let capacity = nearest(
        &settings.n,
        settings.preset.pick(30_000, 100_000).min(room.max(1)),
        |n| n as f64,
    );
    let spec = Spec::rate(capacity, nearest(&settings.fpr, 0.01, |rate| rate), 0);

    let mut cells = Vec::new();
    for contender in rates::self_sizing(lab) {
        // Only a Bloom filter is sure to take more keys than it was made for.
        let overfills = !matches!(contender.family, Family::Static | Family::Other);
        for &load in loads.iter().filter(|&&load| overfills || load <= 1.0) {
            let keys = ((capacity as f64 * load).round() as u64).max(1);
            cells.push(Cell::new(lab, LOAD, contender, spec, keys)?.at(load));
        }
    }
    Ok(cells)
}

/// A cell of m bits, filled to `density` bits a key of the size that it really has.
fn shaped_cell(
    lab: &Lab,
    sweep: &str,
    contender: &Contender,
    m: u64,
    k: u32,
    density: f64,
) -> Result<Cell> {
    let cell = |m: u64| {
        let keys = ((m as f64 / density).round() as u64).max(1);
        Cell::new(lab, sweep, contender, Spec::shape(m, k, keys, 0), keys)
    };
    let asked = cell(m)?;
    Ok(asked
        .row
        .m
        .filter(|&real| real != m)
        .map_or(Ok(asked), cell)?
        .at(density))
}

/// The largest power of two that the workload can fill to `density` bits a key.
fn largest_m(lab: &Lab, density: f64) -> u64 {
    1 << ((lab.most_members() as f64 * density) as u64)
        .max(64)
        .ilog2()
}
