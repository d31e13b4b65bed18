//! What the choice of hash does to a filter's rate and speed, and whether structured integers fool
//! the hash that each filter has by default.

use anyhow::Result;
use maybeset::HashKind;

use super::{Builtin, Plan, RATES, TIMINGS};
use crate::constructions;
use crate::contender::{Call, Contender, Operation, Origin, Spec};
use crate::figure::{Bars, Figure, Scale};
use crate::format;
use crate::rates::{self, Cell, Outcome, Verdict};
use crate::records::{Records, greatest, group_by, groups};
use crate::section::{Section, Table};
use crate::timing::{self, Race, Row, TIME_PER_KEY, Usual};
use crate::workload::{KeyKind, Workload};

const STRUCTURED: &str = "structured";
const KINDS: [KeyKind; 3] = [KeyKind::Random, KeyKind::Sequential, KeyKind::SharedPrefix];

pub const HASHES: Builtin = Builtin {
    name: "hashes",
    about: "Rate and speed of several ways to hash, and each filter's own hash on structured integers",
    follows: &[RATES, TIMINGS],
    options: |command| command,
    plan,
    report,
};

fn ways_to_hash() -> Vec<Contender> {
    vec![
        constructions::library("Mix, the default", HashKind::default()).origin(Origin::Ours),
        constructions::library("XXH3", HashKind::Xxh3).origin(Origin::Ours),
        constructions::library("SipHash-1-3", HashKind::Sip13).origin(Origin::Ours),
        constructions::library("FxHash, mixed", HashKind::Fx),
        constructions::raw_fxhash(),
        constructions::seeded_murmurs(),
        constructions::naive_double_hashing(),
        constructions::hash_of_32_bits(),
    ]
}

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, preset) = (plan.lab, plan.lab.settings.preset);
    let many = lab.most_members().min(100_000);
    let cell = |workload: &Workload,
                sweep,
                contender: &Contender,
                spec: Spec,
                false_positives|
     -> Result<Cell> {
        let mut cell = Cell::on(workload.clone(), lab, sweep, contender, spec, spec.capacity)?;
        cell.budget(lab, false_positives, preset.pick(4_000_000, 60_000_000));
        Ok(cell)
    };
    let ways = if lab.settings.wants("classic") {
        ways_to_hash()
    } else {
        Vec::new()
    };
    for workload in lab.workloads(0, &KINDS) {
        for (sweep, spec) in [
            ("small", Spec::shape(512, 9, 40, 0)),
            ("large", Spec::shape(20 * many, 14, many, 0)),
        ] {
            for way in &ways {
                plan.cell(cell(
                    &workload,
                    sweep,
                    way,
                    spec,
                    preset.pick(5_000.0, 20_000.0),
                ))?;
            }
        }
    }
    // Counting, scalable and window filters hash as the filters that they are built on do.
    let has_own_probes =
        |each: &Contender| ["classic", "blocked", "cuckoo", "fuse"].contains(&&*each.name);
    for contender in lab.choose(has_own_probes, |_| None) {
        for workload in lab.workloads(0, &KeyKind::STRUCTURED) {
            let spec = Spec::rate(many.min(30_000), 0.01, 0);
            plan.cell(cell(
                &workload,
                STRUCTURED,
                contender,
                spec,
                preset.pick(20_000.0, 200_000.0),
            ))?;
        }
    }
    for &seed in &lab.settings.seeds {
        for workload in lab.workloads(seed, &KINDS) {
            let keys = timing::most_members(&workload).min(50_000);
            let mut race = Race::new(HASHES.name, &workload, seed, &workload);
            for way in &ways {
                race.enter(
                    lab,
                    way,
                    Spec::shape(10 * keys, 7, keys, seed),
                    Usual {
                        calls: &[Call::Single],
                        ..Usual::NO_REMOVALS
                    },
                );
            }
            plan.race(race)?;
        }
    }
    Ok(())
}

fn ratio(outcome: &Outcome) -> f64 {
    outcome.rate.value() / outcome.cell.model.unwrap_or(f64::NAN)
}

