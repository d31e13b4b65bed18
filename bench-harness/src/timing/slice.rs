//! The arguments that choose a slice of the timing matrix.

use serde::{Deserialize, Serialize};

use super::Operation;
use crate::contender::Call;
use crate::experiment::Lab;
use crate::workload::KeyKind;

/// Which timings `targets` takes. An axis left at `None` takes its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Options of `targets`")]
pub struct Slice {
    /// Default to every level, call and target rate, which takes several minutes
    #[arg(long)]
    pub matrix: bool,
    /// Where the filter lies [default: l2,memory]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "LIST")]
    pub levels: Option<Vec<Level>>,
    /// Kinds of key [default: random,names,urls]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub key_kinds: Option<Vec<KeyKind>>,
    /// Operations [default: all]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub operations: Option<Vec<Operation>>,
    /// Calls, of single, batch, iterator, dyn, avx2 and batch-N for N keys a call [default: single,batch]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub calls: Option<Vec<Call>>,
    /// Also time making a filter, union, current_fpr and estimated_len
    #[arg(long)]
    pub whole_filter: bool,
}

/// The part of the memory hierarchy that holds a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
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
    /// From the nearest to the farthest.
    pub const ALL: [Self; 4] = [Self::L1, Self::L2, Self::L3, Self::Memory];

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
        match self {
            Self::L1 => "L1",
            Self::L2 => "L2",
            Self::L3 => "L3",
            Self::Memory => "memory",
        }
    }
}
