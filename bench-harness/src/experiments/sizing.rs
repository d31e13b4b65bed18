//! Whether a filter made from a capacity and a target rate keeps that rate, at every size.

use anyhow::Result;

use super::{Builtin, Plan, RATES};
use crate::contender::{Family, Spec};
use crate::figure::{Chart, Figure, Mark, Point, Scale, Series, Stroke};
use crate::format;
use crate::rates::{self, Cell, Outcome};
use crate::records::{Records, greatest, groups};
use crate::section::{Section, Table};
use crate::settings::nearest;

const MOST_PANELS: usize = 12;
/// Filters of this many keys take long to fill, so the paper preset has them at one target, and
/// only for the two designs on which the other Bloom filters are built.
const LARGEST: u64 = 100_000_000;

pub const SIZING: Builtin = Builtin {
    name: "sizing",
    about: "Whether each filter keeps the rate asked for, at every size",
    follows: &[RATES, "n fpr"],
    options: |command| command,
    plan,
    report,
};

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let paper = [
        1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, LARGEST,
    ];
    let capacities = settings.axis(&settings.n, &[1, 10, 1_000, 100_000], &paper);
    let usual_target = nearest(&settings.fpr, 0.01, |rate| rate);
    for target in settings
        .axis(
            &settings.fpr,
            &[1e-6, 1e-3, 0.1],
            &[1e-9, 1e-6, 1e-4, 0.01, 0.1],
        )
        .into_iter()
        .rev()
    {
        for contender in rates::self_sizing(lab) {
            let most = match contender.family {
                Family::Classic | Family::Blocked if target == usual_target => LARGEST,
                _ if target == usual_target => LARGEST / 10,
                _ => LARGEST / 100,
            };
            for &keys in capacities
                .iter()
                .filter(|&&keys| settings.n.is_some() || keys <= most.min(lab.most_members()))
            {
                plan.cell(
                    Cell::new(
                        lab,
                        SIZING.name,
                        contender,
                        Spec::rate(keys, target, 0),
                        keys,
                    )
                    .map(|mut cell| {
                        // Where queries cannot meet enough false positives anyway, many of them only cost time.
                        if target < 1e-5 {
                            cell.budget(lab, f64::MAX, settings.preset.pick(1_000_000, 10_000_000));
                        }
                        cell
                    }),
                )?;
            }
        }
    }
    Ok(())
}

fn target(outcome: &Outcome) -> f64 {
    outcome.cell.target.unwrap_or(f64::NAN)
}

fn report(records: &Records) -> Result<Section> {
    let outcomes = rates::outcomes(records, SIZING.name)?;
    let method = "Each filter sizes itself from a capacity and a target, and is filled to that capacity. It keeps the rate if \
        it loses no key, its exact model is at most the target, and no measurement is significantly above it. Sizing is \
        tight, so about half of all honest measurements of a large filter land just over.";
    let mut section =
        rates::verdict_section(SIZING.name, &outcomes)?.titled("The rate asked for", method);
    section.findings.splice(0..0, finding(&outcomes));
    section.figures = figures(&outcomes);
    section.tables.insert(0, table(&outcomes));
    Ok(section)
}

fn finding(outcomes: &[Outcome]) -> Option<String> {
    let keys = || outcomes.iter().map(|each| each.cell.keys);
    Some(format!(
        "{} of {} cells keep the rate asked for, from n = {} to {} and from {} to {}.",
        rates::keeping_target(outcomes),
        outcomes.len(),
        format::count(keys().min()?),
        format::count(keys().max()?),
        format::rate(target(outcomes.first()?)),
        format::rate(target(outcomes.last()?)),
    ))
}

fn figures(outcomes: &[Outcome]) -> Vec<Figure> {
    let (mut rate_panels, mut space_panels) = (Vec::new(), Vec::new());
    let targets = groups(outcomes, |each| each.cell.target);
    for cells in targets
        .iter()
        .step_by(targets.len().div_ceil(MOST_PANELS).max(1))
    {
        let title = format!("target {}", format::rate(target(cells[0])));
        let (x, keys) = (Scale::Log.axis("capacity (keys)"), |each: &Outcome| {
            each.cell.keys as f64
        });
        let mut chart = rates::rate_chart(&title, x.clone(), cells, keys);
        // The textbook formula did no sizing here, and would only crowd the panel.
        chart.drop_stroke(Stroke::Dashed);
        chart.y = Scale::FromZero.axis("false-positive rate / target");
        chart
            .series
            .iter_mut()
            .for_each(|series| series.label.clone_from(&series.subject));
        chart
            .series
            .iter_mut()
            .flat_map(|series| &mut series.points)
            .for_each(|point| *point = point.over(target(cells[0])));
        chart
            .ratio
            .iter_mut()
            .flat_map(|ratio| &mut ratio.1)
            .for_each(|series| series.label.clone_from(&series.subject));
        rate_panels.push(chart.marked(Mark::new(1.0, "")));
        let space = Series::each(
            cells,
            |each| each.cell.contender.clone(),
            |each| Some(Point::new(keys(each), each.cell.bits_per_key())),
        );
        space_panels.push(Chart::new(title, x, Scale::Log.axis("bits per key"), space));
    }
    let caption = "A tiny filter can be far under its target, because it cannot be smaller than a whole bit or line. A scalable \
        filter at its first capacity has spent only its first stage's share of the target. Each chooses its layout by size.";
    vec![
        Figure::new(
            "sizing-rate",
            "Rate delivered at capacity",
            caption,
            rate_panels,
        ),
        Figure::new(
            "sizing-space",
            "Space taken for the target",
            "This is the memory that each filter reports, over its keys.",
            space_panels,
        )
        .on_one_scale(),
    ]
}

fn table(outcomes: &[Outcome]) -> Table {
    let share = |each: &Outcome| each.best_rate().value() / target(each);
    let filters = groups(outcomes, |each| &each.cell.contender).into_iter();
    let filters: Vec<_> = filters
        .filter_map(|cells| Some((*greatest(&cells, |each| share(each))?, cells)))
        .collect();
    let interval = |each: &Outcome| {
        let (low, high) = each.best_rate().interval(0.05);
        format!("{:.4} to {:.4}", low / target(each), high / target(each))
    };
    let highest_model = |cells: &[&Outcome]| {
        cells
            .iter()
            .filter_map(|each| Some(each.cell.model? / target(each)))
            .reduce(f64::max)
    };
    Table::of(
        "Each filter against its target",
        &filters,
        &[
            ("filter", &|(highest, _)| highest.cell.contender.clone()),
            ("cells", &|(_, cells)| cells.len().to_string()),
            ("keep the rate", &|(_, cells)| {
                rates::keeping_target(cells.iter().copied()).to_string()
            }),
            ("highest model / target", &|(_, cells)| {
                format::maybe(highest_model(cells), |share| format!("{share:.4}"))
            }),
            ("highest measured / target", &|(highest, _)| {
                format!("{:.4}", share(highest))
            }),
            ("its 95% interval", &|(highest, _)| interval(highest)),
            ("false negatives", &|(_, cells)| {
                format::count(cells.iter().map(|each| each.false_negatives).sum())
            }),
        ],
    )
}
