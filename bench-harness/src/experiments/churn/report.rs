//! The plots and findings of `churn`.

use anyhow::Result;

use super::{CounterRow, NAME};
use crate::figure::{Chart, Figure, Point, Scale, Series};
use crate::format;
use crate::rates::{self, Outcome};
use crate::records::group_by;
use crate::section::{Section, Table};

const TURNOVERS: &str = "times that all keys were replaced";

pub fn section(outcomes: &[Outcome], counters: &[CounterRow]) -> Result<Section> {
    let stuck = |outcome: &Outcome| {
        let total: u64 = counters
            .iter()
            .filter(|row| row.cell == outcome.cell.cell)
            .map(|row| row.stuck)
            .sum();
        total as f64 / (outcome.filters * outcome.cell.m.unwrap_or(0)) as f64
    };
    let scenarios = group_by(outcomes, |outcome| &outcome.cell.contender);
    let ends: Vec<&Outcome> = scenarios
        .iter()
        .filter_map(|(_, cells)| cells.last().copied())
        .collect();

    let mut section = rates::verdict_section(NAME, outcomes)?;
    section.title = "Churn in the counting filter".to_owned();
    section.method = "The filter holds a fixed number of keys, and the oldest are removed as new ones come. A counter \
        that reaches its maximum stays there, which costs rate and never a key. Removing a key that was never inserted \
        is a misuse that no counting filter can detect; it is here to show what it costs."
        .to_owned();
    let finding = |end: &&Outcome| {
        format!(
            "After {} replacements of all keys ({}): rate {}, {} of counters stuck, {} false negatives among {} keys.",
            format::count(turnovers(end) as u64),
            end.cell.contender,
            format::rate(end.rate.value()),
            percent(stuck(end)),
            format::count(end.false_negatives),
            format::count(end.filters * end.cell.keys),
        )
    };
    section.findings = ends.iter().map(finding).collect();

    let all: Vec<&Outcome> = outcomes.iter().collect();
    let shares = |title, label, share: &dyn Fn(&Outcome) -> f64| {
        let series = scenarios.iter().map(|(name, cells)| {
            Series::new(
                *name,
                cells
                    .iter()
                    .map(|cell| Point::new(turnovers(cell), 100.0 * share(cell))),
            )
        });
        Chart::new(
            title,
            Scale::Log.axis(TURNOVERS),
            Scale::FromZero.axis(label),
            series.collect(),
        )
    };
    let mut rate = rates::rate_chart("", Scale::Log.axis(TURNOVERS), &all, turnovers);
    rate.join_markers();
    section.figures = vec![
        Figure::new(
            "churn-rate",
            "Rate of a counting filter under churn",
            "The model is that of a fresh filter with the same keys, and applies to distinct keys at capacity.",
            [rate],
        ),
        Figure::new(
            "churn-damage",
            "Lasting damage from churn",
            "Scenarios that stay at zero lie on top of one another.",
            [
                shares("stuck counters", "share of counters (%)", &stuck),
                shares("false negatives", "share of keys held (%)", &lost),
            ],
        ),
    ];

    let mut table = Table::new(
        "At the end of each scenario",
        &["scenario", "rate", "stuck counters", "keys lost", "verdict"],
    );
    for end in ends {
        let (name, rate) = (end.cell.contender.clone(), format::rate(end.rate.value()));
        table.rows.push(vec![
            name,
            rate,
            percent(stuck(end)),
            percent(lost(end)),
            end.verdict().to_string(),
        ]);
    }
    section.tables = vec![table];
    Ok(section)
}

fn turnovers(outcome: &Outcome) -> f64 {
    outcome.cell.setting.unwrap_or(f64::NAN)
}

fn lost(outcome: &Outcome) -> f64 {
    outcome.false_negatives as f64 / (outcome.filters * outcome.cell.keys) as f64
}

fn percent(share: f64) -> String {
    format!("{}%", format::short(format::rounded(100.0 * share, 3)))
}
