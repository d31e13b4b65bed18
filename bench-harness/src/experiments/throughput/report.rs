//! The plots and findings of `throughput`.

use anyhow::Result;

use super::{CACHES, THROUGHPUT, TWIN};
use crate::contender::{Operation, Origin};
use crate::figure::{Bars, Figure, Mark, Scale};
use crate::format;
use crate::machine::Caches;
use crate::records::{Records, group_by, groups};
use crate::section::Section;
use crate::timing::{self, Row, Spread, TIME_PER_KEY, charts};

pub(super) fn section(records: &Records) -> Result<Section> {
    let (rows, caches) = (
        timing::pooled(&records.rows(THROUGHPUT.name)?),
        records.rows::<Caches>(CACHES)?,
    );
    let method = "Filters take turns in several rounds. Each point is the median round, and its bar spans the quartiles. \
        Hashing is included, keys are in cache and never replayed, and half of all lookups are for members unless stated. \
        Inserts run from empty to full. A scalable filter grows 1,000-fold.";
    let mut section = Section::new("Throughput", method);
    let (twins, rows): (Vec<&Row>, Vec<&Row>) =
        rows.iter().partition(|row| row.contender.ends_with(TWIN));
    let point = |row: &Row| row.cell.parse().unwrap_or(f64::NAN);
    for (sweep, rows) in group_by(rows.iter().copied(), |row| &row.sweep) {
        let (axis, setting) = sweep.split_once(": ").unwrap_or((sweep, ""));
        let figure = match axis {
            "k" => {
                let caption = "A filter that takes no k holds the same keys at a target rate of 2^-k. Here blocked sets k free \
                    bits in a line; its lane layouts, which sizing by rate picks, and sbbf-rs-safe each have one k.";
                let charts = charts(&rows, &Scale::Linear.axis("hash functions, k"), point);
                Figure::new(
                    "throughput-across-k",
                    format!("Time per key across k ({setting})"),
                    caption,
                    charts,
                )
            }
            "m" => {
                section.findings.extend(size_findings(&rows));
                let mut charts = charts(&rows, &Scale::Bytes.axis("size of the filter"), |row| {
                    row.bytes as f64
                });
                let levels = caches
                    .iter()
                    .filter(|c| c.detected)
                    .flat_map(|c| [("L1", c.l1), ("L2", c.l2), ("L3", c.l3)]);
                let marks: Vec<_> = levels
                    .map(|(label, bytes)| Mark::new(bytes as f64, label))
                    .collect();
                charts
                    .iter_mut()
                    .for_each(|chart| chart.x_marks.clone_from(&marks));
                let caption = "The floor hashes each key and touches one byte of one cache line. In a dependent chain each \
                    lookup waits for the answer before it, which shows latency.";
                Figure::new(
                    "throughput-across-m",
                    format!("Time per key from L1 to main memory ({setting})"),
                    caption,
                    charts,
                )
            }
            "hits" => {
                let on_axis = |row: &&Row| Row {
                    cell: format::maybe(row.hit_ratio, |ratio| (100.0 * ratio).to_string()),
                    hit_ratio: None,
                    ..(*row).clone()
                };
                let rows: Vec<Row> = rows.iter().map(on_axis).collect();
                let charts = charts(
                    &Vec::from_iter(&rows),
                    &Scale::Linear.axis("lookups for members (%)"),
                    point,
                );
                let caption = "Filters fit L2. A filter that stops at the first clear bit does less work for a non-member, and \
                    pays for a branch misprediction.";
                Figure::new(
                    "throughput-across-hits",
                    format!("Time per lookup across hit ratios ({setting})"),
                    caption,
                    charts,
                )
            }
            _ => {
                let plain: Vec<Row> = rows
                    .iter()
                    .map(|&row| Row {
                        keys: "random".to_owned(),
                        cell: row.keys.clone(),
                        ..row.clone()
                    })
                    .collect();
                section.tables.push(timing::table(
                    format!("Nanoseconds per key in L2 ({setting})"),
                    &Vec::from_iter(&plain),
                    &[
                        ("filter", &|row| {
                            format::label(&row.contender, [&row.layout])
                        }),
                        ("keys", &|row| row.cell.clone()),
                    ],
                ));
                let lookups = group_by(
                    rows.iter().filter(|row| row.operation == Operation::Lookup),
                    |row| row.work_name(),
                );
                let panels = lookups.into_iter().map(|(work, rows)| {
                    Bars::new(
                        work,
                        Scale::Log.axis(TIME_PER_KEY),
                        rows.iter().map(|row| row.bar(row.label())),
                    )
                });
                let caption = "Filters fit L2. Random keys are 64-bit integers, names have 4 to 20 bytes and URLs 30 to 120.";
                Figure::new(
                    "throughput-by-key",
                    format!("Time per lookup by kind of key and call ({setting})"),
                    caption,
                    panels,
                )
            }
        };
        section.figures.push(figure.on_one_scale());
    }
    section.findings.extend(noise_finding(&twins, &rows));
    Ok(section)
}

/// The fastest call in the largest and in the smallest filters, and the fastest of another library.
fn size_findings(rows: &[&Row]) -> Vec<String> {
    let work = rows[0].work_name();
    let alike = rows
        .iter()
        .copied()
        .filter(|row| row.work_name() == work && row.origin != Origin::Floor);
    let sizes = groups(alike, |row| &row.cell);
    let describe = |row: &Row| {
        format!(
            "{} ({}, {} call, {} ns)",
            row.contender,
            format::bytes(row.bytes as f64),
            row.call,
            format::number(row.ns)
        )
    };
    let finding = |rows: &Vec<&Row>| {
        let best = Row::fastest(rows.iter().copied())?;
        let others = rows
            .iter()
            .copied()
            .filter(|row| (row.origin == Origin::Ours) != (best.origin == Origin::Ours));
        let rival = format::maybe(Row::fastest(others), |rival| {
            format!(", ahead of {}", describe(rival))
        });
        Some(format!("The fastest {work} is {}{rival}.", describe(best)))
    };
    [sizes.last(), sizes.first().filter(|_| sizes.len() > 1)]
        .into_iter()
        .flatten()
        .filter_map(finding)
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
        "The noise floor: two copies of {name} in {count} cells differ by {typical:.1}% at the median and {worst:.0}% at most."
    ))
}
