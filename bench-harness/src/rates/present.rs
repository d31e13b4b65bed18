//! What every rate experiment shows: its verdicts, and rates drawn against their models.

use anyhow::Result;
use serde::Serialize;

use super::verdict::{RESOLUTION, point};
use super::{Check, Outcome, Verdict};
use crate::figure::{Axis, Bar, Chart, Point, Scale, Series, Stroke};
use crate::format::{self, rounded};
use crate::records::{Recorder, group_by};
use crate::section::{Section, Table};

/// This many false positives fix a rate to 5%. A cell that expects fewer is drawn from its bits.
const ENOUGH_TO_DRAW: f64 = 1537.0;

/// A row of `<name>-verdicts.csv`.
#[derive(Serialize)]
struct VerdictRow {
    cell: usize,
    verdict: String,
    rate: f64,
    rate_low: f64,
    rate_high: f64,
    ratio: Option<f64>,
    ratio_low: Option<f64>,
    ratio_high: Option<f64>,
    model_p: Option<f64>,
    model_detectable: Option<f64>,
    query_ratio: Option<f64>,
    query_p: Option<f64>,
    query_detectable: Option<f64>,
    keeps_target: Option<bool>,
}

impl VerdictRow {
    fn new(outcome: &Outcome) -> Self {
        let (rate, best) = (
            outcome.rate.interval(0.05),
            outcome.best_rate().interval(0.05),
        );
        let over_model = |value: f64| outcome.cell.model.map(|model| rounded(value / model, 5));
        let (model, query) = (outcome.model_check, outcome.query_check);
        Self {
            cell: outcome.cell.cell,
            verdict: outcome.verdict().to_string(),
            rate: rounded(outcome.rate.value(), 4),
            rate_low: rounded(rate.0, 4),
            rate_high: rounded(rate.1, 4),
            ratio: over_model(outcome.best_rate().value()),
            ratio_low: over_model(best.0),
            ratio_high: over_model(best.1),
            model_p: model.map(|check| rounded(check.p, 2)),
            model_detectable: model.map(|check| rounded(check.detectable, 2)),
            query_ratio: query.map(|check| rounded(check.ratio, 4)),
            query_p: query.map(|check| rounded(check.p, 2)),
            query_detectable: query.map(|check| rounded(check.detectable, 2)),
            keeps_target: outcome.target_check.map(|_| !outcome.misses_target()),
        }
    }
}

/// A section that holds the failures, a table of verdicts, a sentence on them as its one finding,
/// and `<experiment>-verdicts.csv`.
pub fn verdict_section(experiment: &str, outcomes: &[Outcome]) -> Result<Section> {
    let mut recorder = Recorder::default();
    for outcome in outcomes {
        recorder.row(&format!("{experiment}-verdicts"), &VerdictRow::new(outcome))?;
    }
    let faults_if = |binding| {
        outcomes
            .iter()
            .filter(move |outcome| outcome.cell.binding == binding)
            .flat_map(faults)
    };
    let others = Table {
        rows: faults_if(false).map(|fault| vec![fault]).collect(),
        ..Table::new(
            "Faults in other filters, which do not fail the run",
            &["fault"],
        )
    };
    Ok(Section {
        findings: vec![tally(outcomes)],
        failures: faults_if(true).collect(),
        tables: vec![table(outcomes), others],
        derived: recorder.finish()?,
        ..Section::default()
    })
}

fn faults(outcome: &Outcome) -> Vec<String> {
    let mut faults = Vec::new();
    if outcome.false_negatives > 0 {
        faults.push(format!(
            "{} false negatives",
            format::count(outcome.false_negatives)
        ));
    }
    for (check, expected) in [
        (outcome.query_check, "what its bits imply"),
        (outcome.model_check, "its model"),
    ] {
        if let Some(check) = check.filter(|check| check.rejected) {
            faults.push(format!(
                "the rate is {:.4} times {expected} (p: {})",
                check.ratio,
                format::p_value(check.p)
            ));
        }
    }
    if outcome.misses_target() {
        faults.push(format!(
            "it misses its target, at {}",
            format::rate(outcome.best_rate().value())
        ));
    }
    faults
        .iter()
        .map(|fault| format!("{}: {fault}.", outcome.cell))
        .collect()
}

fn with_verdict<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>, verdict: Verdict) -> usize {
    outcomes
        .into_iter()
        .filter(|outcome| outcome.verdict() == verdict)
        .count()
}

/// How many of the cells keep the rate asked for.
pub(crate) fn keeping_target<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> usize {
    let outcomes = outcomes.into_iter();
    outcomes.filter(|outcome| !outcome.misses_target()).count()
}

fn tally(outcomes: &[Outcome]) -> String {
    let [agree, disagree, inconclusive, no_model] = [
        Verdict::Agrees,
        Verdict::Disagrees,
        Verdict::Inconclusive,
        Verdict::NoModel,
    ]
    .map(|verdict| with_verdict(outcomes, verdict));
    let no_model = if no_model > 0 {
        format!(", {no_model} without a model")
    } else {
        String::new()
    };
    let lookups: u64 = outcomes
        .iter()
        .map(|outcome| outcome.filters * outcome.cell.keys)
        .sum();
    format!(
        "Of {} cells, {agree} agree with the model, {disagree} disagree, {inconclusive} are inconclusive{no_model}; \
         {} false negatives in {} lookups of inserted keys.",
        outcomes.len(),
        format::count(outcomes.iter().map(|outcome| outcome.false_negatives).sum()),
        format::count(lookups),
    )
}

