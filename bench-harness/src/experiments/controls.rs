//! A test of the test: filters known to be broken must be flagged, and sound ones must not.

use anyhow::Result;

use super::{Builtin, Plan};
use crate::constructions::{self, Loss};
use crate::contender::{Contender, Spec};
use crate::figure::{Bars, Figure, Scale};
use crate::format;
use crate::rates::{self, Cell, Check, Churn, Outcome, Verdict};
use crate::records::Records;
use crate::section::{Section, Table};
use crate::workload::{KeyKind, Workload};

const BROKEN: &str = "broken";
const SOUND: &str = "sound";

pub const CONTROLS: Builtin = Builtin {
    name: "controls",
    about: "Filters known to be broken, which the checks must flag, and ideal ones, which they must not",
    follows: &["every-filter"],
    options: |command| command,
    plan,
    report,
};

/// A control's size and budget are chosen so that its flaw shows, and no argument changes them.
fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let lab = plan.lab;
    let control = |sweep, contender: Contender, (m, k, n), filters, queries| -> Result<Cell> {
        let keys = Workload::new(KeyKind::Random, 0);
        let mut cell = Cell::on(keys, lab, sweep, &contender, Spec::shape(m, k, n, 0), n)?;
        (cell.filters, cell.queries, cell.row.binding) = (filters, queries, false);
        Ok(cell)
    };
    let (m, k, n) = (1 << 16, 7, 6_554);
    let blocked = lab
        .contender("blocked")?
        .clone()
        .renamed("blocked, by the classic formula");
    let mut misjudged = control(BROKEN, blocked, (m, k, n), 60, 20_000)?;
    misjudged.row.model = Some(maybeset::model::textbook_fpr(m, k, n));
    let mut erasing = control(
        BROKEN,
        constructions::lossy(Loss::RemovalClearsBits),
        (m, k, 500),
        10,
        1_000,
    )?;
    erasing.churn = Some(Churn {
        turnovers: 1,
        repeats: 1,
        strays: false,
    });
    let all = [
        control(
            BROKEN,
            constructions::naive_double_hashing(),
            (1_931, 13, 100),
            2_000,
            1_000,
        ),
        control(
            BROKEN,
            constructions::hash_of_32_bits(),
            (1_200_000, 16, 50_000),
            30,
            400_000,
        ),
        Ok(misjudged),
        control(
            BROKEN,
            constructions::lossy(Loss::DropsKeys),
            (m, k, n),
            30,
            20_000,
        ),
        Ok(erasing),
        control(
            SOUND,
            constructions::ideal_positions(),
            (64, 11, 4),
            10_000,
            1_000,
        ),
        control(
            SOUND,
            constructions::ideal_positions(),
            (512, 9, 40),
            10_000,
            300,
        ),
    ];
    all.into_iter().try_for_each(|cell| plan.cell(cell))
}

fn report(records: &Records) -> Result<Section> {
    let outcomes = rates::outcomes(records, CONTROLS.name)?;
    let is_flagged =
        |each: &Outcome| matches!(each.verdict(), Verdict::Disagrees | Verdict::LosesKeys);
    let score = |sweep| {
        let controls = || outcomes.iter().filter(|each| each.cell.sweep == sweep);
        format!(
            "{} of {} {sweep}",
            controls().filter(|each| is_flagged(each)).count(),
            controls().count()
        )
    };
    let mistakes = outcomes
        .iter()
        .filter(|each| is_flagged(each) != (each.cell.sweep == BROKEN));
    let mistake = |each: &Outcome| {
        format!(
            "{} is {}, but its verdict is: {}.",
            each.cell,
            each.cell.sweep,
            each.verdict()
        )
    };
    let label = |each: &Outcome| {
        format!(
            "{}, m = {}",
            each.cell.contender,
            format::maybe(each.cell.m, format::count)
        )
    };
    let rated = outcomes.iter().filter(|each| each.false_negatives == 0);
    let bars = Bars::new(
        "",
        Scale::Log.axis("measured rate / model"),
        rated.filter_map(|each| each.ratio_bar(label(each))),
    );
    let ratio = |check: Option<Check>| format::maybe(check, |check| format!("{:.3}", check.ratio));
    let p = |check: Option<Check>| format::maybe(check, |check| format::p_value(check.p));
    let table = Table::of(
        "Which check catches what",
        &outcomes,
        &[
            ("control", &label),
            ("known to be", &|each| each.cell.sweep.clone()),
            ("queries / bits", &|each| ratio(each.query_check)),
            ("p", &|each| p(each.query_check)),
            ("bits / model", &|each| ratio(each.model_check)),
            ("p", &|each| p(each.model_check)),
            ("keys lost", &|each| format::count(each.false_negatives)),
            ("verdict", &|each| each.verdict().to_string()),
        ],
    );
    let method = "The same checks, on filters whose truth is known. The broken ones have faults found in real libraries. \
        The sound ones take each position from a keyed pseudorandom function, at sizes where rates are most skewed.";
    let caption = "Rates are from queries, with 95% intervals.";
    Ok(Section {
        findings: vec![format!(
            "The checks flag {} controls and {} ones.",
            score(BROKEN),
            score(SOUND)
        )],
        failures: mistakes.map(mistake).collect(),
        figures: vec![Figure::new(
            "controls",
            "Controls against their models",
            caption,
            [bars.marked_at_one("agreement")],
        )],
        tables: vec![table],
        ..rates::verdict_section(CONTROLS.name, &outcomes)?.titled("Controls", method)
    })
}
