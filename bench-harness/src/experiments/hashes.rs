//! What the choice of hash does to a classic filter's rate and speed.

use anyhow::Result;
use indicatif::ProgressBar;
use maybeset::HashKind;

use crate::constructions;
use crate::contender::{Call, Contender, Origin, Spec};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::figure::{Bars, Figure, Mark, Scale};
use crate::format;
use crate::rates::{self, Cell, Outcome, Verdict};
use crate::records::{Recorder, Records, greatest, group_by};
use crate::section::{Section, Table};
use crate::timing::{self, Entrant, Operation, Race, Row, TIME_A_KEY, Task};
use crate::workload::{KeyKind, Workload};

const NAME: &str = "hashes";
const TIMES: &str = "hashes-time";

/// The `hashes` experiment.
#[derive(Debug)]
pub struct Hashes;

impl Experiment for Hashes {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "Rate and speed of seven ways to hash, on random, sequential and shared-prefix keys"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        let races = races(lab)
            .iter()
            .map(Race::plan)
            .collect::<Result<Vec<_>>>()?;
        Ok([rates::planned(&cells(lab)?), races].concat())
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        rates::measure(lab, NAME, &cells(lab)?, recorder, progress)?;
        timing::record(
            &races(lab),
            lab.settings.preset.into(),
            lab,
            recorder,
            TIMES,
            progress,
        )
    }

    fn report(&self, records: &Records) -> Result<Section> {
        let (outcomes, times) = (
            rates::outcomes(records, NAME)?,
            timing::pooled(&records.rows(TIMES)?),
        );
        let mut section = rates::verdict_section(NAME, &outcomes)?;
        section.title = "Hash functions".to_owned();
        section.method = "A classic filter with each way of hashing. A small filter shows positions that depend on one \
            another, and a large one shows a hash with too few bits. Only XXH3 and SipHash are held to the model: the \
            others are here to be compared. Times are for one key a call, so that no batch path favours ours."
            .to_owned();
        section.findings.splice(
            0..0,
            [rate_finding(&outcomes)]
                .into_iter()
                .chain(speed_finding(&times)),
        );
        section.figures = vec![rate_figure(&outcomes), speed_figure(&times)];
        section.tables = vec![table(&outcomes)];
        Ok(section)
    }
}

fn contenders() -> Vec<Contender> {
    vec![
        constructions::library("XXH3", HashKind::Xxh3).origin(Origin::Ours),
        constructions::library("SipHash-1-3", HashKind::Sip13).origin(Origin::Ours),
        constructions::library("FxHash, mixed", HashKind::Fx),
        constructions::raw_fxhash(),
        constructions::seeded_murmurs(),
        constructions::naive_double_hashing(),
        constructions::hash_of_32_bits(),
    ]
}

/// The user's keys, or else the three generated kinds. None, if the classic filter is not wanted.
fn workloads(lab: &Lab, seed: u64) -> Vec<Workload> {
    let kinds = [KeyKind::Random, KeyKind::Sequential, KeyKind::SharedPrefix];
    match lab.user_keys {
        _ if !lab.settings.wants("classic") => Vec::new(),
        Some(_) => vec![lab.workload(seed)],
        None => kinds.map(|kind| Workload::new(kind, seed)).to_vec(),
    }
}

fn cells(lab: &Lab) -> Result<Vec<Cell>> {
    let many = lab.most_members().min(100_000);
    let shapes = [
        ("small", Spec::shape(512, 9, 40, 0)),
        ("large", Spec::shape(20 * many, 14, many, 0)),
    ];
    let preset = lab.settings.preset;
    let mut cells = Vec::new();
    for (sweep, spec) in shapes {
        for workload in workloads(lab, 0) {
            for contender in contenders() {
                let mut cell = Cell::on(
                    workload.clone(),
                    lab,
                    sweep,
                    &contender,
                    spec,
                    spec.capacity,
                )?;
                cell.budget(
                    lab,
                    preset.pick(5_000.0, 20_000.0),
                    preset.pick(6_000_000, 75_000_000),
                );
                cells.push(cell);
            }
        }
    }
    Ok(cells)
}

fn races(lab: &Lab) -> Vec<Race> {
    let mut races = Vec::new();
    for &seed in &lab.settings.seeds {
        for workload in workloads(lab, seed) {
            let keys = timing::most_members(&workload).min(50_000);
            let entrant = |contender| Entrant {
                tasks: Task::grid(
                    &contender,
                    &[Operation::Lookup, Operation::Insert],
                    &[Call::Single],
                    &[0],
                ),
                spec: Spec::shape(10 * keys, 7, keys, seed),
                contender,
            };
            let entrants = contenders().into_iter().map(entrant).collect();
            races.push(Race {
                sweep: NAME.to_owned(),
                cell: workload.to_string(),
                seed,
                workloads: vec![workload],
                entrants,
            });
        }
    }
    races
}

