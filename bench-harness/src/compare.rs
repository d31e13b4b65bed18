//! `compare`: how each cell that two runs share has changed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::records::{Records, group_by};
use crate::section::{Section, Table};
use crate::stats::{Moments, holm_threshold};
use crate::timing::Spread;
use crate::{format, rates, run_dir};

/// The chance of calling any change significant when nothing has changed.
const FAMILY_ALPHA: f64 = 0.05;

/// The columns that say which timing a row is, in any table that stores its rounds. `n` is among
/// them only where there is no point, since a sweep over sizes takes whatever n fills each size.
const NAMING: [&str; 12] = [
    "sweep",
    "point",
    "contender",
    "store",
    "filtered",
    "n",
    "workload",
    "operation",
    "call",
    "target_fpr",
    "hit_ratio",
    "threads",
];

/// A positive quantity, as the mean of its logarithm.
struct Measured {
    cell: String,
    unit: fn(f64) -> String,
    log: f64,
    variance: f64,
    freedom: f64,
}

/// A cell's later value over its earlier one, by Welch's test.
struct Change<'a> {
    before: &'a Measured,
    after: &'a Measured,
    /// Half the width of the 95% interval of the logarithm, and the p-value. One round gives neither.
    test: Option<(f64, f64)>,
}

impl<'a> Change<'a> {
    fn new(before: &'a Measured, after: &'a Measured) -> Self {
        let variance = before.variance + after.variance;
        let freedom = variance.powi(2)
            / [before, after]
                .map(|one| one.variance.powi(2) / one.freedom)
                .iter()
                .sum::<f64>();
        let test = StudentsT::new(0.0, 1.0, freedom).ok().map(|student| {
            let t = (after.log - before.log).abs() / variance.sqrt();
            (
                student.inverse_cdf(0.975) * variance.sqrt(),
                2.0 * student.sf(t),
            )
        });
        Self {
            before,
            after,
            test,
        }
    }

    fn log(&self) -> f64 {
        self.after.log - self.before.log
    }
}

pub fn section(before: &Path, after: &Path) -> Result<Section> {
    let (earlier, later) = (read(before)?, read(after)?);
    let shared = |before| {
        Some(Change::new(
            before,
            later.iter().find(|after| after.cell == before.cell)?,
        ))
    };
    let changes: Vec<Change<'_>> = earlier.iter().filter_map(shared).collect();
    ensure!(
        !changes.is_empty(),
        "{} and {} share no cell",
        before.display(),
        after.display()
    );

    let threshold = holm_threshold(
        changes
            .iter()
            .filter_map(|change| Some(change.test?.1))
            .collect(),
        FAMILY_ALPHA,
    );
    let is_significant = |change: &Change<'_>| change.test.is_some_and(|(_, p)| p <= threshold);
    let percent = |log: f64| format!("{:+.1}%", 100.0 * log.exp_m1());
    let interval = |change: &Change<'_>| {
        format::maybe(change.test, |(reach, _)| {
            format!(
                "{} to {}",
                percent(change.log() - reach),
                percent(change.log() + reach)
            )
        })
    };
    let table = Table::of(
        "Each shared cell",
        &changes,
        &[
            ("cell", &|change| change.before.cell.clone()),
            ("before", &|change| {
                (change.before.unit)(change.before.log.exp())
            }),
            ("after", &|change| {
                (change.after.unit)(change.after.log.exp())
            }),
            ("change", &|change| percent(change.log())),
            ("95% interval", &interval),
            ("significant", &|change| {
                (if is_significant(change) { "yes" } else { "no" }).to_owned()
            }),
        ],
    );
    let count = |sign: f64| {
        changes
            .iter()
            .filter(|change| is_significant(change) && change.log() * sign > 0.0)
            .count()
    };
    let finding = format!(
        "Of {} shared cells, {} are significantly lower and {} significantly higher; {} cells are in one run only.\n\
         The median change is {}. If it is far from zero, the machine may have changed speed between the runs.",
        changes.len(),
        count(-1.0),
        count(1.0),
        earlier.len() + later.len() - 2 * changes.len(),
        percent(Spread::of(changes.iter().map(Change::log).collect()).median),
    );
    Ok(Section {
        findings: vec![finding],
        tables: vec![table],
        ..Section::new("Comparison", "")
    })
}

fn read(dir: &Path) -> Result<Vec<Measured>> {
    let mut all = Vec::new();
    for finished in &run_dir::read_manifest(dir)?.finished {
        let records = run_dir::read_records(dir, finished)?;
        all.extend(rates(&records, &finished.experiment)?);
        for table in records.having("round_ns") {
            all.extend(
                times(&records, table)
                    .with_context(|| format!("cannot read {table}.csv in {}", dir.display()))?,
            );
        }
    }
    Ok(all)
}

/// The rate cells that met a false positive. Their intervals already allow for everything known.
fn rates(records: &Records, experiment: &str) -> Result<Vec<Measured>> {
    let measured = |outcome: rates::Outcome| {
        let (cell, (low, high)) = (&outcome.cell, outcome.rate.interval(0.05));
        let setting = format::maybe(cell.setting, |setting| {
            format!(" {}", format::short(setting))
        });
        let size = match cell.target {
            Some(target) => format!("target {}", format::rate(target)),
            None => format!("m={} k={}", cell.m?, cell.k?),
        };
        (low > 0.0).then(|| Measured {
            cell: format!(
                "{experiment} rate: {}{setting}, {}, {}, n={}, {size}",
                cell.sweep, cell.contender, cell.workload, cell.keys
            ),
            unit: format::rate,
            log: outcome.rate.value().ln(),
            variance: ((high / low).ln() / 3.92).powi(2),
            freedom: 1e4,
        })
    };
    Ok(rates::outcomes(records, experiment)?
        .into_iter()
        .filter_map(measured)
        .collect())
}

/// The timings of a table, with the rounds of all seeds together.
fn times(records: &Records, table: &str) -> Result<Vec<Measured>> {
    let mut reader = csv::Reader::from_reader(&records.tables[table][..]);
    let headers = reader.headers()?.clone();
    let mut rounds = Vec::new();
    for row in reader.records() {
        let row = row?;
        let field = |column: &str| {
            headers
                .iter()
                .zip(&row)
                .find(|(name, value)| *name == column && !value.is_empty())
                .map(|found| found.1)
        };
        let word = |&column: &&str| match (column, field(column)?) {
            ("n", _) if field("point").is_some() => None,
            ("threads", "1") | ("hit_ratio", "0.5") => None,
            ("n" | "filtered" | "target_fpr" | "hit_ratio" | "threads", value) => {
                Some(format!("{column}={value}"))
            }
            (_, value) => Some(value.to_owned()),
        };
        let cell = format!("{table}: {}", format::list(NAMING.iter().filter_map(word)));
        for round in field("round_ns").unwrap_or_default().split_whitespace() {
            rounds.push((cell.clone(), round.parse::<f64>()?.ln()));
        }
    }
    let measured = |(cell, rounds): (String, Vec<(String, f64)>)| {
        let (logs, freedom) = (
            Moments::of(rounds.iter().map(|round| round.1)),
            rounds.len() as f64 - 1.0,
        );
        let unit = |ns| format!("{} ns", format::number(ns));
        Measured {
            cell,
            unit,
            log: logs.mean(),
            variance: logs.deviation().powi(2) / freedom,
            freedom,
        }
    };
    Ok(group_by(rounds, |round| round.0.clone())
        .into_iter()
        .map(measured)
        .collect())
}
