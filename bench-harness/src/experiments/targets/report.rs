//! The tables, plot and findings of the speed targets.

use super::goals::{self, Comparison, Rival, Verdict};
use super::{Build, MAIN_CALLS};
use crate::contender::Call;
use crate::figure::{Bar, Bars, Figure, Mark, Scale};
use crate::format;
use crate::records::{group_by, least};
use crate::section::{Section, Table};
use crate::timing::{Operation, Row};

pub(super) fn section(rows: &[Row], build: Build) -> Section {
    let all = goals::compare(rows, build.native);
    Section {
        title: "Speed and space targets".to_owned(),
        method: "Each ratio is our throughput over that of the fastest peer of the same kind, in one interleaved run \
            at the same target rate and number of keys. Against our batch a peer may use whichever call is faster. The \
            floor only hashes each key and touches the memory it needs; a batch within 10% of it counts as met."
            .to_owned(),
        findings: findings(&all),
        figures: vec![figure(&all)],
        tables: vec![
            Table { in_summary: !build.sliced, ..overview(&all) },
            Table { in_summary: build.sliced, ..details(&all) },
        ],
        ..Section::default()
    }
}

fn rival_name(rival: Rival) -> &'static str {
    match rival {
        Rival::RustPeers => "Rust peers",
        Rival::Boost => "Boost",
        Rival::OwnLoop => "own loop",
    }
}

fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Met => "met",
        Verdict::AtFloor => "at floor",
        Verdict::Short => "SHORT",
        Verdict::NoTarget => "",
    }
}

fn target_rate(row: &Row) -> String {
    row.target_fpr.map_or(String::new(), format::rate)
}

