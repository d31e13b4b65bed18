//! The tables, plot and findings of the speed targets.

use anyhow::Result;

use super::goals::{self, Comparison, Verdict};
use super::{BUILD, Build, MAIN_CALLS, TARGETS, space, whole_filter};
use crate::contender::{Call, Operation};
use crate::figure::{Bar, Bars, Figure, Point, Scale};
use crate::format;
use crate::records::{Records, group_by, groups, least};
use crate::section::{Section, Table};
use crate::timing::{self, Row};

pub(super) fn section(records: &Records) -> Result<Section> {
    let build: Build = records.rows(BUILD)?.pop().unwrap_or_default();
    let rows = timing::pooled(&records.rows(TARGETS.name)?);
    let all = goals::compare(&rows, build.native);
    let method = "Each ratio is our throughput over that of the fastest rival that the target names, in one interleaved run at \
        the same target rate and number of keys. Against our batch a rival may use whichever call is faster. The floor only \
        hashes each key and touches the memory it needs; a batch within 20% of it counts as met.";
    let (space_tally, space_table) = space::report(records)?;
    let tally = |is_main: bool, calls: &str| {
        let counted = || {
            all.iter().filter(|each| {
                each.target.is_some() && MAIN_CALLS.contains(&each.ours.call) == is_main
            })
        };
        let count = |verdict| counted().filter(|each| each.verdict() == verdict).count();
        let (total, at_floor) = (counted().count(), count(Verdict::AtFloor));
        (total > 0).then(|| {
            format!(
                "{} of {total} speed targets for {calls} are met, {at_floor} of them at the floor.",
                count(Verdict::Met) + at_floor
            )
        })
    };
    let shorts = all.iter().filter(|each| each.verdict() == Verdict::Short);
    let worst = least(shorts, |each| each.ratio() / each.target.unwrap_or(1.0)).map(|worst| format!(
        "Furthest short is {}'s {} {} in {}, at {} times the speed of {} where {} is the target.",
        worst.ours.contender, worst.ours.call, worst.ours.work_name(), worst.ours.cell,
        format::number(worst.ratio()), rival(worst), format::maybe(worst.target, format::short),
    ));
    let headline =
        tally(true, "batch and single calls").map(|text| format!("{text} {space_tally}"));
    Ok(Section {
        findings: [
            headline,
            tally(false, "iterators, trait objects, short batches and AVX2"),
            worst,
        ]
        .into_iter()
        .flatten()
        .collect(),
        figures: vec![figure(&all)],
        tables: vec![
            Table {
                in_summary: !build.sliced,
                ..overview(&all)
            },
            Table {
                in_summary: build.sliced,
                ..details(&all)
            },
            Table {
                in_summary: build.sliced,
                ..whole_filter::table(records)?
            },
            space_table,
        ],
        ..Section::new("Speed and space targets", method)
    })
}

fn rival(each: &Comparison<'_>) -> String {
    let is_own = each.theirs.contender == each.ours.contender;
    (if is_own {
        each.rivals
    } else {
        &each.theirs.contender
    })
    .to_owned()
}

fn target_rate(row: &Row) -> String {
    format::maybe(row.target_fpr, format::rate)
}

/// The table of targets itself: single and batch calls, a line for each filter and set of rivals.
fn overview(all: &[Comparison<'_>]) -> Table {
    let judged = all
        .iter()
        .filter(|each| each.target.is_some() && MAIN_CALLS.contains(&each.ours.call));
    let lines = groups(judged, |each| {
        (
            &each.ours.sweep,
            &each.ours.contender,
            each.rivals,
            &each.ours.keys,
            &each.ours.cell,
        )
    });
    let caption = "Throughput over the fastest rival, as measured/target. * is short, and f is met at the floor.";
    let mut table = Table::of(
        caption,
        &lines,
        &[
            ("filter", &|line| line[0].ours.contender.clone()),
            ("over", &|line| line[0].rivals.to_owned()),
            ("keys", &|line| line[0].ours.keys.clone()),
            ("in", &|line| line[0].ours.cell.clone()),
            ("rate", &|line| target_rate(line[0].ours)),
        ],
    );
    let cell = |each: &&Comparison<'_>| {
        let mark = match each.verdict() {
            Verdict::Short => " *",
            Verdict::AtFloor => " f",
            _ => "",
        };
        format!(
            "{}/{}{mark}",
            format::number(each.ratio()),
            format::maybe(each.target, format::short)
        )
    };
    for call in [Call::Batch, Call::Single] {
        for operation in Operation::ALL {
            let found = lines.iter().map(|line| {
                line.iter()
                    .find(|each| (each.ours.call, each.ours.operation) == (call, operation))
            });
            table.push_column(
                &format!("{call} {}", operation.name()),
                found.map(|each| format::maybe(each, cell)),
            );
        }
    }
    table
}

fn details(all: &[Comparison<'_>]) -> Table {
    Table::of(
        "Every comparison, in nanoseconds per key",
        all,
        &[
            ("filter", &|each| each.ours.contender.clone()),
            ("in", &|each| each.ours.cell.clone()),
            ("rate", &|each| target_rate(each.ours)),
            ("work", &|each| each.ours.work_name()),
            ("call", &|each| each.ours.call.to_string()),
            ("rival", &rival),
            ("ns", &|each| format::number(each.ours.ns)),
            ("its ns", &|each| format::number(each.theirs.ns)),
            ("floor", &|each| format::maybe(each.floor, format::number)),
            ("ratio", &|each| format::number(each.ratio())),
            ("target", &|each| format::maybe(each.target, format::short)),
            ("verdict", &|each| {
                ["met", "at floor", "SHORT", ""][each.verdict() as usize].to_owned()
            }),
        ],
    )
}

fn figure(all: &[Comparison<'_>]) -> Figure {
    let bar = |each: &Comparison<'_>| {
        let Comparison { ours, theirs, .. } = each;
        let label = format!(
            "{} {} {} / {}",
            ours.contender,
            target_rate(ours),
            ours.operation.name(),
            theirs.contender
        );
        let ratio = Point::new(0.0, each.ratio())
            .within(theirs.ns_low / ours.ns_high, theirs.ns_high / ours.ns_low);
        Bar::new(label, goals::split_k(&ours.contender).0, ratio)
    };
    let shown = all.iter().filter(|each| {
        each.target.is_some() && each.ours.call == Call::Batch && each.ours.keys == all[0].ours.keys
    });
    let panels = group_by(shown, |each| &each.ours.cell)
        .into_iter()
        .map(|(level, own)| {
            let axis = Scale::Log.axis("throughput / the rival's");
            Bars::new(format!("filter in {level}"), axis, own.into_iter().map(bar))
                .marked_at_one("rival")
        });
    let caption = "Error bars set each side's quartiles against the other's.";
    Figure::new(
        "targets",
        "Batch calls over the fastest rival",
        caption,
        panels,
    )
    .in_columns(1)
    .on_one_scale()
}
