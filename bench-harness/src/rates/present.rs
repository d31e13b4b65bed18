//! What every rate experiment shows: its verdicts and its faults.

use anyhow::Result;
use serde::Serialize;

use super::verdict::RESOLUTION;
use super::{Check, Outcome, Verdict};
use crate::format::{self, rounded};
use crate::records::{Recorder, groups};
use crate::section::{Section, Table};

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
            keeps_target: outcome.keeps_target(),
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
        tables: vec![table(outcomes), repeats_table(outcomes), others],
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

fn with_verdict(outcomes: &[&Outcome], verdict: Verdict) -> usize {
    outcomes
        .iter()
        .filter(|outcome| outcome.verdict() == verdict)
        .count()
}

/// How many of the cells keep the rate asked for, and all their keys.
pub(crate) fn keeping_target<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> usize {
    outcomes
        .into_iter()
        .filter(|outcome| outcome.keeps_target() == Some(true))
        .count()
}

fn tally(outcomes: &[Outcome]) -> String {
    let count = |verdict| with_verdict(&Vec::from_iter(outcomes), verdict);
    let rare = |verdict, words| {
        format::maybe(Some(count(verdict)).filter(|&cells| cells > 0), |cells| {
            format!(", {cells} {words}")
        })
    };
    format!(
        "Of {} cells, {} agree with the model, {} disagree, {} are inconclusive{}{}; {} false negatives.",
        outcomes.len(),
        count(Verdict::Agrees),
        count(Verdict::Disagrees),
        count(Verdict::Inconclusive),
        rare(Verdict::LosesKeys, "lose keys"),
        rare(Verdict::NoModel, "without a model"),
        format::count(outcomes.iter().map(|outcome| outcome.false_negatives).sum()),
    )
}

fn table(outcomes: &[Outcome]) -> Table {
    let filters: Vec<Vec<&Outcome>> = groups(outcomes, |outcome| &outcome.cell.contender);
    let count = |verdict| move |cells: &Vec<&Outcome>| with_verdict(cells, verdict).to_string();
    let half_decided = |cell: &&&Outcome| {
        cell.verdict() == Verdict::Inconclusive
            && cell.model_check.is_some_and(|check| check.is_conclusive())
    };
    let surprising = |cells: &Vec<&Outcome>| {
        let checks = || {
            cells
                .iter()
                .flat_map(|cell| cell.model_check.iter().chain(&cell.query_check))
        };
        format!(
            "{} of {}",
            checks().filter(|check| check.p < 0.05).count(),
            checks().count()
        )
    };
    let resolution = format::rate(RESOLUTION);
    let caption = format!(
        "Verdicts. A cell is inconclusive if either check could have missed a deviation of {resolution}"
    );
    Table::of(
        caption,
        &filters,
        &[
            ("filter", &|cells| cells[0].cell.contender.clone()),
            ("cells", &|cells| cells.len().to_string()),
            ("agree", &count(Verdict::Agrees)),
            ("disagree", &count(Verdict::Disagrees)),
            ("lose keys", &count(Verdict::LosesKeys)),
            ("inconclusive", &count(Verdict::Inconclusive)),
            ("of those, model check conclusive", &|cells| {
                cells.iter().filter(half_decided).count().to_string()
            }),
            ("no model", &count(Verdict::NoModel)),
            ("median detectable: model check", &|cells| {
                median_detectable(cells, |cell| cell.model_check)
            }),
            ("query check", &|cells| {
                median_detectable(cells, |cell| cell.query_check)
            }),
            ("checks with p < 0.05", &surprising),
        ],
    )
}

fn median_detectable(cells: &[&Outcome], check: fn(&Outcome) -> Option<Check>) -> String {
    let mut all: Vec<f64> = cells
        .iter()
        .filter_map(|cell| Some(check(cell)?.detectable))
        .collect();
    all.sort_by(f64::total_cmp);
    let median = all.get(all.len() / 2).filter(|median| median.is_finite());
    format::maybe(median, |&median| format::rate(rounded(median, 2)))
}

fn repeats_table(outcomes: &[Outcome]) -> Table {
    let cells: Vec<_> = outcomes
        .iter()
        .filter_map(|each| Some((each, each.repeated_rates?)))
        .collect();
    let caption = "Repeated queries. Tests and intervals count each key once; a user meets the rate with repeats";
    Table::of(
        caption,
        &cells,
        &[
            ("cell", &|(each, _)| each.cell.to_string()),
            ("distinct queries", &|(each, _)| {
                format::count(each.count.trials)
            }),
            ("rate", &|(each, _)| format::rate(each.rate.value())),
            ("with repeats: mean", &|(_, rates)| format::rate(rates.0)),
            ("worst filter", &|(_, rates)| format::rate(rates.1)),
        ],
    )
}
