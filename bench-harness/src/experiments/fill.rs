//! Filters as they fill up: the highest load that each reaches, and its times on the way.

mod climb;

use anyhow::{Context, Result};
use clap::Args;
use serde::{Deserialize, Serialize};

use self::climb::Climber;
use super::{Builtin, Plan, TIMINGS};
use crate::contender::{Contender, Family, Spec};
use crate::experiment::Lab;
use crate::figure::{Chart, Figure, Scale};
use crate::format;
use crate::records::{Recorder, Records, group_by, groups};
use crate::section::{Section, Table};
use crate::settings::{List, Step, merged, within};
use crate::stats::Moments;
use crate::timing::{self, Effort, Row, turns};
use crate::workload::KeyKind;

const LIMITS: &str = "fill-limits";

pub const FILL: Builtin = Builtin {
    name: "fill",
    about: "The highest load that a filter reaches, and its times by occupancy",
    follows: &[TIMINGS, "n fpr filters"],
    options: Options::augment_args,
    plan,
    report,
};

#[derive(Args)]
struct Options {
    /// fill: the shares of a filter's slots at which to time it
    #[arg(long, value_name = "LIST", value_parser = within(0.01..=1.0, Step::Add(0.1)))]
    occupancy: Vec<List<f64>>,
}

/// One filter, filled until it refused a key. A row of `fill-limits.csv`.
#[derive(Debug, Serialize, Deserialize)]
struct Limit {
    contender: String,
    seed: u64,
    capacity: u64,
    target_fpr: f64,
    /// Its slots, or its capacity if it has none.
    slots: u64,
    n: u64,
    bytes: u64,
    refused: bool,
    false_negatives: u64,
}

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let usual = [
        0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95,
    ];
    let occupancies = settings.axis(
        &merged(&lab.options::<Options>()?.occupancy),
        &usual,
        &usual,
    );
    let is_usual =
        |each: &Contender| each.can_remove && (each.is_at_home() || each.family == Family::Other);
    let never_fills = |each: &Contender| {
        matches!(
            each.family,
            Family::Static | Family::Scalable | Family::Window
        )
    };
    let contenders = lab.choose(is_usual, |each| {
        never_fills(each).then_some("it does not fill up")
    });
    let usual = [(lab.most_members() / 4).clamp(1, 120_000)];
    for capacity in settings
        .axis(&settings.n, &usual, &usual)
        .into_iter()
        .filter(|_| !contenders.is_empty())
    {
        lab.workload(0)
            .require(capacity.saturating_mul(4), timing::FEWEST_NON_MEMBERS)
            .context("a filter may take 4 times its capacity")?;
        for fpr in settings.axis(&settings.fpr, &[0.001], &[0.001]) {
            let (spec, contenders, occupancies) = (
                Spec::rate(capacity, fpr, 0),
                contenders.clone(),
                occupancies.clone(),
            );
            let bytes = contenders
                .iter()
                .map(|each| each.estimated_bytes(&spec))
                .max()
                .unwrap_or(0);
            plan.job(
                format!("filling filters with {spec}"),
                bytes,
                move |recorder, _| {
                    settings.seeds.iter().try_for_each(|&seed| {
                        measure(
                            lab,
                            &contenders,
                            Spec { seed, ..spec },
                            &occupancies,
                            recorder,
                        )
                    })
                },
            );
        }
    }
    Ok(())
}

fn measure(
    lab: &Lab,
    contenders: &[&Contender],
    spec: Spec,
    occupancies: &[f64],
    recorder: &mut Recorder,
) -> Result<()> {
    let sweep = format!(
        "capacity {}, target {}",
        format::count(spec.capacity),
        format::rate(spec.fpr()?)
    );
    for workload in lab.workloads(spec.seed, &[KeyKind::Random]) {
        let mut climbers = Vec::new();
        for &contender in contenders {
            let name = format!("filling {} ({spec})", contender.name);
            let mut climber = Climber::new(lab, contender, spec, workload.clone());
            let trials = 0..lab
                .settings
                .filters
                .unwrap_or(lab.settings.preset.pick(5, 30));
            if let Some(limits) = lab.attempt(contender, &name, || {
                trials.map(|_| climber.limit()).collect::<Result<Vec<_>>>()
            }) {
                limits
                    .iter()
                    .try_for_each(|limit| recorder.row(LIMITS, limit))?;
                climbers.push((contender, name, Some(climber.up_to(&limits, occupancies))));
            }
        }
        for round in 0..2 * Effort::from(lab.settings.preset).rounds {
            for turn in turns(round, climbers.len()) {
                let (contender, name, slot) = &mut climbers[turn];
                *slot = slot.take().and_then(|mut climber| {
                    lab.attempt(contender, name, || climber.climb(round).map(|()| climber))
                });
            }
        }
        let mut rows = climbers
            .into_iter()
            .filter_map(|climber| climber.2)
            .flat_map(|climber| climber.rows(&sweep));
        rows.try_for_each(|row| recorder.row(FILL.name, &row))?;
    }
    Ok(())
}

