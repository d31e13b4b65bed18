//! Calls on a whole filter: making a small one, and those that should run at memory bandwidth.

use std::hint::black_box;

use anyhow::Result;
use maybeset::variant::{Fixed, Lines, MergeGeometry};
use maybeset::{BlockedFilter, ClassicFilter, CountingFilter, Lookup, Union};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::contender::{Contender, Family, Spec};
use crate::experiment::Lab;
use crate::format;
use crate::records::{Recorder, Records};
use crate::section::Table;
use crate::timing::{Effort, Level, Spread, interleave, nanoseconds};

const TABLE: &str = "targets-whole-filter";

/// The capacities of the small filters. They vary, so that no sizing can be remembered.
const SMALL: std::ops::Range<u64> = 900..1100;

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    contender: String,
    method: String,
    bytes: u64,
    call_ns: f64,
    reference: String,
    reference_ns: f64,
}

fn row(
    contender: &str,
    method: &str,
    bytes: u64,
    ours: &Spread,
    reference: &str,
    theirs: &Spread,
) -> Row {
    let [contender, method, reference] = [contender, method, reference].map(str::to_owned);
    Row {
        contender,
        method,
        bytes,
        call_ns: ours.median,
        reference,
        reference_ns: theirs.median,
    }
}

pub(super) fn measure(lab: &Lab, recorder: &mut Recorder) -> Result<()> {
    let rounds = Effort::from(lab.settings.preset).rounds;
    let mut rows = making(lab, rounds)?;
    // A key takes about ten bits at 1%, or ten counters of four.
    let keys = Level::Memory.bytes(lab) * 8 / 10;
    for name in super::ours(lab).map(|each| &*each.name) {
        rows.extend(match name {
            "blocked" => streaming(name, BlockedFilter::new(keys, 0.01)?, rounds)?,
            "classic" => streaming(name, ClassicFilter::new(keys, 0.01)?, rounds)?,
            "counting" => streaming(name, CountingFilter::new(keys / 4, 0.01)?, rounds)?,
            _ => continue,
        });
    }
    rows.iter().try_for_each(|row| recorder.row(TABLE, row))
}

fn making(lab: &Lab, rounds: u32) -> Result<Vec<Row>> {
    let peer = lab.contender("fastbloom")?;
    let makers: Vec<&Contender> = [peer]
        .into_iter()
        .chain(super::ours(lab).filter(|each| each.family != Family::Static))
        .collect();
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
    let made = |index: usize| {
        let bytes = make(index, 1000)?.size_in_bytes() as u64;
        Ok(row(
            &makers[index].name,
            "new",
            bytes,
            &spreads[index],
            &peer.name,
            &spreads[0],
        ))
    };
    (1..makers.len()).map(made).collect()
}

fn streaming<G: MergeGeometry>(name: &str, empty: Fixed<G>, rounds: u32) -> Result<[Row; 3]> {
    // Random bits are as full as a filter at capacity, and far quicker to come by.
    let (shape, mut plain) = (*empty.shape(), Lines::zeroed(empty.size_in_bytes())?);
    Xoshiro256PlusPlus::seed_from_u64(0)
        .fill_bytes(&mut plain.as_mut()[..(shape.cells() * G::CELL_BITS / 8) as usize]);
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
    let calls = [
        ("union", 0, "a loop of ORs", 1),
        ("current_fpr", 2, "a loop of reads", 4),
        ("estimated_len", 3, "a loop of reads", 4),
    ];
    Ok(calls.map(|(method, ours, reference, theirs)| {
        row(
            name,
            method,
            filter.size_in_bytes(),
            &spreads[ours],
            reference,
            &spreads[theirs],
        )
    }))
}

pub(super) fn table(records: &Records) -> Result<Table> {
    let rows: Vec<Row> = records.rows(TABLE)?;
    Ok(Table::of(
        "Calls on a whole filter. A ratio above 1 is faster.",
        &rows,
        &[
            ("filter", &|row| row.contender.clone()),
            ("call", &|row| row.method.clone()),
            ("size", &|row| format::bytes(row.bytes as f64)),
            ("time", &|row| format::duration(row.call_ns)),
            ("against", &|row| row.reference.clone()),
            ("its time", &|row| format::duration(row.reference_ns)),
            ("ratio", &|row| {
                format::number(row.reference_ns / row.call_ns)
            }),
        ],
    ))
}
