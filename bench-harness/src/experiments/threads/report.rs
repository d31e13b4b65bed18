//! The plot, table and findings of `threads`.

use anyhow::Result;

use super::{SHARED, THREADS};
use crate::contender::{Call, Operation};
use crate::figure::{Bar, Bars, Figure, Point, Scale};
use crate::format;
use crate::records::{Records, group_by};
use crate::section::{Section, Table};
use crate::timing::{self, Row};

/// The one peer with an atomic filter.
pub(super) const PEER: &str = "fastbloom";

pub(super) fn section(records: &Records) -> Result<Section> {
    let rows = timing::pooled(&records.rows(THREADS.name)?);
    let method = "Threads split up to a million keys, and the time is wall time over all of them: the median of interleaved \
        rounds, with quartiles. Shared calls go to one filter through &self, as those of fastbloom's AtomicBloomFilter do. \
        A rayon call is one parallel bulk call on a plain filter.";
    let mut section = Section::new("Threads", method);
    let setting = |row: &Row| {
        format!(
            "{}, {} keys at {}",
            row.work_name(),
            format::count(row.n),
            format::maybe(row.target_fpr, format::rate)
        )
    };
    let way = |row: &Row| format!("{} {}", row.sweep, row.call);
    let bar = |row: &&Row| {
        let speed = Point::new(0.0, 1e3 / row.ns).within(1e3 / row.ns_high, 1e3 / row.ns_low);
        Bar::new(
            format!("{}, {}, {}", row.contender, way(row), row.threads),
            &row.contender,
            speed,
        )
    };
    let panels = group_by(&rows, |row| setting(row)).into_iter();
    let panels = panels.map(|(title, rows)| {
        Bars::new(
            title,
            Scale::FromZero.axis("million keys per second"),
            rows.iter().map(bar),
        )
    });
    let caption = "Each bar's label ends with its number of threads.";
    section.figures.push(
        Figure::new(
            "threads",
            "Throughput on one thread and on several",
            caption,
            panels,
        )
        .in_columns(2),
    );

    // A shared filter is set against the peer on as many threads, and a parallel call against the plain batch.
    let yardstick = |row: &Row| {
        rows.iter()
            .filter(|other| setting(other) == setting(row) && other.sweep == row.sweep)
            .find(|other| match row.call {
                Call::Rayon => other.contender == row.contender && other.call == Call::Batch,
                _ => {
                    other.contender == PEER && row.contender != PEER && other.threads == row.threads
                }
            })
    };
    let pairs: Vec<(&Row, &Row)> = rows
        .iter()
        .filter_map(|row| Some((row, yardstick(row)?)))
        .collect();
    let verdict = |(row, other): &(&Row, &Row)| {
        target(row).map(|target| {
            if other.ns / row.ns >= target {
                "met"
            } else {
                "SHORT"
            }
        })
    };
    section.tables.push(Table::of(
        "Wall time per key, against the targets for threads",
        &pairs,
        &[
            ("work", &|(row, _)| setting(row)),
            ("filter", &|(row, _)| {
                format::label(&row.contender, [&row.layout])
            }),
            ("call", &|(row, _)| way(row)),
            ("threads", &|(row, _)| row.threads.to_string()),
            ("ns", &|(row, _)| format::number(row.ns)),
            ("against", &|(_, other)| {
                format!("{}, {}", other.contender, way(other))
            }),
            ("its ns", &|(_, other)| format::number(other.ns)),
            ("ratio", &|(row, other)| format::number(other.ns / row.ns)),
            ("target", &|(row, _)| {
                format::maybe(target(row), format::short)
            }),
            ("verdict", &|pair| {
                verdict(pair).unwrap_or_default().to_owned()
            }),
        ],
    ));
    let inserts = pairs
        .iter()
        .filter(|(row, _)| row.sweep == SHARED && row.operation == Operation::Insert);
    let widest = inserts.min_by(|(a, _), (b, _)| {
        (b.n, b.threads)
            .cmp(&(a.n, a.threads))
            .then(a.ns.total_cmp(&b.ns))
    });
    section.findings.extend(widest.map(|(row, peer)| format!(
        "On {} threads, the fastest shared insert is {}'s {} call at {} ns per key, and {PEER} takes {} ns.",
        row.threads, row.contender, row.call, format::number(row.ns), format::number(peer.ns),
    )));
    let verdicts: Vec<&str> = pairs.iter().filter_map(verdict).collect();
    let met = verdicts.iter().filter(|&&verdict| verdict == "met").count();
    section.findings.extend(
        (!verdicts.is_empty())
            .then(|| format!("{met} of {} targets for threads are met.", verdicts.len())),
    );
    Ok(section)
}

/// The least throughput wanted of a timing, as a multiple of its yardstick's.
fn target(row: &Row) -> Option<f64> {
    match (&*row.contender, row.call, row.operation) {
        ("blocked" | "classic", Call::Rayon, _) => (row.threads == 2).then_some(1.7),
        ("blocked", Call::Batch, Operation::Insert) => Some(5.0),
        ("blocked", Call::Single, Operation::Insert)
        | ("classic", Call::Batch, Operation::Insert) => Some(2.0),
        ("blocked" | "classic", Call::Single, _) => Some(1.0),
        _ => None,
    }
}
