//! The names that are taken, and the exact stores that hold them.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;
use fast_radix_trie::RadixSet;
use foldhash::fast::FixedState;
use indicatif::ProgressBar;
use twox_hash::XxHash3_64;

use super::heap;
#[cfg(feature = "sqlite")]
use super::sqlite::{self, Table};
use crate::contender::Keys;
use crate::format;
use crate::workload::{SLICE, Workload};

/// The trie frees a long name by recursion, 255 bytes a call.
const LONGEST_IN_A_TRIE: usize = 64 << 10;

/// An exact set of names. A table comes before its index, which is built on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Kind {
    /// A vector, searched from its start.
    LinearScan,
    /// The standard library's B-tree.
    Btreeset,
    /// A radix trie.
    Trie,
    /// The standard library's hash table, with foldhash.
    Hashset,
    /// An SQLite table with no index.
    #[cfg(feature = "sqlite")]
    SqliteScan,
    /// The same table with an index.
    #[cfg(feature = "sqlite")]
    SqliteIndex,
}

impl Kind {
    pub fn name(self) -> String {
        format::maybe(self.to_possible_value(), |value| {
            value.get_name().to_owned()
        })
    }

    /// Whether a query reads the names in order until it finds its own.
    pub fn scans(self) -> bool {
        self.name().ends_with("scan")
    }
}

/// A workload of text keys, of which those numbered below `count` are taken.
pub(super) struct Names {
    pub workload: Workload,
    pub count: u64,
    /// Tells these names from another workload's.
    #[cfg_attr(not(feature = "sqlite"), expect(dead_code))]
    pub digest: u64,
    mean_bytes: u64,
    longest: usize,
}

impl Names {
    pub fn new(workload: Workload, count: u64) -> Self {
        // Generated names are all alike, but a file may hold anything anywhere.
        let sample = workload.kind().map_or(count, |_| SLICE as u64);
        let (mut total, mut longest, mut digest) = (0, 0, 0);
        workload.slices(0..sample, |keys| {
            for name in text(keys) {
                total += name.len() as u64;
                longest = longest.max(name.len());
                digest = XxHash3_64::oneshot_with_seed(digest, name);
            }
        });
        let mean_bytes = total.div_ceil(sample);
        Self {
            workload,
            count,
            digest,
            mean_bytes,
            longest,
        }
    }

    pub fn fit_a_trie(&self) -> bool {
        self.longest <= LONGEST_IN_A_TRIE
    }

    /// A generous guess at the most that a store holds while it is built. SQLite's files count as
    /// memory, since the timings assume that the system caches them.
    pub fn footprint(&self, kind: Kind) -> u64 {
        let (each, fixed) = match kind {
            #[cfg(feature = "sqlite")]
            Kind::SqliteScan => (self.mean_bytes + 12, sqlite::CACHE_BYTES),
            // The table, the index, and the sorted runs on the way to it.
            #[cfg(feature = "sqlite")]
            Kind::SqliteIndex => (4 * (self.mean_bytes + 12), sqlite::CACHE_BYTES),
            _ => (self.mean_bytes + 88, 0),
        };
        let bytes = self.count.saturating_mul(each);
        bytes.saturating_add(fixed.min(bytes))
    }

    /// Calls `f` with the names that have these numbers.
    pub fn with<R>(&self, numbers: Vec<u64>, f: impl FnOnce(&[&[u8]]) -> R) -> R {
        self.workload.with_keys(numbers, |keys| f(text(keys)))
    }

    /// Hands over every taken name in order, a slice at a time, and shows how far it has got.
    #[cfg(feature = "sqlite")]
    pub fn load(
        &self,
        doing: &str,
        progress: &ProgressBar,
        mut take: impl FnMut(&[&[u8]]) -> Result<()>,
    ) -> Result<()> {
        for start in (0..self.count).step_by(SLICE) {
            if start.is_multiple_of(1 << 18) {
                let (percent, count) = (100 * start / self.count, format::count(self.count));
                progress.set_message(format!("{doing}: {percent}% of {count} names"));
            }
            let end = self.count.min(start + SLICE as u64);
            self.with((start..end).collect(), &mut take)?;
        }
        Ok(())
    }

    fn boxed(&self) -> Vec<Box<[u8]>> {
        let mut names = Vec::with_capacity(self.count as usize);
        self.workload.slices(0..self.count, |keys| {
            names.extend(text(keys).iter().copied().map(Box::from));
        });
        names
    }
}

fn text(keys: Keys<'_>) -> &[&[u8]] {
    match keys {
        Keys::Bytes(names) => names,
        Keys::Integers(_) => unreachable!("names and key files are text"),
    }
}

pub(super) enum Set {
    List(Vec<Box<[u8]>>),
    Tree(BTreeSet<Box<[u8]>>),
    Trie(RadixSet),
    Hash(HashSet<Box<[u8]>, FixedState>),
    #[cfg(feature = "sqlite")]
    Sqlite(Table),
}

/// A full store, and what it cost.
pub(super) struct Store {
    pub set: Set,
    pub bytes: Option<u64>,
    /// `None` if an earlier run built it.
    pub seconds: Option<f64>,
    is_table: bool,
}

impl Store {
    /// Frees `previous` first, unless it is a table of the same names that only lacks its index.
    #[cfg_attr(not(feature = "sqlite"), expect(unused_variables))]
    pub fn build(
        kind: Kind,
        names: &Names,
        previous: Option<Self>,
        sqlite_dir: Option<&Path>,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let loaded = previous.filter(|store| store.is_table);
        progress.set_message(format!("building {}", super::label(kind, names)));
        let start = Instant::now();
        let (set, bytes) = match kind {
            Kind::LinearScan => heap::measured(|| Set::List(names.boxed())),
            // Collecting sorts first, which leaves the nodes full: the tree at its best.
            Kind::Btreeset => heap::measured(|| Set::Tree(names.boxed().into_iter().collect())),
            Kind::Hashset => heap::measured(|| Set::Hash(names.boxed().into_iter().collect())),
            Kind::Trie => heap::measured(|| {
                let mut trie = RadixSet::new();
                let add = |keys: Keys<'_>| trie.extend(text(keys));
                names.workload.slices(0..names.count, add);
                Set::Trie(trie)
            }),
            #[cfg(feature = "sqlite")]
            Kind::SqliteScan | Kind::SqliteIndex => {
                let (table, earlier) = match loaded {
                    Some(Self {
                        set: Set::Sqlite(table),
                        seconds,
                        ..
                    }) => (table, seconds.unwrap_or(0.0)),
                    _ => (Table::open(names, sqlite_dir, progress)?, 0.0),
                };
                if kind == Kind::SqliteIndex {
                    progress.set_message(format!("indexing {} names", format::count(names.count)));
                    table.add_index()?;
                }
                let seconds = (!table.is_reused).then(|| earlier + start.elapsed().as_secs_f64());
                return Ok(Self {
                    bytes: Some(table.bytes(kind)?),
                    set: Set::Sqlite(table),
                    seconds,
                    is_table: true,
                });
            }
        };
        Ok(Self {
            set,
            bytes,
            seconds: Some(start.elapsed().as_secs_f64()),
            is_table: false,
        })
    }
}
