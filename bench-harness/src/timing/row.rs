//! A timing, as it is recorded.

use serde::{Deserialize, Serialize};

use super::{Operation, over_seeds};
use crate::contender::{Call, Family, Origin};
use crate::figure::{Bar, Point};
use crate::records::least;

/// One task on one filter. The fields are the CSV columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The part of the experiment.
    pub sweep: String,
    /// The point on the sweep. Rows of one sweep, cell and seed were interleaved.
    pub cell: String,
    /// The master seed.
    pub seed: u64,
    /// The contender's name.
    pub contender: String,
    /// Its kind.
    pub family: Family,
    /// Whose it is.
    pub origin: Origin,
    /// The keys in the full filter.
    pub n: u64,
    /// The size of the full filter.
    pub bytes: u64,
    /// Its probes for each key, if it tells.
    pub k: Option<u32>,
    /// The rate asked for, unless m and k were given.
    pub target_fpr: Option<f64>,
    /// The kind of key.
    pub keys: String,
    /// What was timed.
    pub operation: Operation,
    /// Through which interface.
    pub call: Call,
    /// The share of lookups that were for members.
    pub hit_ratio: Option<f64>,
    /// The number of passes.
    pub rounds: u32,
    /// The keys of all passes together.
    pub timed_keys: u64,
    /// The median of the passes, in nanoseconds a key.
    pub ns: f64,
    /// Their lower quartile.
    pub ns_low: f64,
    /// Their upper quartile.
    pub ns_high: f64,
    /// The timed lookups that were for non-members.
    pub non_members: u64,
    /// How many of those were answered "present".
    pub false_positives: u64,
}

impl Row {
    /// The time at `x`, with its quartiles as the error bar.
    pub fn point(&self, x: f64) -> Point {
        Point::new(x, self.ns).within(self.ns_low, self.ns_high)
    }

    /// The time as a bar in the contender's colour.
    pub fn bar(&self, label: String) -> Bar {
        Bar {
            label,
            subject: self.contender.clone(),
            value: self.ns,
            interval: Some((self.ns_low, self.ns_high)),
        }
    }

    /// Whether both rows timed the same work in the same race, by whatever filter and call.
    pub fn same_work(&self, other: &Self) -> bool {
        self.work() == other.work()
    }

    fn work(&self) -> (Operation, Option<f64>, Option<f64>, &str, &str, &str) {
        (
            self.operation,
            self.hit_ratio,
            self.target_fpr,
            &self.keys,
            &self.cell,
            &self.sweep,
        )
    }

    /// The fastest of some rows.
    pub fn fastest<'a>(rows: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        least(rows, |row| row.ns)
    }
}

/// Merges the rows that differ only in their seed, by the median of each quartile.
pub fn pooled(rows: &[Row]) -> Vec<Row> {
    over_seeds(
        rows,
        |row| (row.call, row.work(), &row.contender),
        |row| [&mut row.ns_low, &mut row.ns, &mut row.ns_high],
    )
}
