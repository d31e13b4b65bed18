//! The space limits. They follow from sizes and exact models, so no filter is filled.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::contender::{Family, Instance, Spec};
use crate::experiment::Lab;
use crate::format;
use crate::records::{Recorder, Records};
use crate::section::{Section, Table};

const TABLE: &str = "targets-space";
const KEYS: [u64; 2] = [100_000, 10_000_000];

/// For each target rate, the most that a blocked filter may take of a classic one's bits.
const BLOCKED_LIMITS: [(f64, f64); 5] = [
    (0.1, 1.06),
    (0.01, 1.06),
    (1e-3, 1.10),
    (1e-4, 1.21),
    (1e-6, 1.40),
];

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    contender: String,
    family: Family,
    n: u64,
    target_fpr: f64,
    bytes: u64,
    /// A classic filter for the same keys and rate.
    classic_bytes: u64,
    /// The most keys at which the exact model still keeps the target.
    most_keys: u64,
}

pub(super) fn measure(lab: &Lab, recorder: &mut Recorder) -> Result<()> {
    let classic = lab.contender("classic")?;
    for contender in super::ours(lab).filter(|each| each.family != Family::Scalable) {
        for (n, (target_fpr, _)) in KEYS
            .into_iter()
            .flat_map(|n| BLOCKED_LIMITS.map(|limit| (n, limit)))
        {
            let spec = Spec::rate(n, target_fpr, 0);
            let filter = contender.build(&spec)?;
            let row = Row {
                contender: contender.name.clone(),
                family: contender.family,
                n,
                target_fpr,
                bytes: filter.size_in_bytes() as u64,
                classic_bytes: classic.build(&spec)?.size_in_bytes() as u64,
                most_keys: most_keys(&*filter, target_fpr, 2 * n),
            };
            recorder.row(TABLE, &row)?;
        }
    }
    Ok(())
}

fn most_keys(filter: &dyn Instance, fpr: f64, mut too_many: u64) -> u64 {
    let mut kept = 0;
    while too_many - kept > 1 {
        let middle = kept.midpoint(too_many);
        *(if filter.exact_fpr(middle).is_some_and(|rate| rate <= fpr) {
            &mut kept
        } else {
            &mut too_many
        }) = middle;
    }
    kept
}

pub(super) fn report(records: &Records, section: &mut Section) -> Result<()> {
    let columns = [
        "filter",
        "keys",
        "rate",
        "bits a key",
        "spare (%)",
        "over classic",
        "limit",
        "verdict",
    ];
    let mut table = Table::new(
        "Space. A filter may have 1% and one line more than its exact model needs.",
        &columns,
    );
    let mut met = 0;
    for row in records.rows::<Row>(TABLE)? {
        let spare = row.most_keys as f64 / row.n as f64 - 1.0;
        let over_classic = row.bytes as f64 / row.classic_bytes as f64;
        let limit = BLOCKED_LIMITS
            .iter()
            .find(|limit| row.family == Family::Blocked && limit.0 == row.target_fpr);
        let is_met = (0.0..=0.01 + 64.0 / row.bytes as f64).contains(&spare)
            && limit.is_none_or(|limit| over_classic <= limit.1);
        met += usize::from(is_met);
        table.rows.push(vec![
            row.contender,
            format::count(row.n),
            format::rate(row.target_fpr),
            format!("{:.2}", row.bytes as f64 * 8.0 / row.n as f64),
            format!("{:.3}", spare * 100.0),
            format!("{over_classic:.3}"),
            limit.map_or(String::new(), |limit| format!("{:.2}", limit.1)),
            (if is_met { "met" } else { "SHORT" }).to_owned(),
        ]);
    }
    if let Some(headline) = section
        .findings
        .first_mut()
        .filter(|_| !table.rows.is_empty())
    {
        headline.push_str(&format!(
            " {met} of {} space limits are kept.",
            table.rows.len()
        ));
        section.tables.push(table);
    }
    Ok(())
}
