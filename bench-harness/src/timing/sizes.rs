//! How large the timed filters are.

use anyhow::Result;

use crate::contender::{Contender, Family, Spec, guarded};
use crate::experiment::Lab;
use crate::workload::{KeyKind, Workload};

/// A scalable filter is timed after growing to this many times its first capacity.
const GROWTH: u64 = 1000;

/// With fewer non-members than this, a CPU could learn the branches that each one takes.
pub const FEWEST_NON_MEMBERS: u64 = 10_000;

/// The part of the memory hierarchy that holds a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Level {
    /// A quarter of the first-level cache.
    L1,
    /// A quarter of the second-level cache.
    #[value(alias = "cache")]
    L2,
    /// A quarter of the last-level cache.
    L3,
    /// Twice the last-level cache, taken as 32 MiB or more; four times in the paper preset.
    Memory,
}

impl Level {
    /// The size of a filter at this level. A quarter leaves room for keys and for roomier peers.
    pub fn bytes(self, lab: &Lab) -> u64 {
        let caches = lab.machine.caches;
        match self {
            Self::L1 => caches.l1 / 4,
            Self::L2 => caches.l2 / 4,
            Self::L3 => caches.l3 / 4,
            Self::Memory => caches.l3.max(32 << 20) * lab.settings.preset.pick(2, 4),
        }
    }

    /// Its name in tables.
    pub fn name(self) -> &'static str {
        ["L1", "L2", "L3", "memory"][self as usize]
    }
}

/// The spec to build from, if a filter is to hold `spec.capacity` keys once it has grown.
pub fn before_growth(contender: &Contender, spec: Spec) -> Spec {
    match contender.family {
        Family::Scalable => Spec {
            capacity: spec.capacity.div_ceil(GROWTH),
            ..spec
        },
        _ => spec,
    }
}

/// About how many keys make this contender's filter take `bytes` at a target rate, going by the
/// size of a full sample.
pub fn keys_that_fill(contender: &Contender, bytes: u64, fpr: f64) -> u64 {
    // Just under a power of two, so that a table which rounds up to one is nearly full.
    let spec = Spec::rate(60_000, fpr, 0);
    let sample = || -> Result<u64> {
        let mut filter = contender.build(&before_growth(contender, spec))?;
        Workload::new(KeyKind::Random, 0).fill(
            &mut *filter,
            contender.filling_call(),
            0..spec.capacity,
        )?;
        filter.try_seal()?;
        Ok(filter.size_in_bytes().max(1) as u64)
    };
    // A filter that fails here fails again in its race, which reports it.
    let sample_bytes = guarded(sample).unwrap_or_else(|_| contender.estimated_bytes(&spec));
    ((bytes as f64 / sample_bytes as f64 * spec.capacity as f64) as u64).max(1)
}

/// The most members that a workload can give, and still have enough non-members.
pub fn most_members(workload: &Workload) -> u64 {
    workload
        .available()
        .saturating_sub(FEWEST_NON_MEMBERS)
        .max(FEWEST_NON_MEMBERS)
}
