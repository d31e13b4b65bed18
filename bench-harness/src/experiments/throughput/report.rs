//! The plots and findings of `throughput`.

use super::TWIN;
use crate::contender::{Call, Origin};
use crate::figure::{Axis, Bars, Chart, Figure, Mark, Scale, Series, Stroke};
use crate::format;
use crate::machine::Caches;
use crate::records::group_by;
use crate::section::{Section, Table};
use crate::timing::{Operation, Row, Spread, TIME_A_KEY};

/// The panels of a figure. Removal, which few filters have, shows both of its calls in one.
const PANELS: [(&str, Operation, Call); 6] = [
    ("lookup, batch", Operation::Lookup, Call::Batch),
    ("insert, batch", Operation::Insert, Call::Batch),
    ("remove", Operation::Remove, Call::Batch),
    (
        "lookup, loop of single calls",
        Operation::Lookup,
        Call::Single,
    ),
    (
        "insert, loop of single calls",
        Operation::Insert,
        Call::Single,
    ),
    ("lookup, dependent chain", Operation::Lookup, Call::Chain),
];

pub(super) fn section(rows: &[Row], caches: &[Caches]) -> Section {
    let mut section = Section {
        title: "Throughput".to_owned(),
        method: "Filters take turns in several rounds. Each point is the median round, and its bar spans the \
            quartiles. Hashing is included, keys are in cache and never replayed, and half of all lookups are for \
            members unless stated. Inserts run from empty to full. The scalable filter grows 1,000-fold."
            .to_owned(),
        ..Section::default()
    };
    let (twins, rows): (Vec<&Row>, Vec<&Row>) =
        rows.iter().partition(|row| row.contender.ends_with(TWIN));
    for (sweep, rows) in group_by(rows.iter().copied(), |row| &row.sweep) {
        let (axis, setting) = sweep.split_once(": ").unwrap_or((sweep, ""));
        let mut figure = match axis {
            "k" => across_k(&rows, setting),
            "m" => {
                section.findings.extend(size_findings(&rows));
                across_m(&rows, setting, caches)
            }
            "hits" => across_hits(&rows, setting),
            _ => {
                section.tables.push(keys_table(&rows, setting));
                across_keys(&rows, setting)
            }
        };
        let earlier = section
            .figures
            .iter()
            .filter(|other| other.name.starts_with(&figure.name))
            .count();
        if earlier > 0 {
            figure.name = format!("{}-{}", figure.name, earlier + 1);
        }
        section.figures.push(figure.on_one_scale());
    }
    section.findings.extend(noise_finding(&twins, &rows));
    section
}

fn charts(rows: &[&Row], axis: &Axis, x: fn(&Row) -> f64) -> Vec<Chart> {
    let chart = |(title, operation, call): (&str, Operation, Call)| {
        let mut series = Vec::new();
        let rows = rows.iter().filter(|row| row.operation == operation);
        for (name, rows) in group_by(rows, |row| &row.contender) {
            let line = |call| {
                Series::new(
                    name,
                    rows.iter()
                        .filter(|row| row.call == call)
                        .map(|row| row.point(x(row))),
                )
            };
            let main = line(call);
            if call == Call::Batch && (main.points.is_empty() || operation == Operation::Remove) {
                series.push(
                    line(Call::Single)
                        .drawn(Stroke::JoinedDashed, "single calls, in a panel of batches"),
                );
            }
            series.push(if rows[0].origin == Origin::Floor {
                main.drawn(Stroke::Dotted, "")
            } else {
                main
            });
        }
        series.retain(|series| !series.points.is_empty());
        Chart::new(title, axis.clone(), Scale::Log.axis(TIME_A_KEY), series)
    };
    PANELS
        .map(chart)
        .into_iter()
        .filter(|chart| !chart.series.is_empty())
        .collect()
}

fn across_k(rows: &[&Row], setting: &str) -> Figure {
    let charts = charts(rows, &Scale::Linear.axis("hash functions, k"), |row| {
        row.cell.parse().unwrap_or(f64::NAN)
    });
    let caption = "A filter that takes no k, such as the scalable one, holds the same keys at a target rate of 2^-k. \
        Here blocked sets k free bits in a line; its lane layouts, which sizing by rate picks, and sbbf-rs-safe \
        each have one k.";
    Figure::new(
        "throughput-across-k",
        format!("Time a key across k ({setting})"),
        caption,
        charts,
    )
}

fn across_m(rows: &[&Row], setting: &str, caches: &[Caches]) -> Figure {
    let mut charts = charts(rows, &Scale::Bytes.axis("size of the filter"), |row| {
        row.bytes as f64
    });
    let levels = caches
        .iter()
        .filter(|caches| caches.detected)
        .flat_map(|c| [("L1", c.l1), ("L2", c.l2), ("L3", c.l3)]);
    let marks: Vec<_> = levels
        .map(|(label, bytes)| Mark::new(bytes as f64, label))
        .collect();
    for chart in &mut charts {
        chart.x_marks.clone_from(&marks);
    }
    let caption = "The floor hashes each key and touches one byte of one cache line. In a dependent chain each lookup \
        waits for the answer before it, which shows latency.";
    Figure::new(
        "throughput-across-m",
        format!("Time a key from L1 to main memory ({setting})"),
        caption,
        charts,
    )
}

