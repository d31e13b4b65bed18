//! A timing, as it is recorded.

use serde::{Deserialize, Serialize};

use super::{Spread, Task, over_seeds};
use crate::contender::{Call, Contender, Family, Instance, Operation, Origin, Spec};
use crate::figure::{Bar, Point};
use crate::format;
use crate::records::least;
use crate::workload::Workload;

/// One task on one filter: a row of an experiment's table of timings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The part of the experiment.
    pub sweep: String,
    /// The point on the sweep. Rows of one sweep, point and seed were interleaved.
    #[serde(rename = "point")]
    pub cell: String,
    /// The master seed.
    pub seed: u64,
    /// The contender's name.
    pub contender: String,
    /// The layout that it chose.
    pub layout: Option<String>,
    /// Its kind.
    pub family: Family,
    /// Whose it is.
    pub origin: Origin,
    /// The keys in the filter.
    pub n: u64,
    /// Its size then.
    pub bytes: u64,
    /// Its probes per key, if it tells.
    pub k: Option<u32>,
    /// The rate asked for, unless m and k were given.
    pub target_fpr: Option<f64>,
    /// The rate that its exact model gives.
    pub model: Option<f64>,
    /// Untimed lookups of distinct non-members.
    pub queries: u64,
    /// How many of those were answered "present".
    pub false_positives: u64,
    /// The kind of key.
    #[serde(rename = "workload")]
    pub keys: String,
    /// What was timed.
    pub operation: Operation,
    /// Through which interface.
    pub call: Call,
    /// The share of lookups that were for members, unless they were replayed from a file.
    pub hit_ratio: Option<f64>,
    /// The threads that did the work.
    pub threads: usize,
    /// The median round, in nanoseconds per key.
    pub ns: f64,
    /// The lower quartile of the rounds.
    pub ns_low: f64,
    /// Their upper quartile.
    pub ns_high: f64,
    /// The rounds themselves, as in [`Spread::rounds`].
    pub round_ns: String,
}

impl Row {
    /// The row of a task on one thread, on a filter that holds `spec.capacity` keys. It has no
    /// place on a sweep yet, and no times.
    pub fn new(
        contender: &Contender,
        spec: &Spec,
        filter: &dyn Instance,
        workload: &Workload,
        task: &Task,
    ) -> Self {
        Self {
            sweep: String::new(),
            cell: String::new(),
            seed: spec.seed,
            contender: contender.name.clone(),
            layout: filter.layout(),
            family: contender.family,
            origin: contender.origin,
            n: spec.capacity,
            bytes: filter.size_in_bytes() as u64,
            k: filter.shape().map(|(_, hashes)| hashes),
            target_fpr: spec.fpr().ok(),
            model: filter
                .exact_fpr(spec.capacity)
                .map(|rate| format::rounded(rate, 7)),
            queries: 0,
            false_positives: 0,
            keys: workload.to_string(),
            operation: task.operation,
            call: task.call,
            hit_ratio: (task.operation == Operation::Lookup && !workload.replays())
                .then_some(task.hit_ratio),
            threads: 1,
            ns: f64::NAN,
            ns_low: f64::NAN,
            ns_high: f64::NAN,
            round_ns: String::new(),
        }
    }

    /// The same row at a point of a sweep, with the time per key of each round.
    #[must_use]
    pub fn timed(self, sweep: &str, point: &str, rounds: Vec<f64>) -> Self {
        let Spread {
            low,
            median,
            high,
            rounds,
        } = Spread::of(rounds);
        Self {
            sweep: sweep.to_owned(),
            cell: point.to_owned(),
            ns: median,
            ns_low: low,
            ns_high: high,
            round_ns: rounds,
            ..self
        }
    }

    /// The time at `x`, with its quartiles as the error bar.
    pub fn point(&self, x: f64) -> Point {
        Point::new(x, self.ns).within(self.ns_low, self.ns_high)
    }

    /// The time as a bar in the contender's colour.
    pub fn bar(&self, label: String) -> Bar {
        Bar::new(label, &self.contender, self.point(0.0))
    }

    /// The filter, its layout and the call, as a legend names them.
    pub fn label(&self) -> String {
        format!(
            "{}, {}",
            format::label(&self.contender, [&self.layout]),
            self.call
        )
    }

    /// The operation, with its kind of key and its hit ratio if they are not the usual ones.
    pub fn work_name(&self) -> String {
        let keys = (self.keys != "random").then(|| format!(", {} keys", self.keys));
        let hits = self.hit_ratio.filter(|&ratio| ratio != 0.5);
        let hits = hits.map(|ratio| format!(", {} members", format::percent(ratio)));
        format!(
            "{}{}{}",
            self.operation.name(),
            keys.unwrap_or_default(),
            hits.unwrap_or_default()
        )
    }

    /// Whether both rows timed the same work in the same race, by whatever filter and call.
    pub fn same_work(&self, other: &Self) -> bool {
        self.work() == other.work()
    }

    fn work(&self) -> impl PartialEq {
        (
            self.operation,
            self.threads,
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