fn report(records: &Records) -> Result<Section> {
    let (rows, limits) = (
        timing::pooled(&records.rows(FILL.name)?),
        records.rows::<Limit>(LIMITS)?,
    );
    let method = "Independently seeded filters take single inserts until they refuse one. Occupancy is keys over slots, or \
        over capacity in a filter without slots. At each occupancy, the last inserts before it, lookups and removals are \
        timed, as far as the least occupancy that every filter of that kind reached.";
    let mut section = Section::new("Filling up", method);
    for (sweep, rows) in group_by(&rows, |row| &row.sweep) {
        let occupancy = |row: &Row| {
            row.cell
                .parse()
                .map_or(f64::NAN, |share: f64| 100.0 * share)
        };
        let charts = timing::charts(&rows, &Scale::Linear.axis("occupancy (%)"), occupancy)
            .into_iter()
            .map(Chart::with_line_labels);
        let caption = "Medians of rounds, with quartiles.";
        section.figures.push(Figure::new(
            "fill",
            format!("Time by occupancy ({sweep})"),
            caption,
            charts,
        ));
    }
    let filters = groups(&limits, |limit| {
        (&limit.contender, limit.capacity, limit.target_fpr)
    });
    let mean = |own: &[&Limit], value: fn(&Limit) -> f64| {
        Moments::of(own.iter().map(|limit| value(limit))).mean()
    };
    let occupancy = |limit: &Limit| limit.n as f64 / limit.slots as f64;
    let refuses = |own: &[&Limit]| own.iter().all(|limit| limit.refused);
    let if_full = |own: &[&Limit], text: String| if refuses(own) { text } else { String::new() };
    section.tables.push(Table::of(
        "The highest load, at which a filter refused its first key",
        &filters,
        &[
            ("filter", &|own| own[0].contender.clone()),
            ("capacity", &|own| format::count(own[0].capacity)),
            ("target", &|own| format::rate(own[0].target_fpr)),
            ("occupancy, mean", &|own| {
                if refuses(own) {
                    format::percent(mean(own, occupancy))
                } else {
                    "never full".to_owned()
                }
            }),
            ("occupancy, least", &|own| {
                if_full(
                    own,
                    format::percent(
                        own.iter()
                            .map(|limit| occupancy(limit))
                            .fold(f64::MAX, f64::min),
                    ),
                )
            }),
            ("bits per key", &|own| {
                if_full(
                    own,
                    format::number(mean(own, |limit| 8.0 * limit.bytes as f64 / limit.n as f64)),
                )
            }),
            ("keys lost", &|own| {
                format::count(own.iter().map(|limit| limit.false_negatives).sum())
            }),
        ],
    ));
    let first_of_each = groups(&filters, |own| &own[0].contender)
        .into_iter()
        .map(|all| all[0]);
    let full = first_of_each.filter(|own| refuses(own));
    section.findings.push(
        match &*format::list(full.map(|own| {
            format!(
                "{} {}",
                own[0].contender,
                format::percent(mean(own, occupancy))
            )
        })) {
            "" => "No filter refused a key.".to_owned(),
            list => format!("The occupancy at the first refusal is: {list}."),
        },
    );
    let losing = filters
        .iter()
        .filter(|own| own.iter().any(|limit| limit.false_negatives > 0));
    section.findings.extend(losing.map(|own| {
        format!(
            "When it is full, {} loses keys that it had accepted.",
            own[0].contender
        )
    }));
    Ok(section)
}
