//! The space limits.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::contender::{Contender, Family, Spec};
use crate::experiment::Lab;
use crate::format;
use crate::records::{Recorder, Records};
use crate::section::Table;
use crate::timing::before_growth;
use crate::workload::{KeyKind, Workload};

const TABLE: &str = "targets-space";
const KEYS: [u64; 2] = [100_000, 1_000_000];
const RATES: [f64; 8] = [0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-9, 1e-12];

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    contender: String,
    n: u64,
    target_fpr: f64,
    bytes: u64,
    limit_bytes: u64,
}

/// The most bytes that a filter may take, if it has a limit at this rate.
fn limit(lab: &Lab, name: &str, spec: Spec) -> Result<Option<f64>> {
    let (keys, fpr) = (spec.capacity as f64, spec.fpr()?);
    let times = |factor: f64, other| {
        Ok(Some(
            factor * full_size(lab.contender(other)?, spec)? as f64,
        ))
    };
    match name {
        "blocked" if fpr >= 0.01 => times(1.06, "classic"),
        "blocked" if fpr >= 1e-3 => times(1.10, "classic"),
        "blocked" if fpr >= 1e-4 => times(1.21, "classic"),
        "blocked" => times(1.11, "classic"),
        "counting" => times(4.01, "classic"),
        "scalable" if fpr == 0.01 => times(1.15, "scalable-classic"),
        "window" if fpr == 0.01 => times(2.3, "classic"),
        // The best k is seldom a whole number, which costs most at a high rate.
        "classic" => Ok(Some(1.01 * spec.bits_and_hashes().0 as f64 / 8.0 + 64.0)),
        "cuckoo" => Ok(Some(keys * (4.0 - fpr.log2()) / 0.94 / 8.0)),
        "fuse" => Ok(Some(
            keys * (-fpr.log2()).ceil() * if keys < 1e6 { 1.2 } else { 1.14 } / 8.0,
        )),
        _ => Ok(None),
    }
}

fn full_size(contender: &Contender, spec: Spec) -> Result<u64> {
    let mut filter = contender.build(&before_growth(contender, spec))?;
    if matches!(contender.family, Family::Scalable | Family::Static) {
        Workload::new(KeyKind::Random, 0).fill(
            &mut *filter,
            contender.filling_call(),
            0..spec.capacity,
        )?;
        filter.try_seal()?;
    }
    Ok(filter.size_in_bytes() as u64)
}

pub(super) fn measure(lab: &Lab, recorder: &mut Recorder) -> Result<()> {
    for contender in super::ours(lab) {
        for (n, target_fpr) in KEYS.into_iter().flat_map(|n| RATES.map(|fpr| (n, fpr))) {
            let spec = Spec::rate(n, target_fpr, 0);
            let Some(limit) = limit(lab, &contender.name, spec)? else {
                continue;
            };
            if let Some(bytes) =
                lab.attempt(contender, &contender.name, || full_size(contender, spec))
            {
                recorder.row(
                    TABLE,
                    &Row {
                        contender: contender.name.clone(),
                        n,
                        target_fpr,
                        bytes,
                        limit_bytes: limit as u64,
                    },
                )?;
            }
        }
    }
    Ok(())
}

/// A sentence on the limits, and their table.
pub(super) fn report(records: &Records) -> Result<(String, Table)> {
    let rows: Vec<Row> = records.rows(TABLE)?;
    let is_met = |row: &Row| row.bytes <= row.limit_bytes;
    let per_key = |bytes: u64, row: &Row| format!("{:.2}", 8.0 * bytes as f64 / row.n as f64);
    let table = Table::of(
        "Space against its limits",
        &rows,
        &[
            ("filter", &|row| row.contender.clone()),
            ("keys", &|row| format::count(row.n)),
            ("rate", &|row| format::rate(row.target_fpr)),
            ("bits per key", &|row| per_key(row.bytes, row)),
            ("limit", &|row| per_key(row.limit_bytes, row)),
            ("verdict", &|row| {
                (if is_met(row) { "met" } else { "SHORT" }).to_owned()
            }),
        ],
    );
    Ok((
        format!(
            "{} of {} space limits are kept.",
            rows.iter().filter(|row| is_met(row)).count(),
            rows.len()
        ),
        table,
    ))
}