fn ratio(outcome: &Outcome) -> f64 {
    outcome.rate.value() / outcome.cell.model.unwrap_or(f64::NAN)
}

fn rate_finding(outcomes: &[Outcome]) -> String {
    let (mut clean, mut flagged) = (Vec::new(), Vec::new());
    for (name, cells) in group_by(outcomes, |outcome| &*outcome.cell.contender) {
        let wrong = cells
            .into_iter()
            .filter(|outcome| outcome.verdict() == Verdict::Disagrees);
        match greatest(wrong, |outcome| ratio(outcome)) {
            None => clean.push(name.to_owned()),
            Some(worst) => flagged.push(format!(
                "{name} (up to {} times the model, on {} keys in the {} filter)",
                format::number(ratio(worst)),
                worst.cell.workload,
                worst.cell.sweep,
            )),
        }
    }
    let list = |names: Vec<String>| {
        if names.is_empty() {
            "none".to_owned()
        } else {
            names.join("; ")
        }
    };
    format!(
        "Off the model: {}. Not flagged: {}.",
        list(flagged),
        list(clean)
    )
}

fn speed_finding(times: &[Row]) -> Option<String> {
    let lookups = times
        .iter()
        .filter(|row| row.operation == Operation::Lookup);
    let (keys, mut rows) = group_by(lookups, |row| &row.keys).into_iter().next()?;
    rows.sort_by(|a, b| a.ns.total_cmp(&b.ns));
    let ranking: Vec<String> = rows
        .iter()
        .map(|row| format!("{} {}", row.contender, format::number(row.ns)))
        .collect();
    Some(format!(
        "Nanoseconds for one lookup of {keys} keys: {}.",
        ranking.join("; ")
    ))
}

fn rate_figure(outcomes: &[Outcome]) -> Figure {
    let mut groups = group_by(outcomes, |outcome| {
        (&outcome.cell.workload, &outcome.cell.sweep)
    });
    groups.sort_by_key(|&((workload, _), _)| workload);
    let panels = groups.into_iter().map(|((workload, _), cells)| {
        let (cell, bar) = (&cells[0].cell, |outcome: &&Outcome| {
            outcome.ratio_bar(outcome.cell.contender.clone())
        });
        Bars {
            title: format!(
                "{workload} keys: n = {}, m = {}",
                format::count(cell.keys),
                format::count(cell.m.unwrap_or(0))
            ),
            axis: Scale::Log.axis("measured rate / model"),
            bars: cells.iter().filter_map(bar).collect(),
            marks: vec![Mark::new(1.0, "")],
        }
    });
    let caption = "Rates are from queries, with 95% intervals. The table has each cell's verdict.";
    Figure::new(
        "hashes-rate",
        "False-positive rate by hash",
        caption,
        panels,
    )
    .in_columns(2)
    .on_one_scale()
}

fn speed_figure(times: &[Row]) -> Figure {
    let panels = group_by(times, |row| (&row.keys, row.operation))
        .into_iter()
        .map(|((keys, operation), rows)| Bars {
            title: format!("{keys} keys: {}", operation.name()),
            axis: Scale::FromZero.axis(TIME_A_KEY),
            bars: rows
                .iter()
                .map(|row| row.bar(row.contender.clone()))
                .collect(),
            marks: Vec::new(),
        });
    let caption = "10 bits a key and k = 7, in cache; half of the lookups are for members. Medians, with quartiles.";
    Figure::new("hashes-speed", "Time of one call by hash", caption, panels)
        .in_columns(2)
        .on_one_scale()
}

fn table(outcomes: &[Outcome]) -> Table {
    let mut table = Table::new("Measured rate over the model, and the verdict", &["hash"]);
    let columns = group_by(outcomes, |outcome| {
        format!("{}, {}", outcome.cell.sweep, outcome.cell.workload)
    });
    table
        .columns
        .extend(columns.into_iter().map(|(heading, _)| heading));
    for (name, cells) in group_by(outcomes, |outcome| &outcome.cell.contender) {
        let values = cells
            .iter()
            .map(|outcome| format!("{} {}", format::number(ratio(outcome)), outcome.verdict()));
        table
            .rows
            .push([name.clone()].into_iter().chain(values).collect());
    }
    table
}
