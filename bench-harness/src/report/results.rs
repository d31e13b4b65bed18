//! `results.csv`: the rates and the times of a whole run in one tidy table.

use anyhow::Result;
use serde::Serialize;

use crate::contender::{Call, Operation, Origin, split_name};
use crate::format::rounded;
use crate::rates::{self, Outcome};
use crate::records::Records;
use crate::stats::{Count, Estimate};
use crate::timing::{self, Row};

/// A timing with the rate of its filter, or a rate cell that was not timed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Line {
    experiment: String,
    sweep: String,
    filter: String,
    parameters: String,
    layout: Option<String>,
    workload: String,
    n: u64,
    k: Option<u32>,
    target_fpr: Option<f64>,
    bits_per_key: f64,
    model: Option<f64>,
    filters: Option<u64>,
    rate: Option<f64>,
    rate_low: Option<f64>,
    rate_high: Option<f64>,
    operation: Option<Operation>,
    call: Option<Call>,
    hit_ratio: Option<f64>,
    threads: Option<usize>,
    ns: Option<f64>,
    ns_low: Option<f64>,
    ns_high: Option<f64>,
}

impl Line {
    fn new(experiment: &str, sweep: &str, contender: &str, n: u64, bytes: u64) -> Self {
        let (filter, parameters) = split_name(contender);
        Self {
            experiment: experiment.to_owned(),
            sweep: sweep.to_owned(),
            filter: filter.to_owned(),
            parameters: parameters.to_owned(),
            n,
            bits_per_key: rounded(8.0 * bytes as f64 / n as f64, 5),
            ..Self::default()
        }
    }

    fn rated(self, filters: u64, estimate: &Estimate) -> Self {
        let (low, high) = estimate.interval(0.05);
        let [rate, rate_low, rate_high] =
            [estimate.value(), low, high].map(|rate| Some(rounded(rate, 4)));
        Self {
            filters: Some(filters),
            rate,
            rate_low,
            rate_high,
            ..self
        }
    }
}

pub fn lines(experiment: &str, records: &Records) -> Result<Vec<Line>> {
    let mut outcomes = Vec::new();
    for name in records
        .having("collisions")
        .filter_map(|table| table.strip_suffix("-cells"))
    {
        outcomes.extend(rates::outcomes(records, name)?);
    }
    let mut rows = Vec::new();
    for table in records
        .having("origin")
        .filter(|table| records.having("round_ns").any(|timed| timed == *table))
    {
        rows.extend(timing::pooled(&records.rows(table)?));
    }
    rows.retain(|row| row.origin != Origin::Floor);

    let is_of = |row: &Row, Outcome { cell, .. }: &Outcome| {
        (cell.keys, cell.target, &cell.contender, &cell.workload)
            == (row.n, row.target_fpr, &row.contender, &row.keys)
    };
    let untimed = outcomes
        .iter()
        .filter(|outcome| !rows.iter().any(|row| is_of(row, outcome)));
    let of_rate = |Outcome {
                       cell,
                       filters,
                       rate,
                       ..
                   }: &Outcome| Line {
        layout: cell.layout.clone(),
        workload: cell.workload.clone(),
        k: cell.k,
        target_fpr: cell.target,
        model: cell.model,
        ..Line::new(
            experiment,
            &cell.sweep,
            &cell.contender,
            cell.keys,
            cell.bytes,
        )
        .rated(*filters, rate)
    };
    let of_timing = |row: &Row| {
        let line = Line::new(experiment, &row.sweep, &row.contender, row.n, row.bytes);
        let count = Count {
            positives: row.false_positives,
            trials: row.queries,
        };
        Line {
            layout: row.layout.clone(),
            workload: row.keys.clone(),
            k: row.k,
            target_fpr: row.target_fpr,
            model: row.model,
            operation: Some(row.operation),
            call: Some(row.call),
            hit_ratio: row.hit_ratio,
            threads: Some(row.threads),
            ns: Some(row.ns),
            ns_low: Some(row.ns_low),
            ns_high: Some(row.ns_high),
            ..match outcomes.iter().find(|outcome| is_of(row, outcome)) {
                Some(outcome) => line.rated(outcome.filters, &outcome.rate),
                None if row.queries > 0 => line.rated(1, &Estimate::Count(count)),
                None => line,
            }
        }
    };
    Ok(untimed
        .map(of_rate)
        .chain(rows.iter().map(of_timing))
        .collect())
}