fn findings(all: &[Comparison<'_>]) -> Vec<String> {
    let tally = |is_counted: &dyn Fn(Call) -> bool, calls: &str| {
        let counted = || all.iter().filter(|each| is_counted(each.ours.call));
        let count = |verdict| counted().filter(|each| each.verdict() == verdict).count();
        let (at_floor, short) = (count(Verdict::AtFloor), count(Verdict::Short));
        let met = count(Verdict::Met) + at_floor;
        (met + short > 0).then(|| format!(
            "{met} of {} speed targets for {calls} are met, {at_floor} of them by coming within 10% of the floor.",
            met + short
        ))
    };
    let tallies = [
        tally(&|call| MAIN_CALLS.contains(&call), "batch and single calls"),
        tally(
            &|call| !MAIN_CALLS.contains(&call),
            "iterators, trait objects, short batches and AVX2",
        ),
    ];
    let lookups = [Rival::RustPeers, Rival::Boost].map(|rival| batch_lookups(all, rival));
    let mut findings: Vec<String> = tallies.into_iter().chain(lookups).flatten().collect();
    let share = |each: &&Comparison<'_>| each.ratio() / each.target.unwrap_or(1.0);
    let shorts = all.iter().filter(|each| each.verdict() == Verdict::Short);
    findings.extend(least(shorts, share).map(|worst| {
        let Row { contender, call, keys, cell, operation, .. } = worst.ours;
        format!(
            "Furthest short is {contender}'s {call} {} of {keys} keys in {cell}, at {} times the speed of {} where {} is the target.",
            operation.name(),
            format::number(worst.ratio()),
            if worst.rival == Rival::OwnLoop { "its own loop" } else { &worst.theirs.contender },
            format::short(worst.target.unwrap_or(1.0)),
        )
    }));
    findings
}

fn batch_lookups(all: &[Comparison<'_>], rival: Rival) -> Option<String> {
    let mut shown = usual_batches(all);
    shown.retain(|each| each.rival == rival && each.ours.operation == Operation::Lookup);
    let setting = setting(shown.first()?.ours);
    let filters = group_by(shown, |each| &each.ours.contender)
        .into_iter()
        .map(|(name, levels)| {
            let ratio = |each: &Comparison<'_>| {
                format!("{} in {}", format::number(each.ratio()), each.ours.cell)
            };
            format!(
                "{name} {}",
                levels.into_iter().map(ratio).collect::<Vec<_>>().join(", ")
            )
        });
    Some(format!(
        "Speed of batch lookups over {} ({setting}): {}.",
        rival_name(rival),
        filters.collect::<Vec<_>>().join("; ")
    ))
}

/// Batch calls on the first kind of key, at one target rate.
fn usual_batches<'a>(all: &'a [Comparison<'a>]) -> Vec<&'a Comparison<'a>> {
    let usual = all.iter().find(|each| each.ours.target_fpr == Some(0.01));
    let usual = usual.or(all.first()).map(|each| setting(each.ours));
    let is_usual =
        |each: &&Comparison<'_>| each.ours.call == Call::Batch && Some(setting(each.ours)) == usual;
    all.iter().filter(is_usual).collect()
}

fn setting(row: &Row) -> String {
    format!("{} keys, target {}", row.keys, target_rate(row))
}

/// The table of targets itself: single and batch calls, a line for each filter and rival.
fn overview(all: &[Comparison<'_>]) -> Table {
    let caption = "Throughput over the fastest peer, as measured/target. * is short, and f is met at the floor.";
    let mut table = Table::new(caption, &["filter", "over", "keys", "in", "rate"]);
    let columns = [Call::Batch, Call::Single]
        .into_iter()
        .flat_map(|call| Operation::ALL.map(|operation| (call, operation)));
    let is_in = |each: &Comparison<'_>, column| (each.ours.call, each.ours.operation) == column;
    let columns: Vec<_> = columns
        .filter(|&column| all.iter().any(|each| is_in(each, column)))
        .collect();
    table.columns.extend(
        columns
            .iter()
            .map(|(call, operation)| format!("{call} {}", operation.name())),
    );
    let judged = all
        .iter()
        .filter(|each| each.target.is_some() && columns.iter().any(|&column| is_in(each, column)));
    let labels = |each: &&Comparison<'_>| {
        let Row {
            contender,
            keys,
            cell,
            ..
        } = each.ours;
        [
            contender.clone(),
            rival_name(each.rival).to_owned(),
            keys.clone(),
            cell.clone(),
            target_rate(each.ours),
        ]
    };
    let mut lines = group_by(judged, labels);
    lines.sort_by_key(|(_, line)| {
        (
            line[0].ours.keys != "random",
            line[0].ours.family,
            &line[0].ours.contender,
            line[0].rival == Rival::Boost,
        )
    });
    for (labels, line) in lines {
        let cell = |&column| {
            let each = line.iter().find(|each| is_in(each, column))?;
            let mark = match each.verdict() {
                Verdict::Short => " *",
                Verdict::AtFloor => " f",
                _ => "",
            };
            Some(format!(
                "{}/{}{mark}",
                format::number(each.ratio()),
                format::short(each.target?)
            ))
        };
        table.rows.push(
            labels
                .into_iter()
                .chain(
                    columns
                        .iter()
                        .map(|column| cell(column).unwrap_or_default()),
                )
                .collect(),
        );
    }
    table
}

fn details(all: &[Comparison<'_>]) -> Table {
    let columns = [
        "filter",
        "in",
        "rate",
        "keys",
        "operation",
        "call",
        "ns",
        "floor",
        "rival",
        "its ns",
        "ratio",
        "target",
        "verdict",
    ];
    let mut table = Table::new("Every comparison, in nanoseconds a key", &columns);
    for each in all {
        let Comparison { ours, theirs, .. } = each;
        table.rows.push(vec![
            ours.contender.clone(),
            ours.cell.clone(),
            target_rate(ours),
            ours.keys.clone(),
            ours.operation.name().to_owned(),
            ours.call.to_string(),
            format::number(ours.ns),
            each.floor.map_or(String::new(), format::number),
            if each.rival == Rival::OwnLoop {
                rival_name(each.rival).to_owned()
            } else {
                theirs.contender.clone()
            },
            format::number(theirs.ns),
            format::number(each.ratio()),
            each.target.map_or(String::new(), format::short),
            verdict_name(each.verdict()).to_owned(),
        ]);
    }
    table
}

fn figure(all: &[Comparison<'_>]) -> Figure {
    let shown = usual_batches(all);
    let setting = shown
        .first()
        .map_or(String::new(), |first| setting(first.ours));
    let bar = |each: &Comparison<'_>| Bar {
        label: format!(
            "{} {} / {}",
            each.ours.contender,
            each.ours.operation.name(),
            each.theirs.contender
        ),
        subject: each.ours.contender.clone(),
        value: each.ratio(),
        interval: Some((
            each.theirs.ns_low / each.ours.ns_high,
            each.theirs.ns_high / each.ours.ns_low,
        )),
    };
    let panels = group_by(shown, |each| &each.ours.cell)
        .into_iter()
        .map(|(level, comparisons)| Bars {
            title: format!("filter in {level}"),
            axis: Scale::FromZero.axis("throughput, as a multiple of the peer's"),
            bars: comparisons.into_iter().map(bar).collect(),
            marks: vec![Mark::new(1.0, "peer")],
        });
    let caption = "Error bars set each side's quartiles against the other's.";
    let figure = Figure::new(
        "targets",
        format!("Batch calls over the fastest peer ({setting})"),
        caption,
        panels,
    );
    figure.in_columns(1).on_one_scale()
}
