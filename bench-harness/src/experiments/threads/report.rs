//! The plot, table and findings of `threads`.

use super::Row;
use super::filters::Way;
use crate::figure::{Bar, Bars, Figure, Scale};
use crate::format;
use crate::records::group_by;
use crate::section::{Section, Table};
use crate::timing::{Operation, over_seeds};

/// The one peer with an atomic filter.
pub(super) const PEER: &str = "fastbloom";

pub(super) fn section(rows: &[Row]) -> Section {
    let rows = over_seeds(
        rows,
        |row| {
            (
                row.threads,
                row.call,
                row.operation,
                row.n,
                row.target_fpr,
                &row.contender,
            )
        },
        |row| [&mut row.ns_low, &mut row.ns, &mut row.ns_high],
    );
    let mut section = Section {
        title: "Threads".to_owned(),
        method: "Threads split a million integer keys, and the time is wall time over all of them: the median of \
            interleaved rounds, with quartiles. Atomic calls share one filter through &self, as fastbloom's \
            AtomicBloomFilter does. A rayon call is one parallel bulk call on a plain filter."
            .to_owned(),
        ..Section::default()
    };
    let columns = [
        "keys",
        "rate",
        "filter",
        "operation",
        "call",
        "threads",
        "ns",
        "against",
        "its ns",
        "ratio",
        "target",
        "verdict",
    ];
    let mut table = Table::new("Wall time a key, against the targets for threads", &columns);
    let (mut panels, mut met, mut judged) = (Vec::new(), 0, 0);
    for ((n, fpr, operation), mut rows) in
        group_by(&rows, |row| (row.n, row.target_fpr, row.operation))
    {
        rows.sort_by_key(|row| (&row.contender, row.call as u8, row.threads));
        for (row, (against, other, target)) in rows
            .iter()
            .filter_map(|row| Some((row, yardstick(row, &rows)?)))
        {
            let ratio = other.ns / row.ns;
            let is_met = target.map(|target| ratio >= target);
            judged += usize::from(is_met.is_some());
            met += usize::from(is_met == Some(true));
            table.rows.push(vec![
                format::count(n),
                format::rate(fpr),
                row.contender.clone(),
                operation.name().to_owned(),
                way_name(row.call).to_owned(),
                row.threads.to_string(),
                format::number(row.ns),
                against.to_owned(),
                format::number(other.ns),
                format::number(ratio),
                target.map_or(String::new(), format::short),
                is_met
                    .map_or("", |is_met| if is_met { "met" } else { "SHORT" })
                    .to_owned(),
            ]);
        }
        panels.push(Bars {
            title: format!(
                "{}, {} keys at {}",
                operation.name(),
                format::count(n),
                format::rate(fpr)
            ),
            axis: Scale::FromZero.axis("throughput (million keys a second)"),
            bars: rows.iter().map(|row| bar(row)).collect(),
            marks: Vec::new(),
        });
    }
    section.findings.extend(
        headline(&rows)
            .map(|text| format!("{text} {met} of {judged} targets for threads are met.")),
    );
    let caption = "Each bar's label ends with its number of threads.";
    let figure = Figure::new(
        "threads",
        "Throughput on one thread and on several",
        caption,
        panels,
    );
    section.figures.push(figure.in_columns(2));
    section.tables.push(table);
    section
}

/// What one of our timings is compared with, and the ratio that it should reach.
fn yardstick<'a>(row: &Row, alike: &[&'a Row]) -> Option<(&'static str, &'a Row, Option<f64>)> {
    let find = |name: &str, call, threads| {
        alike
            .iter()
            .copied()
            .find(|row| (&*row.contender, row.call, row.threads) == (name, call, threads))
    };
    match row.call {
        _ if row.contender == PEER => None,
        Way::Plain => None,
        Way::Rayon => Some((
            "plain batch",
            find(&row.contender, Way::Plain, 1)?,
            (row.threads == 2).then_some(1.7),
        )),
        Way::Batch => Some((
            PEER,
            find(PEER, Way::Single, row.threads)?,
            (row.operation == Operation::Insert).then_some(2.0),
        )),
        Way::Single => Some((PEER, find(PEER, Way::Single, row.threads)?, Some(1.0))),
    }
}

fn way_name(way: Way) -> &'static str {
    match way {
        Way::Single => "atomic single",
        Way::Batch => "atomic batch",
        Way::Rayon => "rayon",
        Way::Plain => "plain batch",
    }
}

fn bar(row: &Row) -> Bar {
    Bar {
        label: format!("{}, {}, {}", row.contender, way_name(row.call), row.threads),
        subject: row.contender.clone(),
        value: 1e3 / row.ns,
        interval: Some((1e3 / row.ns_high, 1e3 / row.ns_low)),
    }
}

fn headline(rows: &[Row]) -> Option<String> {
    let inserts = || rows.iter().filter(|row| row.operation == Operation::Insert);
    let peer = inserts()
        .filter(|row| row.contender == PEER)
        .max_by_key(|row| (row.n, row.threads))?;
    let alike = |row: &&Row| {
        (row.n, row.target_fpr, row.threads, row.call)
            == (peer.n, peer.target_fpr, peer.threads, Way::Batch)
    };
    let ours = inserts().filter(alike).map(|row| {
        format!(
            ", {}'s batches {} ns",
            row.contender,
            format::number(row.ns)
        )
    });
    Some(format!(
        "Sharing a filter of {} keys among {} threads, {PEER}'s inserts take {} ns a key{}.",
        format::count(peer.n),
        peer.threads,
        format::number(peer.ns),
        ours.collect::<String>(),
    ))
}
