//! A test of the test: filters known to be broken must be flagged, and sound ones must not.

use anyhow::Result;
use indicatif::ProgressBar;

use crate::constructions;
use crate::contender::{Contender, Spec};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::figure::{Bars, Figure, Mark, Scale};
use crate::format;
use crate::rates::{self, Cell, Check, Outcome, Verdict};
use crate::records::{Recorder, Records};
use crate::section::{Section, Table};
use crate::workload::{KeyKind, Workload};

const NAME: &str = "controls";
const BROKEN: &str = "broken";
const SOUND: &str = "sound";

/// The `controls` experiment.
#[derive(Debug)]
pub struct Controls;

impl Experiment for Controls {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "Filters known to be broken, which the statistics must flag, and ideal ones, which they must not"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        Ok(rates::planned(&cells(lab)?))
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        rates::measure(lab, NAME, &cells(lab)?, recorder, progress)
    }

    fn report(&self, records: &Records) -> Result<Section> {
        let outcomes = rates::outcomes(records, NAME)?;
        let flagged = |outcome: &Outcome| outcome.verdict() == Verdict::Disagrees;
        let score = |sweep| {
            let controls = || {
                outcomes
                    .iter()
                    .filter(|outcome| outcome.cell.sweep == sweep)
            };
            format!(
                "{} of {} {sweep}",
                controls().filter(|outcome| flagged(outcome)).count(),
                controls().count()
            )
        };
        let mistakes = outcomes
            .iter()
            .filter(|outcome| flagged(outcome) != (outcome.cell.sweep == BROKEN));
        let mistake = |outcome: &Outcome| {
            format!(
                "{} is {}, but its verdict is: {}.",
                outcome.cell,
                outcome.cell.sweep,
                outcome.verdict()
            )
        };
        Ok(Section {
            title: "Controls".to_owned(),
            method: "The same checks, on filters whose truth is known. Three are broken in ways found in real libraries. \
                The sound ones take each position from a keyed pseudorandom function, at sizes where rates are most skewed."
                .to_owned(),
            findings: vec![format!("The checks flag {} controls and {} ones.", score(BROKEN), score(SOUND))],
            failures: mistakes.map(mistake).collect(),
            figures: vec![figure(&outcomes)],
            tables: vec![table(&outcomes)],
            ..rates::verdict_section(NAME, &outcomes)?
        })
    }
}

fn cells(lab: &Lab) -> Result<Vec<Cell>> {
    // A control's size and budget are chosen so that its flaw shows, and no argument changes them.
    let control = |sweep, contender: &Contender, (m, k, n), filters, queries| -> Result<Cell> {
        let keys = Workload::new(KeyKind::Random, 0);
        let mut cell = Cell::on(keys, lab, sweep, contender, Spec::shape(m, k, n, 0), n)?;
        (cell.filters, cell.queries, cell.row.binding) = (filters, queries, false);
        Ok(cell)
    };
    let blocked = lab.contender("blocked")?;
    let (m, k, n) = (1 << 16, 7, 6_554);
    let mut misjudged = control(
        BROKEN,
        &blocked.clone().renamed("blocked, by the classic formula"),
        (m, k, n),
        60,
        20_000,
    )?;
    misjudged.row.model = Some(maybeset::model::textbook_fpr(m, k, n));
    let ideal = constructions::ideal_positions();
    Ok(vec![
        control(
            BROKEN,
            &constructions::naive_double_hashing(),
            (1_931, 13, 100),
            2_000,
            1_000,
        )?,
        control(
            BROKEN,
            &constructions::hash_of_32_bits(),
            (1_200_000, 16, 50_000),
            30,
            400_000,
        )?,
        misjudged,
        control(SOUND, &ideal, (64, 11, 4), 10_000, 1_000)?,
        control(SOUND, &ideal, (512, 9, 40), 10_000, 300)?,
    ])
}

fn label(outcome: &Outcome) -> String {
    format!(
        "{}, m = {}",
        outcome.cell.contender,
        format::count(outcome.cell.m.unwrap_or(0))
    )
}

fn figure(outcomes: &[Outcome]) -> Figure {
    let bars = Bars {
        title: String::new(),
        axis: Scale::Log.axis("measured rate / model"),
        bars: outcomes
            .iter()
            .filter_map(|outcome| outcome.ratio_bar(label(outcome)))
            .collect(),
        marks: vec![Mark::new(1.0, "agreement")],
    };
    Figure::new(
        "controls",
        "Controls against their models",
        "Rates are from queries, with 95% intervals.",
        [bars],
    )
}

fn table(outcomes: &[Outcome]) -> Table {
    let columns = [
        "control",
        "known to be",
        "queries / bits",
        "p",
        "bits / model",
        "p",
        "verdict",
    ];
    let mut table = Table::new("Which check catches what", &columns);
    let ratio =
        |check: Option<Check>| check.map_or(String::new(), |check| format!("{:.3}", check.ratio));
    let p = |check: Option<Check>| check.map_or(String::new(), |check| format::p_value(check.p));
    for outcome in outcomes {
        let (query, model) = (outcome.query_check, outcome.model_check);
        let known = outcome.cell.sweep.clone();
        table.rows.push(vec![
            label(outcome),
            known,
            ratio(query),
            p(query),
            ratio(model),
            p(model),
            outcome.verdict().to_string(),
        ]);
    }
    table
}