fn across_hits(rows: &[&Row], setting: &str) -> Figure {
    let axis = Scale::Linear.axis("lookups for members (%)");
    let charts = charts(rows, &axis, |row| row.hit_ratio.unwrap_or(f64::NAN) * 100.0);
    let caption = "Filters fit L2. A filter that stops at the first clear bit does less work for a non-member, and \
        pays for a mispredicted branch.";
    Figure::new(
        "throughput-across-hits",
        format!("Time a lookup across hit ratios ({setting})"),
        caption,
        charts,
    )
}

fn across_keys(rows: &[&Row], setting: &str) -> Figure {
    let lookups = rows.iter().filter(|row| row.operation == Operation::Lookup);
    let panels = group_by(lookups, |row| &row.keys)
        .into_iter()
        .map(|(keys, rows)| Bars {
            title: keys.clone(),
            axis: Scale::Log.axis(TIME_A_KEY),
            bars: rows
                .iter()
                .map(|row| row.bar(format!("{}, {}", row.contender, row.call)))
                .collect(),
            marks: Vec::new(),
        });
    let caption = "Filters fit L2. Random keys are 64-bit integers, names have 4 to 20 bytes and URLs 30 to 120.";
    Figure::new(
        "throughput-by-key",
        format!("Time a lookup by kind of key and call ({setting})"),
        caption,
        panels,
    )
}

fn keys_table(rows: &[&Row], setting: &str) -> Table {
    let columns = [
        (Operation::Lookup, Call::Chain),
        (Operation::Lookup, Call::Single),
        (Operation::Lookup, Call::Batch),
        (Operation::Insert, Call::Single),
        (Operation::Insert, Call::Batch),
        (Operation::Remove, Call::Single),
        (Operation::Remove, Call::Batch),
    ];
    let mut table = Table::new(
        format!("Nanoseconds a key in L2 ({setting})"),
        &["filter", "keys"],
    );
    table
        .columns
        .extend(columns.map(|(operation, call)| format!("{} {call}", operation.name())));
    for ((name, keys), rows) in group_by(rows, |row| (&row.contender, &row.keys)) {
        let time = |column| {
            rows.iter()
                .find(|row| (row.operation, row.call) == column)
                .map_or(String::new(), |row| format::number(row.ns))
        };
        table.rows.push(
            [name.clone(), keys.clone()]
                .into_iter()
                .chain(columns.map(time))
                .collect(),
        );
    }
    table
}

/// The fastest lookup in the largest and in the smallest filters, and its nearest rival.
fn size_findings(rows: &[&Row]) -> Vec<String> {
    let lookups = rows
        .iter()
        .copied()
        .filter(|row| row.operation == Operation::Lookup && row.origin != Origin::Floor);
    let sizes = group_by(lookups, |row| &row.cell);
    let finding = |rows: &[&Row]| {
        let best = Row::fastest(rows.iter().copied())?;
        let others = rows
            .iter()
            .copied()
            .filter(|row| (row.origin == Origin::Ours) != (best.origin == Origin::Ours));
        let rival = Row::fastest(others).map_or(String::new(), |rival| {
            let (ns, ratio) = (format::number(rival.ns), format::number(rival.ns / best.ns));
            format!(", {ratio} times the speed of {} ({ns} ns)", rival.contender)
        });
        let (size, ns) = (format::bytes(best.bytes as f64), format::number(best.ns));
        Some(format!(
            "At {size}, the fastest lookup is {}'s {} call at {ns} ns a key{rival}.",
            best.contender, best.call
        ))
    };
    let ends = [sizes.last(), sizes.first().filter(|_| sizes.len() > 1)];
    ends.into_iter()
        .flatten()
        .filter_map(|(_, rows)| finding(rows))
        .collect()
}

fn noise_finding(twins: &[&Row], rows: &[&Row]) -> Option<String> {
    let name = twins.first()?.contender.strip_suffix(TWIN)?;
    let gap = |twin: &&Row| {
        let first = rows
            .iter()
            .find(|row| row.contender == name && row.call == twin.call && row.same_work(twin))?;
        Some(100.0 * (twin.ns.max(first.ns) / twin.ns.min(first.ns) - 1.0))
    };
    let gaps: Vec<f64> = twins.iter().filter_map(gap).collect();
    let (worst, count) = (gaps.iter().copied().reduce(f64::max)?, gaps.len());
    let typical = Spread::of(gaps).median;
    Some(format!(
        "The noise floor: two copies of {name}, timed as rivals in {count} cells, differ by {typical:.1}% at the \
        median and {worst:.0}% at most."
    ))
}
