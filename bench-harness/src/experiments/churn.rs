//! Filters that remove keys, under long cycles of inserts and removals.

use anyhow::{Context, Result};

use super::{Builtin, Plan, RATES};
use crate::contender::{Contender, Family, Spec};
use crate::figure::{Chart, Figure, Point, Scale, Series};
use crate::format;
use crate::rates::{self, Cell, Churn, Outcome};
use crate::records::{Records, group_by, groups};
use crate::section::{Section, Table};

pub const CHURN: Builtin = Builtin {
    name: "churn",
    about: "Rate, stuck counters and lost keys under long cycles of inserts and removals",
    follows: &[RATES, "n fpr load"],
    options: |command| command,
    plan,
    report,
};

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let keys = lab.one("n", &settings.n, lab.most_members().min(10_000), |n| {
        n as f64
    });
    let target = lab.one("fpr", &settings.fpr, 0.01, |rate| rate);
    for contender in lab.choose(Contender::is_at_home, |each| {
        (!each.can_remove).then_some("it cannot remove keys")
    }) {
        lab.workload(0)
            .require(keys, keys.max(100))
            .context("churn keeps half of the keys for queries")?;
        // Only a filter of counters is sure to take more keys than it was made for, or one key many times.
        let counts = contender.family == Family::Counting;
        let loads =
            settings
                .load
                .clone()
                .unwrap_or(if counts { vec![1.0, 4.0] } else { vec![1.0] });
        let mut scenarios: Vec<_> = loads
            .iter()
            .map(|&load| (format!("load {}", format::short(load)), load, 1, false))
            .collect();
        scenarios.extend(counts.then(|| {
            (
                "0.1% of keys inserted 20 times".to_owned(),
                loads[0],
                20,
                false,
            )
        }));
        scenarios.push(("misuse: 5% stray removals".to_owned(), loads[0], 1, true));
        for (name, load, repeats, strays) in scenarios {
            for &turnovers in settings
                .preset
                .pick(&[1, 10, 100][..], &[1, 3, 10, 30, 100, 1000])
            {
                let spec = Spec::rate((keys as f64 / load).ceil() as u64, target, 0);
                plan.cell(
                    Cell::new(lab, &name, contender, spec, keys).map(|mut cell| {
                        cell.churn = Some(Churn {
                            turnovers,
                            repeats,
                            strays,
                        });
                        cell.filters = settings
                            .filters
                            .unwrap_or(cell.filters.min(settings.preset.pick(10, 30)));
                        cell.budget(lab, 20_000.0, 10_000_000);
                        cell.queries = cell.queries.min(lab.most_members() / 2);
                        cell.row.binding &= !strays;
                        cell.row.textbook = None;
                        // The model and the target are for distinct keys, with no counter stuck.
                        if load > 1.0 || repeats > 1 || strays {
                            (cell.row.model, cell.row.target) = (None, None);
                        }
                        cell.at(turnovers as f64)
                    }),
                )?;
            }
        }
    }
    Ok(())
}

fn turnovers(outcome: &Outcome) -> f64 {
    outcome.cell.setting.unwrap_or(f64::NAN)
}

fn stuck(outcome: &Outcome) -> Option<f64> {
    Some(outcome.stuck_counters? as f64 / (outcome.filters * outcome.cell.m?) as f64)
}

fn lost(outcome: &Outcome) -> Option<f64> {
    Some(outcome.false_negatives as f64 / (outcome.filters * outcome.cell.keys) as f64)
}

fn report(records: &Records) -> Result<Section> {
    let outcomes = rates::outcomes(records, CHURN.name)?;
    let courses = groups(&outcomes, |each| (&each.cell.contender, &each.cell.sweep));
    let ends: Vec<&Outcome> = courses
        .iter()
        .map(|course| course[course.len() - 1])
        .collect();
    let finding = |end: &&Outcome| {
        format!(
            "After {} replacements of all keys, {} ({}) has a rate of {} and has lost {} of {} keys.",
            turnovers(end),
            end.cell.contender,
            end.cell.sweep,
            format::rate(end.rate.value()),
            format::count(end.false_negatives),
            format::count(end.filters * end.cell.keys),
        )
    };
    let x = || Scale::Log.axis("times that all keys were replaced");
    let filters = group_by(&outcomes, |each| &each.cell.contender);
    let charts = |y: Scale, label: &str, point: &dyn Fn(&Outcome) -> Option<Point>| -> Vec<Chart> {
        let lines = |cells: &[&Outcome]| {
            Series::each(cells, |each| each.cell.sweep.clone(), |each| point(each))
        };
        filters
            .iter()
            .map(|(name, cells)| Chart::new(*name, x(), y.axis(label), lines(cells)))
            .collect()
    };
    let shares = |label, share: fn(&Outcome) -> Option<f64>| {
        charts(Scale::FromZero, label, &|each| {
            Some(Point::new(turnovers(each), 100.0 * share(each)?))
        })
    };
    let rates = charts(Scale::Log, "false-positive rate", &|each| {
        Some(each.point(turnovers(each)))
    });
    let damage = [
        shares("stuck counters (%)", stuck),
        shares("keys lost (%)", lost),
    ]
    .concat();
    let table = Table::of(
        "At the end of each scenario",
        &ends,
        &[
            ("filter", &|end| end.cell.contender.clone()),
            ("scenario", &|end| end.cell.sweep.clone()),
            ("rate", &|end| format::rate(end.rate.value())),
            ("stuck counters", &|end| {
                format::maybe(stuck(end), format::percent)
            }),
            ("keys lost", &|end| {
                format::maybe(lost(end), format::percent)
            }),
            ("verdict", &|end| end.verdict().to_string()),
        ],
    );
    let method = "Each filter holds a fixed number of keys, and the oldest are removed as new ones come. A counter that \
        reaches its maximum stays there, which costs rate and never a key. Removing a key that was never inserted is a \
        misuse that no filter can detect; it is here to show what it costs.";
    Ok(Section {
        findings: ends.iter().map(finding).collect(),
        figures: vec![
            Figure::new(
                "churn-rate",
                "Rate under churn",
                "Bars are 95% intervals.",
                rates,
            ),
            Figure::new(
                "churn-damage",
                "Lasting damage from churn",
                "Scenarios that stay at zero lie on top of one another.",
                damage,
            ),
        ],
        tables: vec![table],
        ..rates::verdict_section(CHURN.name, &outcomes)?.titled("Churn", method)
    })
}
