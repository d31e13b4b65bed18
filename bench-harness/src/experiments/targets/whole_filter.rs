//! Calls on a whole filter: making a small one, and those that should run at memory bandwidth.

use std::hint::black_box;

use anyhow::Result;
use maybeset::variant::{Fixed, Lines, MergeGeometry};
use maybeset::{BlockedFilter, ClassicFilter, CountingFilter, Lookup, Union};
use serde::{Deserialize, Serialize};

use crate::contender::{Contender, Spec};
use crate::experiment::{Lab, PlannedCell};
use crate::format;
use crate::records::{Recorder, Records};
use crate::section::{Section, Table};
use crate::timing::{Effort, Level, Spread, interleave, nanoseconds};
use crate::workload::split_mix;

const TABLE: &str = "targets-whole-filter";

/// The capacities of the small filters. They vary, so that no sizing can be remembered.
const SMALL: std::ops::Range<u64> = 900..1100;

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    contender: String,
    operation: String,
    bytes: u64,
    ns: f64,
    ns_low: f64,
    ns_high: f64,
    reference: String,
    reference_ns: f64,
}

impl Row {
    fn new(
        contender: &str,
        operation: &str,
        bytes: u64,
        ours: Spread,
        reference: (&str, Spread),
    ) -> Self {
        Self {
            contender: contender.to_owned(),
            operation: operation.to_owned(),
            bytes,
            ns: ours.median,
            ns_low: ours.low,
            ns_high: ours.high,
            reference: reference.0.to_owned(),
            reference_ns: reference.1.median,
        }
    }
}

pub(super) fn plan(lab: &Lab) -> PlannedCell {
    PlannedCell {
        name: "calls on a whole filter".to_owned(),
        bytes: 3 * Level::Memory.bytes(lab),
    }
}

pub(super) fn measure(lab: &Lab, recorder: &mut Recorder) -> Result<()> {
    let rounds = Effort::from(lab.settings.preset).rounds;
    let mut rows = making(lab, rounds)?;
    // A key takes about ten bits at 1%, or ten counters of four.
    let keys = Level::Memory.bytes(lab) * 8 / 10;
    if lab.settings.wants("blocked") {
        rows.extend(streaming(
            "blocked",
            BlockedFilter::new(keys, 0.01)?,
            rounds,
        )?);
    }
    if lab.settings.wants("classic") {
        rows.extend(streaming(
            "classic",
            ClassicFilter::new(keys, 0.01)?,
            rounds,
        )?);
    }
    if lab.settings.wants("counting") {
        rows.extend(streaming(
            "counting",
            CountingFilter::new(keys / 4, 0.01)?,
            rounds,
        )?);
    }
    rows.iter().try_for_each(|row| recorder.row(TABLE, row))
}

fn making(lab: &Lab, rounds: u32) -> Result<Vec<Row>> {
    let peer = lab.contender("fastbloom")?;
    let makers: Vec<&Contender> = [peer].into_iter().chain(super::ours(lab)).collect();
    let make = |index: usize, keys| makers[index].build(&Spec::rate(keys, 0.01, keys));
    let spreads = interleave(rounds, makers.len(), |index| {
        let mut outcome = Ok(());
        let time = nanoseconds(|| {
            outcome = SMALL
                .into_iter()
                .try_for_each(|keys| make(index, keys).map(|filter| drop(black_box(filter))))
        });
        outcome.map(|()| time / SMALL.count() as f64)
    })?;
    let row = |index: usize| {
        let bytes = make(index, 1000)?.size_in_bytes() as u64;
        Ok(Row::new(
            &makers[index].name,
            "new",
            bytes,
            spreads[index],
            (&peer.name, spreads[0]),
        ))
    };
    (1..makers.len()).map(row).collect()
}

fn streaming<G: MergeGeometry>(name: &str, empty: Fixed<G>, rounds: u32) -> Result<[Row; 3]> {
    // Random bits are as full as a filter at capacity, and far quicker to come by.
    let (shape, mut plain) = (*empty.shape(), Lines::zeroed(empty.size_in_bytes())?);
    let cells = &mut plain.as_mut()[..(shape.cells() * G::CELL_BITS / 8) as usize];
    for (index, word) in (0..).zip(cells.chunks_exact_mut(8)) {
        word.copy_from_slice(&split_mix(0, index).to_le_bytes());
    }
    let filter = Fixed::from_storage(shape, plain.clone())?;
    let mut merged = filter.clone();
    let spreads = interleave(rounds, 5, |call| {
        let mut outcome = Ok(());
        let time = nanoseconds(|| match call {
            0 => outcome = merged.union(&filter),
            1 => plain
                .as_mut()
                .iter_mut()
                .zip(filter.as_bytes())
                .for_each(|(into, from)| *into |= from),
            2 => _ = black_box(filter.current_fpr()),
            3 => _ = black_box(filter.estimated_len()),
            _ => _ = black_box(filter.as_bytes().iter().fold(0, |all, byte| all ^ byte)),
        });
        Ok(outcome.map(|()| time)?)
    })?;
    let (bytes, or, read) = (
        filter.size_in_bytes(),
        ("a loop of ORs", spreads[1]),
        ("a loop of reads", spreads[4]),
    );
    Ok([
        Row::new(name, "union", bytes, spreads[0], or),
        Row::new(name, "current_fpr", bytes, spreads[2], read),
        Row::new(name, "estimated_len", bytes, spreads[3], read),
    ])
}

pub(super) fn report(records: &Records, in_summary: bool, section: &mut Section) -> Result<()> {
    let columns = [
        "filter",
        "call",
        "size",
        "time (µs)",
        "GB/s",
        "against",
        "its time (µs)",
        "ratio",
    ];
    let mut table = Table {
        in_summary,
        ..Table::new(
            "Calls on a whole filter. A ratio above 1 is faster.",
            &columns,
        )
    };
    for row in records.rows::<Row>(TABLE)? {
        let bandwidth = if row.operation == "new" {
            String::new()
        } else {
            format::number(row.bytes as f64 / row.ns)
        };
        table.rows.push(vec![
            row.contender,
            row.operation,
            format::bytes(row.bytes as f64),
            format::number(row.ns / 1e3),
            bandwidth,
            row.reference,
            format::number(row.reference_ns / 1e3),
            format::number(row.reference_ns / row.ns),
        ]);
    }
    section
        .tables
        .extend((!table.rows.is_empty()).then_some(table));
    Ok(())
}
