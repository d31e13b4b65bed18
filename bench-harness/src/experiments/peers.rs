//! Every filter side by side: the rate that it delivers, its space and its time.

mod space;
mod speed;

use anyhow::Result;

use super::{Builtin, Plan, RATES, TIMINGS};
use crate::contender::Spec;
use crate::format;
use crate::rates::{self, Cell, Outcome};
use crate::records::{Records, greatest, group_by, groups, least};
use crate::section::{Section, Table};
use crate::timing::{self, Race, Row, Usual, before_growth};
use crate::workload::KeyKind;

pub const PEERS: Builtin = Builtin {
    name: "peers",
    about: "Space, delivered rate and time of every filter, across target rates",
    follows: &[RATES, TIMINGS, "n fpr"],
    options: |command| command,
    plan,
    report,
};

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings, preset) = (plan.lab, &plan.lab.settings, plan.lab.settings.preset);
    let contenders = lab.choose(|each| !each.is_fixed_layout(), |_| None);
    // Just under a power of two, which is the best case for the tables that round up to one.
    let usual = [lab
        .most_members()
        .clamp(timing::FEWEST_NON_MEMBERS, 120_000)];
    let rates = settings.axis(
        &settings.fpr,
        &[1e-4, 1e-3, 1e-2, 1e-1],
        &[1e-6, 1e-5, 1e-4, 1e-3, 0.003, 1e-2, 0.03, 1e-1],
    );
    for keys in settings.axis(&settings.n, &usual, &usual) {
        for &fpr in &rates {
            for &seed in &settings.seeds {
                for workload in lab.workloads(seed, &[KeyKind::Random]) {
                    let mut race = Race::new(
                        format!("n = {}", format::count(keys)),
                        format!("target {}", format::rate(fpr)),
                        seed,
                        &workload,
                    );
                    contenders.iter().for_each(|each| {
                        race.enter(lab, each, Spec::rate(keys, fpr, seed), Usual::NO_REMOVALS)
                    });
                    plan.race(race)?;
                }
            }
            for workload in lab.workloads(0, &[KeyKind::Random]) {
                for contender in &contenders {
                    let spec = before_growth(contender, Spec::rate(keys, fpr, 0));
                    plan.cell(
                        Cell::on(workload.clone(), lab, PEERS.name, contender, spec, keys).map(
                            |mut cell| {
                                // Thirty filters, some of them slow, share the time that other experiments give to a few.
                                cell.filters = settings
                                    .filters
                                    .unwrap_or(cell.filters.min(preset.pick(6, 20)));
                                cell.budget(
                                    lab,
                                    preset.pick(4_000.0, 20_000.0),
                                    preset.pick(2_000_000, 20_000_000),
                                );
                                cell
                            },
                        ),
                    )?;
                }
            }
        }
    }
    Ok(())
}

fn report(records: &Records) -> Result<Section> {
    let (outcomes, timings) = (
        rates::outcomes(records, PEERS.name)?,
        timing::pooled(&records.rows(PEERS.name)?),
    );
    let method = "Every filter is asked for the same rate and number of keys, with foldhash wherever a library takes a hasher. \
        Scalable filters grow 1,000-fold to hold the keys. Rates are means of independently seeded filters, with 95% intervals. \
        Single calls are the like-for-like comparison, since few libraries have batch calls.";
    let verdicts =
        rates::verdict_section(PEERS.name, &outcomes)?.titled("Beside other filters", method);
    let mut section = Section {
        findings: Vec::new(),
        tables: Vec::new(),
        ..verdicts
    };
    for ((n, workload), cells) in group_by(&outcomes, |each| (each.cell.keys, &each.cell.workload))
    {
        let rows: Vec<&Row> = timings
            .iter()
            .filter(|row| (row.n, &row.keys) == (n, workload))
            .collect();
        let keys = format!("{} {workload} keys", format::count(n));
        let usual = least(cells.iter().filter_map(|each| each.cell.target), |target| {
            (target / 0.01).ln().abs()
        });
        let at_usual: Vec<&Row> = rows
            .iter()
            .copied()
            .filter(|row| row.target_fpr == usual)
            .collect();
        let setting = format!("{keys}, target {}", format::maybe(usual, format::rate));
        section.findings.extend(speed::finding(&at_usual, &setting));
        section.findings.extend(space::findings(&cells));
        section.figures.extend(space::figures(&cells, &keys));
        section
            .figures
            .extend(speed::figures(&cells, &rows, &at_usual, &keys, &setting));
        section.tables.push(table(
            format!("Rate, space and nanoseconds per key at {setting}"),
            &cells,
            &at_usual,
        ));
        if rows.len() > at_usual.len() {
            section.tables.push(table(
                format!("The same at every target, with {keys}"),
                &cells,
                &rows,
            ));
        }
    }
    section.tables.extend(verdicts.tables);
    section.findings.push(over_target(&outcomes));
    Ok(section)
}

/// The rate cell of a timed filter.
fn outcome_of<'a>(cells: &[&'a Outcome], row: &Row) -> Option<&'a Outcome> {
    cells
        .iter()
        .copied()
        .find(|each| (&each.cell.contender, each.cell.target) == (&row.contender, row.target_fpr))
}

fn table(caption: String, cells: &[&Outcome], rows: &[&Row]) -> Table {
    let has_one_target = rows.iter().all(|row| row.target_fpr == rows[0].target_fpr);
    let delivered = |each: &Outcome| match each.drawn(0.0).1.y {
        0.0 => format!("<{}", format::rate(3.0 / each.count.trials as f64)),
        rate => format::rate(rate),
    };
    timing::table(
        caption,
        rows,
        &[
            ("filter", &|row| {
                format::label(&row.contender, [&row.layout])
            }),
            ("target", &|row| {
                format::maybe(row.target_fpr.filter(|_| !has_one_target), format::rate)
            }),
            ("rate", &|row| {
                format::maybe(outcome_of(cells, row), delivered)
            }),
            ("bits per key", &|row| {
                format::maybe(outcome_of(cells, row), |each| {
                    format::number(each.cell.bits_per_key())
                })
            }),
        ],
    )
}

fn over_target(outcomes: &[Outcome]) -> String {
    let excess = |each: &&Outcome| each.rate.value() / each.cell.target.unwrap_or(f64::NAN);
    let over = groups(
        outcomes.iter().filter(|each| each.misses_target()),
        |each| &each.cell.contender,
    );
    let worst = over.into_iter().filter_map(|own| greatest(own, excess));
    match &*format::list(worst.map(|each| {
        format!(
            "{} (up to {} times)",
            each.cell.contender,
            format::number(excess(&each))
        )
    })) {
        "" => "No filter delivers a rate significantly above the one asked for.".to_owned(),
        names => format!("These deliver a rate significantly above the one asked for: {names}."),
    }
}
