//! What is done with a key, and the interfaces through which it reaches a filter.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The number of keys that a filter is handed at a time. They stay in cache.
pub const SLICE: usize = 2048;

/// What is done with each key.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    /// Lookups in a full filter.
    Lookup,
    /// Inserts, from empty to full.
    Insert,
    /// Removal of members.
    Remove,
}

impl Operation {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Lookup, Self::Insert, Self::Remove];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["lookup", "insert", "remove"][self as usize]
    }
}

/// The interface through which keys reach a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Call {
    /// Single lookups, each of which waits for the answer before it: latency.
    Chain,
    /// A loop of independent single calls.
    Single,
    /// One batch call for the whole slice.
    Batch,
    /// Batch calls of this many keys each.
    BatchesOf(u16),
    /// maybeset's batch call that takes an iterator.
    Iterator,
    /// maybeset's batch call, through a trait object.
    Dyn,
    /// maybeset's batch call, held to AVX2 on a CPU that has more.
    Avx2,
    /// maybeset's parallel bulk call.
    Rayon,
}

impl Call {
    /// All but [`BatchesOf`](Self::BatchesOf).
    pub const NAMED: [Self; 7] = [
        Self::Chain,
        Self::Single,
        Self::Batch,
        Self::Iterator,
        Self::Dyn,
        Self::Avx2,
        Self::Rayon,
    ];

    /// How many of `available` keys one batch call takes.
    pub fn batch_len(self, available: usize) -> usize {
        match self {
            Self::BatchesOf(keys) => usize::from(keys).max(1),
            _ => available.max(1),
        }
    }

    /// Whether keys can be removed this way.
    pub fn removes(self) -> bool {
        !matches!(self, Self::Chain | Self::Iterator | Self::Dyn | Self::Rayon)
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chain => f.pad("chain"),
            Self::Single => f.pad("single"),
            Self::Batch => f.pad("batch"),
            Self::BatchesOf(keys) => f.pad(&format!("batch-{keys}")),
            Self::Iterator => f.pad("iterator"),
            Self::Dyn => f.pad("dyn"),
            Self::Avx2 => f.pad("avx2"),
            Self::Rayon => f.pad("rayon"),
        }
    }
}

impl FromStr for Call {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let keys = text
            .strip_prefix("batch-")
            .and_then(|keys| keys.parse().ok());
        let sized = keys
            .filter(|keys| (1..=SLICE as u16).contains(keys))
            .map(Self::BatchesOf);
        let named = Self::NAMED
            .into_iter()
            .find(|call| call.to_string() == text);
        named.or(sized).ok_or_else(|| {
            format!("a call is chain, single, batch, iterator, dyn, avx2, rayon, or batch-N with N from 1 to {SLICE}")
        })
    }
}

impl TryFrom<String> for Call {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Call> for String {
    fn from(call: Call) -> Self {
        call.to_string()
    }
}
