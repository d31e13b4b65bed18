//! From recorded filters to a verdict on each cell.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::CellRow;
use super::rows::{FilterRow, ROUNDING};
use crate::figure::Point;
use crate::records::Records;
use crate::stats::{Count, Estimate, Mean, Moments, holm_threshold};

/// The chance that an experiment flags any cell at all when every filter in it is sound.
const FAMILY_ALPHA: f64 = 0.001;
/// A check is conclusive if it would have found a deviation of this share.
pub(super) const RESOLUTION: f64 = 0.1;
/// Below this rate the mean rests on filters too rare to be sampled, so a low result is no evidence.
const LOWEST_TESTED_RATE: f64 = 1e-9;

/// What a cell says about its model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every check passed, and had the power to fail.
    Agrees,
    /// A check failed.
    Disagrees,
    /// It answered "absent" for a key that it held, which no rate makes up for.
    LosesKeys,
    /// No check failed, but one of them lacked the power.
    Inconclusive,
    /// There is no model to agree with.
    NoModel,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Agrees => "agrees",
            Self::Disagrees => "disagrees",
            Self::LosesKeys => "loses keys",
            Self::Inconclusive => "inconclusive",
            Self::NoModel => "no model",
        })
    }
}

/// One measurement tested against one expectation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    /// The measurement over the expectation.
    pub ratio: f64,
    /// The p-value, before any allowance for the number of checks.
    pub p: f64,
    /// Whether it fails, allowing for the number of checks.
    pub rejected: bool,
    /// The smallest deviation that it would have found, as a share of the expectation.
    pub detectable: f64,
    estimate: Estimate,
    expected: f64,
}

impl Check {
    fn new(estimate: Estimate, expected: f64, is_bound: bool) -> Self {
        let high = estimate.tails(expected * (1.0 + ROUNDING)).high;
        let p = if is_bound || !is_well_sampled(&estimate, expected) {
            high
        } else {
            2.0 * high.min(estimate.tails(expected * (1.0 - ROUNDING)).low)
        };
        let ratio = estimate.value() / expected;
        Self {
            ratio,
            p: p.min(1.0),
            rejected: false,
            detectable: f64::INFINITY,
            estimate,
            expected,
        }
    }

    /// Whether it had the power to find a deviation of 10%.
    pub fn is_conclusive(&self) -> bool {
        self.detectable <= RESOLUTION
    }
}

fn is_well_sampled(estimate: &Estimate, expected: f64) -> bool {
    expected >= LOWEST_TESTED_RATE && !estimate.is_too_skewed()
}

/// A measured cell.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What was measured.
    pub cell: CellRow,
    /// The number of filters, over all master seeds.
    pub filters: u64,
    /// False positives among queries, over all filters.
    pub count: Count,
    /// False negatives, over all filters.
    pub false_negatives: u64,
    /// Stuck counters, over all filters.
    pub stuck_counters: Option<u64>,
    /// The mean and the highest of the filters' rates with repeated queries counted each time.
    pub repeated_rates: Option<(f64, f64)>,
    /// The rate that the queries met.
    pub rate: Estimate,
    /// The rate that follows from the filters' bits, with hash collisions added.
    pub bits_rate: Option<Estimate>,
    /// Queries against the rate from the bits: a test of lookups and hashing.
    pub query_check: Option<Check>,
    /// The rate from the bits, or else from the queries, against the model: a test of insertion
    /// and of the theory.
    pub model_check: Option<Check>,
    /// The same rate against the target, where the filter promises to keep it.
    pub target_check: Option<Check>,
}

