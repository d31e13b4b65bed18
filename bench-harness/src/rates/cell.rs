//! A rate cell before it is measured: what to build, how many times, and how many queries to ask.

use std::hash::Hasher;

use anyhow::{Context, Result};
use siphasher::sip::SipHasher13;

use super::{CellRow, Churn};
use crate::contender::{Contender, Family, Origin, Sizing, Spec};
use crate::experiment::{Lab, PlannedCell};
use crate::workload::{Workload, split_mix};

/// Each filter of a key file must leave at least this many keys to ask about.
const FEWEST_NON_MEMBERS: u64 = 100;

/// A kind of filter to build many times over, fill and query.
#[derive(Clone, Debug)]
pub struct Cell {
    /// What is recorded about it.
    pub row: CellRow,
    /// How many filters are built under each master seed.
    pub filters: u64,
    /// How many non-members each filter is asked about.
    pub queries: u64,
    pub(crate) churn: Option<Churn>,
    pub(super) contender: Contender,
    bytes: u64,
    spec: Spec,
    workload: Workload,
}

impl Cell {
    /// A cell of filters built to `spec`, whatever its seed, and given so many `keys` of the run's
    /// workload. It is an error if the filter cannot be built, or the workload is too short.
    pub fn new(
        lab: &Lab,
        sweep: &str,
        contender: &Contender,
        spec: Spec,
        keys: u64,
    ) -> Result<Self> {
        Self::on(lab.one_workload(0), lab, sweep, contender, spec, keys)
    }

    /// Like [`new`](Self::new), on other keys.
    pub fn on(
        workload: Workload,
        lab: &Lab,
        sweep: &str,
        contender: &Contender,
        spec: Spec,
        keys: u64,
    ) -> Result<Self> {
        let name = format!("{} with {spec}", contender.name);
        let grows = matches!(contender.family, Family::Scalable | Family::Window);
        let held = if contender.family == Family::Scalable {
            keys.max(spec.capacity)
        } else {
            spec.capacity
        };
        let bytes = contender.estimated_bytes(&Spec {
            capacity: held,
            ..spec
        });
        lab.check_fits(&PlannedCell {
            name: name.clone(),
            bytes,
        })?;
        workload.require(keys, FEWEST_NON_MEMBERS).context(name)?;

        let empty = contender.build(&spec)?;
        let shape = empty.shape().or(match spec.sizing {
            Sizing::Shape { bits, hashes } => Some((bits, hashes)),
            Sizing::Rate(_) => None,
        });
        let row = CellRow {
            cell: 0,
            sweep: sweep.to_owned(),
            contender: contender.name.clone(),
            layout: empty.layout(),
            binding: contender.origin == Origin::Ours,
            workload: workload.to_string(),
            setting: None,
            capacity: spec.capacity,
            target: spec.fpr().ok(),
            m: shape.filter(|_| !grows).map(|(m, _)| m),
            k: shape.filter(|_| !grows).map(|(_, k)| k),
            keys,
            bytes: 0,
            grows,
            model: empty.exact_fpr(keys),
            textbook: empty.textbook_fpr(keys),
            collisions: empty.collision_fpr(keys),
        };
        let filters = lab
            .settings
            .filters
            .unwrap_or_else(|| usual_filters(keys, bytes));
        let mut cell = Self {
            row,
            filters,
            queries: 0,
            churn: None,
            contender: contender.clone(),
            bytes,
            spec,
            workload,
        };
        if cell.forgotten() > 0 {
            cell.row.model = empty.exact_fpr(cell.forgotten() + keys);
        }
        let preset = lab.settings.preset;
        cell.budget(
            lab,
            preset.pick(17_074.0, 68_295.0),
            preset.pick(6_000_000, 50_000_000),
        );
        Ok(cell)
    }

    /// Fixes the queries beforehand: enough to expect so many false positives, up to `--queries` or
    /// else `usual_most`.
    pub fn budget(&mut self, lab: &Lab, false_positives: f64, usual_most: u64) {
        let most = lab.settings.queries.unwrap_or(usual_most);
        let (bits, hashes) = self.spec.bits_and_hashes();
        let fill = -libm::expm1(-f64::from(hashes) * self.row.keys as f64 / bits as f64);
        let rate = self
            .row
            .model
            .or(self.row.target)
            .unwrap_or(libm::pow(fill, hashes.into()));
        let total = ((false_positives / rate) as u64).clamp(1, most);
        self.queries = total
            .div_ceil(self.filters)
            .min(self.workload.available() - self.row.keys);
    }

    /// The keys that a window filter is given first, so that it is measured in its steady state.
    /// A key file has none to spare.
    pub(super) fn forgotten(&self) -> u64 {
        let is_aged = self.contender.family == Family::Window && self.workload.kind().is_some();
        if is_aged { 2 * self.spec.capacity } else { 0 }
    }

    /// About how much memory one of its filters takes.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The same cell, with the value that its sweep gave it.
    #[must_use]
    pub fn at(mut self, setting: f64) -> Self {
        self.row.setting = Some(setting);
        self
    }

    /// The spec and the keys of one filter. They depend on what the cell is and not on where it
    /// stands, so a cell gives the same result whatever else the run measures.
    pub fn instance(&self, master_seed: u64, index: u64) -> (Spec, Workload) {
        let mut hasher = SipHasher13::new_with_keys(master_seed, index);
        let (row, (bits, hashes)) = (&self.row, self.spec.bits_and_hashes());
        [&row.sweep, &row.contender, &row.workload]
            .iter()
            .for_each(|text| hasher.write(text.as_bytes()));
        [row.capacity, row.keys, bits, hashes.into()]
            .iter()
            .for_each(|number| hasher.write(&number.to_le_bytes()));
        let seed = hasher.finish();
        (
            Spec { seed, ..self.spec },
            self.workload.reseeded(split_mix(seed, 0)),
        )
    }
}

/// Small filters differ widely from one another and get up to 10,000 tries. Most get 30. Those of
/// many millions of keys hardly differ, and get as few as 4.
fn usual_filters(keys: u64, bytes: u64) -> u64 {
    let work = keys.max(bytes / 64).max(1);
    match bytes {
        0..128 => 10_000,
        _ if work > 2_000_000 => (60_000_000 / work).max(4),
        _ => (1_000_000 / work).clamp(30, 10_000),
    }
}

/// The cells as the harness plans them.
pub fn planned(cells: &[Cell]) -> Vec<PlannedCell> {
    cells
        .iter()
        .map(|cell| PlannedCell {
            name: cell.row.to_string(),
            bytes: cell.bytes,
        })
        .collect()
}

/// The contenders to ask for a rate: those that `--variants` names, or else ours and the program's
/// own. A fixed layout of ours is left out unless it is named.
pub fn self_sizing(lab: &Lab) -> impl Iterator<Item = &Contender> {
    lab.choose(
        |each| each.is_at_home() && !each.is_fixed_layout(),
        |_| None,
    )
    .into_iter()
}
