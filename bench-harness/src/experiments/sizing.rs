//! Whether a filter made from a capacity and a target rate keeps that rate, at every size.

use anyhow::{Result, ensure};
use indicatif::ProgressBar;

use crate::contender::Spec;
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::figure::{Chart, Figure, Mark, Point, Scale, Series, Stroke};
use crate::format;
use crate::rates::{self, Cell, MOST_CELLS, Outcome};
use crate::records::{Recorder, Records, greatest, group_by};
use crate::section::{Section, Table};
use crate::settings::nearest;

const NAME: &str = "sizing";
const MOST_PANELS: usize = 12;
/// Filters of this many keys take a minute at each target, so the paper preset gives them only one.
const LARGEST: u64 = 100_000_000;

/// The `sizing` experiment.
#[derive(Debug)]
pub struct Sizing;

impl Experiment for Sizing {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "Whether each filter keeps the rate asked for, by --n and --fpr"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        Ok(rates::planned(&cells(lab)?))
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        rates::measure(lab, NAME, &cells(lab)?, recorder, progress)
    }

    fn report(&self, records: &Records) -> Result<Section> {
        let outcomes = rates::outcomes(records, NAME)?;
        let mut section = rates::verdict_section(NAME, &outcomes)?;
        section.title = "The rate asked for".to_owned();
        section.method = "Each filter sizes itself from a capacity and a target, and is filled to that capacity. It keeps \
            the rate if its exact model is at most the target and no measurement is significantly above it. Sizing is \
            tight, so about half of all honest measurements of a large filter land just over."
            .to_owned();
        section.findings.splice(0..0, finding(&outcomes));
        section.figures = figures(&outcomes);
        section.tables.insert(0, table(&outcomes));
        Ok(section)
    }
}

fn cells(lab: &Lab) -> Result<Vec<Cell>> {
    let settings = &lab.settings;
    let usual = [
        1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, LARGEST,
    ];
    let capacities = settings.axis(&settings.n, &[1, 10, 1_000, 100_000], &usual);
    let targets = settings.axis(&settings.fpr, &[1e-6, 1e-3, 0.1], &[1e-6, 1e-4, 0.01, 0.1]);
    let total = capacities.len() * targets.len() * rates::self_sizing(lab).count();
    ensure!(
        total <= MOST_CELLS,
        "--n by --fpr makes {total} cells, and the limit is {MOST_CELLS}"
    );

    let mut cells = Vec::new();
    for &target in targets.iter().rev() {
        let takes_part = |&&keys: &&u64| {
            let is_usual = keys < LARGEST || target == nearest(&settings.fpr, 0.01, |rate| rate);
            settings.n.is_some() || (is_usual && keys <= lab.most_members())
        };
        for contender in rates::self_sizing(lab) {
            for &keys in capacities.iter().filter(takes_part) {
                cells.push(Cell::new(
                    lab,
                    NAME,
                    contender,
                    Spec::rate(keys, target, 0),
                    keys,
                )?);
            }
        }
    }
    Ok(cells)
}

fn target(outcome: &Outcome) -> f64 {
    outcome.cell.target.unwrap_or(f64::NAN)
}

fn finding(outcomes: &[Outcome]) -> Option<String> {
    let keys = || outcomes.iter().map(|outcome| outcome.cell.keys);
    Some(format!(
        "{} of {} cells keep the rate asked for, from n = {} to {} and from {} to {}, with {} false negatives.",
        rates::keeping_target(outcomes),
        outcomes.len(),
        format::count(keys().min()?),
        format::count(keys().max()?),
        format::rate(target(outcomes.first()?)),
        format::rate(target(outcomes.last()?)),
        format::count(outcomes.iter().map(|outcome| outcome.false_negatives).sum()),
    ))
}

fn figures(outcomes: &[Outcome]) -> Vec<Figure> {
    let (mut rate_panels, mut space_panels) = (Vec::new(), Vec::new());
    let targets = group_by(outcomes, |outcome| outcome.cell.target);
    for (_, cells) in targets
        .iter()
        .step_by(targets.len().div_ceil(MOST_PANELS).max(1))
    {
        let title = format!("target {}", format::rate(target(cells[0])));
        let x = Scale::Log.axis("capacity (keys)");
        let mut chart =
            rates::rate_chart(&title, x.clone(), cells, |outcome| outcome.cell.keys as f64);
        // The textbook formula did no sizing here, and would only crowd the panel.
        chart.drop_stroke(Stroke::Dashed);
        chart.y = Scale::FromZero.axis("false-positive rate / target");
        for point in chart
            .series
            .iter_mut()
            .flat_map(|series| &mut series.points)
        {
            *point = point.over(target(cells[0]));
        }
        chart.y_marks.push(Mark::new(1.0, ""));
        rate_panels.push(chart);

        let space = group_by(cells, |outcome| &outcome.cell.contender)
            .into_iter()
            .map(|(name, cells)| {
                Series::new(
                    name,
                    cells.iter().map(|outcome| {
                        Point::new(outcome.cell.keys as f64, outcome.cell.bits_per_key())
                    }),
                )
            });
        space_panels.push(Chart::new(
            title,
            x,
            Scale::Log.axis("space (bits a key)"),
            space.collect(),
        ));
    }
    vec![
        Figure::new(
            "sizing-rate",
            "Rate delivered at capacity",
            "A tiny filter can be far under its target, because it cannot be smaller than a whole bit or line. \
             A scalable filter at its first capacity has spent only its first stage's share of the target.",
            rate_panels,
        ),
        Figure::new(
            "sizing-space",
            "Space taken for the target",
            "The memory that each filter reports, over its keys. Ours allocate whole lines of 64 bytes.",
            space_panels, ).on_one_scale(), ]
}

fn table(outcomes: &[Outcome]) -> Table {
    let columns = [
        "filter",
        "cells",
        "keep the rate",
        "highest model / target",
        "highest measured / target",
        "its 95% interval",
        "false negatives",
    ];
    let mut table = Table::new("Each filter against its target", &columns);
    for (name, cells) in group_by(outcomes, |outcome| &outcome.cell.contender) {
        let share = |outcome: &Outcome| outcome.best_rate().value() / target(outcome);
        let Some(&highest) = greatest(&cells, |cell| share(cell)) else {
            continue;
        };
        let (low, high) = highest.best_rate().interval(0.05);
        let model = cells
            .iter()
            .filter_map(|outcome| Some(outcome.cell.model? / target(outcome)))
            .reduce(f64::max);
        table.rows.push(vec![
            name.clone(),
            cells.len().to_string(),
            rates::keeping_target(cells.iter().copied()).to_string(),
            model.map_or("–".to_owned(), |share| format!("{share:.4}")),
            format!("{:.4}", share(highest)),
            format!(
                "{:.4} to {:.4}",
                low / target(highest),
                high / target(highest)
            ),
            format::count(cells.iter().map(|outcome| outcome.false_negatives).sum()),
        ]);
    }
    table
}