impl Outcome {
    fn new(cell: CellRow, rows: &[FilterRow]) -> Self {
        let total = |column: fn(&FilterRow) -> u64| rows.iter().map(column).sum::<u64>();
        let count = Count {
            positives: total(|row| row.false_positives),
            trials: total(|row| row.queries),
        };
        let rates = rows
            .iter()
            .map(FilterRow::rates)
            .fold(Moments::default(), Moments::pooled);
        let rate = Estimate::Both(count, Mean::new(rates, 0.0));

        // One more set bit multiplies the rate by about 1 + k / (set bits).
        let k_over_m = cell
            .k
            .zip(cell.m)
            .map_or(0.0, |(k, m)| f64::from(k) / m as f64);
        let step = k_over_m.max(1.0 / cell.keys as f64);
        let bits = rows.iter().try_fold(Moments::default(), |all, row| {
            Some(all.pooled(row.bits_rates(cell.collisions)?))
        });
        let bits_rate = bits.map(|bits| Estimate::Mean(Mean::new(bits, step * bits.mean())));

        let share = |row: &FilterRow| row.filters as f64 / total(|row| row.filters) as f64;
        let repeated: Option<f64> = rows
            .iter()
            .map(|row| Some(row.repeated_rate? * share(row)))
            .sum();
        let best = bits_rate.unwrap_or(rate);
        let promise = cell
            .target
            .filter(|_| cell.grows || cell.keys <= cell.capacity);
        Self {
            filters: total(|row| row.filters),
            count,
            stuck_counters: rows.iter().map(|row| row.stuck_counters).sum(),
            repeated_rates: repeated.zip(
                rows.iter()
                    .filter_map(|row| row.repeated_rate_max)
                    .reduce(f64::max),
            ),
            false_negatives: total(|row| row.false_negatives),
            rate,
            bits_rate,
            query_check: bits.map(|bits| Check::new(Estimate::Count(count), bits.mean(), false)),
            model_check: cell.model.map(|model| Check::new(best, model, cell.grows)),
            target_check: promise.map(|target| Check::new(best, target, true)),
            cell,
        }
    }

    fn checks_mut(&mut self) -> impl Iterator<Item = &mut Check> {
        [
            &mut self.query_check,
            &mut self.model_check,
            &mut self.target_check,
        ]
        .into_iter()
        .flatten()
    }

    /// The verdict of both checks together.
    pub fn verdict(&self) -> Verdict {
        let checks = || self.query_check.iter().chain(&self.model_check);
        if self.false_negatives > 0 {
            Verdict::LosesKeys
        } else if checks().any(|check| check.rejected) {
            Verdict::Disagrees
        } else if self.model_check.is_none() {
            Verdict::NoModel
        } else if checks().all(Check::is_conclusive) {
            Verdict::Agrees
        } else {
            Verdict::Inconclusive
        }
    }

    /// Whether its model, or its measured rate by a significant margin, is above a promised target.
    pub fn misses_target(&self) -> bool {
        self.target_check.is_some_and(|check| {
            check.rejected
                || self
                    .cell
                    .model
                    .is_some_and(|model| model > check.expected * (1.0 + ROUNDING))
        })
    }

    /// Whether it keeps its promise, if it made one: no key lost, and no rate above the target.
    pub fn keeps_target(&self) -> Option<bool> {
        self.target_check
            .map(|_| self.false_negatives == 0 && !self.misses_target())
    }

    /// The rate that the queries met, with its 95% interval.
    pub fn point(&self, x: f64) -> Point {
        point(x, &self.rate)
    }

    /// The rate from the bits where there is one, since it has no query noise.
    pub fn best_rate(&self) -> &Estimate {
        self.bits_rate.as_ref().unwrap_or(&self.rate)
    }
}

pub(super) fn point(x: f64, estimate: &Estimate) -> Point {
    let (low, high) = estimate.interval(0.05);
    Point::new(x, estimate.value()).within(low, high)
}

/// Reads an experiment's cells, and judges them as one family.
pub fn outcomes(records: &Records, experiment: &str) -> Result<Vec<Outcome>> {
    let mut filters: BTreeMap<usize, Vec<FilterRow>> = BTreeMap::new();
    for row in records.rows::<FilterRow>(&format!("{experiment}-filters"))? {
        let is_possible = row.filters > 0 && row.queries > 0 && row.false_positives <= row.queries;
        anyhow::ensure!(
            is_possible,
            "{experiment}-filters.csv has impossible counts for cell {}",
            row.cell
        );
        filters.entry(row.cell).or_default().push(row);
    }
    let mut outcomes = Vec::new();
    for cell in records.rows::<CellRow>(&format!("{experiment}-cells"))? {
        let rows = filters.get(&cell.cell);
        let rows = rows.with_context(|| {
            format!(
                "{experiment}-filters.csv has no rows for cell {}",
                cell.cell
            )
        })?;
        outcomes.push(Outcome::new(cell, rows));
    }

    let p_values: Vec<f64> = outcomes
        .iter_mut()
        .flat_map(Outcome::checks_mut)
        .map(|check| check.p)
        .collect();
    let strictest = FAMILY_ALPHA / p_values.len() as f64;
    let threshold = holm_threshold(p_values, FAMILY_ALPHA);
    for check in outcomes.iter_mut().flat_map(Outcome::checks_mut) {
        check.rejected = check.p <= threshold;
        if is_well_sampled(&check.estimate, check.expected) {
            check.detectable = check.estimate.detectable(strictest) / check.expected;
        }
    }
    Ok(outcomes)
}