fn table(outcomes: &[Outcome]) -> Table {
    let caption = format!(
        "Verdicts. A cell is inconclusive if either check could have missed a deviation of {}",
        format::rate(RESOLUTION)
    );
    let columns = [
        "filter",
        "cells",
        "agree",
        "disagree",
        "inconclusive",
        "of those, model check conclusive",
        "no model",
        "median detectable: model check",
        "query check",
        "checks with p < 0.05",
    ];
    let mut table = Table::new(caption, &columns);
    for (contender, cells) in group_by(outcomes, |outcome| &outcome.cell.contender) {
        let so_many = |verdict| with_verdict(cells.iter().copied(), verdict).to_string();
        let model: Vec<Check> = cells.iter().filter_map(|cell| cell.model_check).collect();
        let query: Vec<Check> = cells.iter().filter_map(|cell| cell.query_check).collect();
        let by_model_alone = cells.iter().filter(|cell| {
            cell.verdict() == Verdict::Inconclusive
                && cell.model_check.is_some_and(|check| check.is_conclusive())
        });
        let surprising = model
            .iter()
            .chain(&query)
            .filter(|check| check.p < 0.05)
            .count();
        table.rows.push(vec![
            contender.clone(),
            cells.len().to_string(),
            so_many(Verdict::Agrees),
            so_many(Verdict::Disagrees),
            so_many(Verdict::Inconclusive),
            by_model_alone.count().to_string(),
            so_many(Verdict::NoModel),
            median_detectable(&model),
            median_detectable(&query),
            format!("{surprising} of {}", model.len() + query.len()),
        ]);
    }
    table
}

fn median_detectable(checks: &[Check]) -> String {
    let mut all: Vec<f64> = checks.iter().map(|check| check.detectable).collect();
    all.sort_by(f64::total_cmp);
    let median = all.get(all.len() / 2).filter(|median| median.is_finite());
    median.map_or("–".to_owned(), |&median| format::rate(rounded(median, 2)))
}

impl Outcome {
    /// The rate that the queries met over the model, with its 95% interval.
    pub fn ratio_bar(&self, label: String) -> Option<Bar> {
        let Point {
            y: value, interval, ..
        } = self.point(0.0).over(self.cell.model?);
        Some(Bar {
            label,
            subject: self.cell.contender.clone(),
            value,
            interval,
        })
    }

    /// The rate with its 95% interval: from the queries if they were enough, or else from the
    /// bits. The stroke tells which.
    fn drawn(&self, x: f64) -> (Stroke, Point) {
        let suspect = self.query_check.is_some_and(|check| check.rejected);
        match self.bits_rate {
            Some(bits)
                if !suspect && bits.value() * (self.count.trials as f64) < ENOUGH_TO_DRAW =>
            {
                (Stroke::Hollow, point(x, &bits))
            }
            _ => (Stroke::Markers, self.point(x)),
        }
    }
}

/// Measured rates against their models, over a panel of their ratios.
pub fn rate_chart(
    title: &str,
    x_axis: Axis,
    outcomes: &[&Outcome],
    x: impl Fn(&Outcome) -> f64,
) -> Chart {
    let (mut rates, mut ratios) = (Vec::new(), Vec::new());
    for (name, cells) in group_by(outcomes.iter().copied(), |outcome| &outcome.cell.contender) {
        let drawn: Vec<_> = cells
            .iter()
            .map(|&cell| (cell.drawn(x(cell)), cell.cell.model))
            .collect();
        let curve = |rate: fn(&Outcome) -> Option<f64>| -> Vec<_> {
            cells
                .iter()
                .filter_map(|&cell| Some((Point::new(x(cell), rate(cell)?), cell.cell.model)))
                .collect()
        };
        let marked = |wanted| -> Vec<_> {
            let points = drawn.iter().filter(|((stroke, _), _)| *stroke == wanted);
            points.map(|&((_, point), model)| (point, model)).collect()
        };
        let grows = cells[0].cell.grows;
        for (stroke, meaning, points) in [
            (
                Stroke::Markers,
                "measured by queries",
                marked(Stroke::Markers),
            ),
            (
                Stroke::Hollow,
                "measured from the bits",
                marked(Stroke::Hollow),
            ),
            if grows {
                (
                    Stroke::Dotted,
                    "upper bound",
                    curve(|outcome| outcome.cell.model),
                )
            } else {
                (
                    Stroke::Line,
                    "exact model",
                    curve(|outcome| outcome.cell.model),
                )
            },
            (
                Stroke::Dashed,
                "textbook formula",
                curve(|outcome| outcome.cell.textbook.filter(|_| !outcome.cell.grows)),
            ),
        ] {
            rates.push(
                Series::new(name, points.iter().map(|&(point, _)| point)).drawn(stroke, meaning),
            );
            if !matches!(stroke, Stroke::Line | Stroke::Dotted) {
                let over_model = points
                    .iter()
                    .filter_map(|&(point, model)| Some(point.over(model?)));
                ratios.push(Series::new(name, over_model).drawn(stroke, meaning));
            }
        }
    }
    let has_ratios = ratios.iter().any(|series| !series.points.is_empty());
    let ratio = has_ratios.then(|| (Scale::Linear.axis("ratio to model"), ratios));
    Chart {
        ratio,
        ..Chart::new(title, x_axis, Scale::Log.axis("false-positive rate"), rates)
    }
}