fn report(records: &Records) -> Result<Section> {
    let (outcomes, times) = (
        rates::outcomes(records, HASHES.name)?,
        timing::pooled(&records.rows(HASHES.name)?),
    );
    let (structured, by_hash): (Vec<&Outcome>, Vec<_>) = outcomes
        .iter()
        .partition(|each| each.cell.sweep == STRUCTURED);
    let ratio_bars = |title: String, cells: &[&Outcome], label: fn(&Outcome) -> &String| {
        let bars = cells
            .iter()
            .filter_map(|each| each.ratio_bar(label(each).clone()));
        Bars::new(title, Scale::Log.axis("measured rate / model"), bars).marked_at_one("")
    };
    let of_hashes = groups(by_hash.iter().copied(), |each| {
        (&each.cell.workload, &each.cell.sweep)
    })
    .into_iter()
    .map(|cells| {
        let cell = &cells[0].cell;
        let title = format!(
            "{} keys: n = {}, m = {}",
            cell.workload,
            format::count(cell.keys),
            format::maybe(cell.m, format::count)
        );
        ratio_bars(title, &cells, |each| &each.cell.contender)
    });
    let of_filters = group_by(structured.iter().copied(), |each| {
        format::label(&each.cell.contender, [&each.cell.layout])
    });
    let of_filters = of_filters
        .into_iter()
        .map(|(title, cells)| ratio_bars(title, &cells, |each| &each.cell.workload));
    let of_times = group_by(&times, |row| {
        format!("{}, {} calls", row.work_name(), row.call)
    })
    .into_iter()
    .map(|(title, rows)| {
        Bars::new(
            title,
            Scale::FromZero.axis(TIME_PER_KEY),
            rows.iter().map(|row| row.bar(row.contender.clone())),
        )
    });
    let caption =
        "Rates are from queries, with 95% intervals. The tables have each cell's verdict.";
    let figures = [
        Figure::new(
            "hashes-rate",
            "False-positive rate by hash",
            caption,
            of_hashes,
        ),
        Figure::new(
            "hashes-structured",
            "Each filter's own hash on structured integers",
            caption,
            of_filters,
        ),
        Figure::new(
            "hashes-speed",
            "Time of one call by hash",
            "10 bits per key and k = 7, in cache. Medians, with quartiles.",
            of_times,
        ),
    ];
    let method = "A classic filter with each way of hashing. A small filter shows positions that depend on one another, \
        and a large one shows a hash with too few bits. Only the default, XXH3 and SipHash are held to the model, and the \
        others are here to be compared. Then each filter, as it comes, is held to its model on integers with structure.";
    let mut section =
        rates::verdict_section(HASHES.name, &outcomes)?.titled("Hash functions", method);
    section.findings.splice(
        0..0,
        [
            structured_finding(&structured),
            rate_finding(&by_hash),
            speed_finding(&times),
        ]
        .into_iter()
        .flatten(),
    );
    Ok(Section {
        figures: figures
            .map(|figure| figure.in_columns(2).on_one_scale())
            .into(),
        tables: vec![table("hash", &by_hash), table("filter", &structured)],
        ..section
    })
}

fn structured_finding(cells: &[&Outcome]) -> Option<String> {
    let worst = greatest(
        cells.iter().filter(|each| each.cell.model.is_some()),
        |each| (ratio(each) - 1.0).abs(),
    )?;
    let agree = cells
        .iter()
        .filter(|each| each.verdict() == Verdict::Agrees)
        .count();
    Some(format!(
        "With each filter's own hash, {agree} of {} cells agree with the model; the furthest is at {:.3} times ({}, {} keys).",
        cells.len(),
        ratio(worst),
        worst.cell.contender,
        worst.cell.workload,
    ))
}

fn rate_finding(cells: &[&Outcome]) -> Option<String> {
    let wrong = cells
        .iter()
        .filter(|each| each.verdict() == Verdict::Disagrees);
    let worst = groups(wrong, |each| &each.cell.contender)
        .into_iter()
        .filter_map(|own| greatest(own, |each| ratio(each)));
    let text = format::list(worst.map(|each| {
        format!(
            "{} (up to {} times, on {} keys)",
            each.cell.contender,
            format::number(ratio(each)),
            each.cell.workload
        )
    }));
    (!text.is_empty()).then(|| format!("These ways to hash are off the model: {text}."))
}

fn speed_finding(times: &[Row]) -> Option<String> {
    let first = times
        .iter()
        .find(|row| row.operation == Operation::Lookup)?;
    let mut rows: Vec<&Row> = times
        .iter()
        .filter(|row| row.same_work(first) && row.call == first.call)
        .collect();
    rows.sort_by(|a, b| a.ns.total_cmp(&b.ns));
    let ranking: Vec<String> = rows
        .iter()
        .map(|row| format!("{} {}", row.contender, format::number(row.ns)))
        .collect();
    Some(format!(
        "Nanoseconds per lookup of {} keys: {}.",
        first.keys,
        ranking.join("; ")
    ))
}

fn table(heading: &str, cells: &[&Outcome]) -> Table {
    let lines = groups(cells, |each| &each.cell.contender);
    let mut table = Table::of(
        "Measured rate over the model, and the verdict",
        &lines,
        &[(heading, &|line| line[0].cell.contender.clone())],
    );
    let column = |each: &Outcome| format!("{}, {}", each.cell.sweep, each.cell.workload);
    for (heading, _) in group_by(cells, |each| column(each)) {
        let found = lines
            .iter()
            .map(|line| line.iter().find(|each| column(each) == heading));
        let ratio =
            |each: &Outcome| format::maybe(each.cell.model, |_| format::number(ratio(each)));
        table.push_column(
            &heading,
            found.map(|each| {
                format::maybe(each, |each| format!("{} {}", ratio(each), each.verdict()))
            }),
        );
    }
    table
}
