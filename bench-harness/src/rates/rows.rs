//! The two tables of a rate experiment: `<name>-cells.csv` and `<name>-filters.csv`.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::format::{self, rounded};
use crate::records::Recorder;
use crate::stats::Moments;

/// Recorded rates keep this many significant digits.
const DIGITS: usize = 7;
/// So they may be off by up to this share, which the tests allow for.
pub(super) const ROUNDING: f64 = 1e-6;
/// A cell with more filters than this is recorded in [`BATCHES`] rows.
const MOST_ROWS: usize = 64;
const BATCHES: usize = 10;

/// One point of a sweep: what was built, what it was given, and what theory expects of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellRow {
    /// The number by which the filters' rows refer to it.
    pub cell: usize,
    /// The part of the experiment that it belongs to.
    pub sweep: String,
    /// Whose filter it is.
    pub contender: String,
    /// The layout that it chose.
    pub layout: Option<String>,
    /// Whether a disagreement or a false negative fails the run.
    pub binding: bool,
    /// The kind of key.
    pub workload: String,
    /// The swept value, where no other column gives it, such as bits per key or load.
    pub setting: Option<f64>,
    /// The number of keys that it was built for.
    pub capacity: u64,
    /// The rate that it was sized for.
    #[serde(rename = "target_fpr")]
    pub target: Option<f64>,
    /// Its bits or counters.
    pub m: Option<u64>,
    /// Its probes.
    pub k: Option<u32>,
    /// The keys that it holds.
    #[serde(rename = "n")]
    pub keys: u64,
    /// Its mean size when filled.
    pub bytes: u64,
    /// Whether it grows or forgets, so that its model is a bound and its target holds past capacity.
    pub grows: bool,
    /// The rate that its exact model gives.
    pub model: Option<f64>,
    /// The rate that the usual approximation gives.
    pub textbook: Option<f64>,
    /// The part of the model that comes from keys sharing a hash, which the bits do not show.
    pub collisions: f64,
}

impl CellRow {
    /// The space that it takes for each key it holds.
    pub fn bits_per_key(&self) -> f64 {
        8.0 * self.bytes as f64 / self.keys as f64
    }
}

impl std::fmt::Display for CellRow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} on {} keys, n = {}",
            self.contender,
            self.workload,
            format::count(self.keys)
        )?;
        if let Some(target) = self.target {
            write!(
                f,
                ", sized for {} at {}",
                format::count(self.capacity),
                format::rate(target)
            )?;
        }
        match self.m.zip(self.k) {
            Some((m, k)) => write!(f, ", m = {}, k = {k}", format::count(m)),
            None => Ok(()),
        }
    }
}

/// What one filter showed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    /// Lookups of distinct keys that were never inserted.
    pub queries: u64,
    /// Those that it reported present.
    pub false_positives: u64,
    /// Inserted keys that it reported absent.
    pub false_negatives: u64,
    /// The rate that follows from its bits.
    pub bits_rate: Option<f64>,
    /// The share of queries that it reported present with their repeats counted, if they repeat.
    pub repeated_rate: Option<f64>,
    /// Its counters that are stuck after churn.
    pub stuck_counters: Option<u64>,
    /// Its size.
    pub bytes: u64,
}

/// One filter, or a batch of them with enough of its spread to pool batches without loss.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FilterRow {
    pub cell: usize,
    pub seed: u64,
    pub first_filter: usize,
    pub filters: u64,
    pub queries: u64,
    pub false_positives: u64,
    pub false_negatives: u64,
    pub bits_rate: Option<f64>,
    pub rate_sd: Option<f64>,
    pub rate_skew: Option<f64>,
    pub bits_rate_sd: Option<f64>,
    pub bits_rate_skew: Option<f64>,
    pub repeated_rate: Option<f64>,
    pub repeated_rate_max: Option<f64>,
    pub stuck_counters: Option<u64>,
}

impl FilterRow {
    fn new(cell: usize, seed: u64, first_filter: usize, batch: &[Observation]) -> Self {
        let rate = Moments::of(
            batch
                .iter()
                .map(|one| one.false_positives as f64 / one.queries as f64),
        );
        let bits: Option<Vec<f64>> = batch.iter().map(|one| one.bits_rate).collect();
        let bits = bits.map(Moments::of);
        let repeated = || batch.iter().filter_map(|one| one.repeated_rate);
        let highest = repeated().reduce(f64::max);
        let spread = |value: f64| (batch.len() > 1).then(|| rounded(value, 4));
        Self {
            cell,
            seed,
            first_filter,
            filters: batch.len() as u64,
            queries: batch.iter().map(|one| one.queries).sum(),
            false_positives: batch.iter().map(|one| one.false_positives).sum(),
            false_negatives: batch.iter().map(|one| one.false_negatives).sum(),
            bits_rate: bits.map(|bits| rounded(bits.mean(), DIGITS)),
            rate_sd: spread(rate.deviation()),
            rate_skew: spread(rate.skewness()),
            bits_rate_sd: bits.and_then(|bits| spread(bits.deviation())),
            bits_rate_skew: bits.and_then(|bits| spread(bits.skewness())),
            repeated_rate: highest.map(|_| rounded(Moments::of(repeated()).mean(), 4)),
            repeated_rate_max: highest.map(|rate| rounded(rate, 4)),
            stuck_counters: batch.iter().map(|one| one.stuck_counters).sum(),
        }
    }

    pub fn rates(&self) -> Moments {
        let rate = self.false_positives as f64 / self.queries as f64;
        Moments::new(
            self.filters,
            rate,
            self.rate_sd.unwrap_or(0.0),
            self.rate_skew.unwrap_or(0.0),
        )
    }

    pub fn bits_rates(&self, collisions: f64) -> Option<Moments> {
        let (deviation, skewness) = (
            self.bits_rate_sd.unwrap_or(0.0),
            self.bits_rate_skew.unwrap_or(0.0),
        );
        Some(Moments::new(
            self.filters,
            self.bits_rate? + collisions,
            deviation,
            skewness,
        ))
    }
}

/// Records a cell, and its filters under each master seed.
pub fn record(
    recorder: &mut Recorder,
    experiment: &str,
    cell: &CellRow,
    by_seed: &[(u64, Vec<Observation>)],
    every_filter: bool,
) -> Result<()> {
    let sizes = || {
        by_seed
            .iter()
            .flat_map(|(_, filters)| filters)
            .map(|one| one.bytes)
    };
    let row = CellRow {
        bytes: sizes().sum::<u64>() / sizes().count().max(1) as u64,
        model: cell.model.map(|rate| rounded(rate, DIGITS)),
        textbook: cell.textbook.map(|rate| rounded(rate, DIGITS)),
        collisions: rounded(cell.collisions, DIGITS),
        ..cell.clone()
    };
    recorder.row(&format!("{experiment}-cells"), &row)?;
    let table = format!("{experiment}-filters");
    for (seed, filters) in by_seed {
        let size = if every_filter || filters.len() <= MOST_ROWS {
            1
        } else {
            filters.len().div_ceil(BATCHES)
        };
        for (index, batch) in filters.chunks(size).enumerate() {
            recorder.row(
                &table,
                &FilterRow::new(cell.cell, *seed, index * size, batch),
            )?;
        }
    }
    Ok(())
}
