//! The names that are taken, and the exact stores that hold them.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use fast_radix_trie::RadixSet;
use foldhash::fast::FixedState;
use indicatif::ProgressBar;
use twox_hash::XxHash3_64;

use super::sqlite::{self, Table};
use super::{Kind, heap};
use crate::contender::Keys;
use crate::format;
use crate::workload::{SLICE, Workload};

/// The trie frees a long name by recursion, 255 bytes a call.
const LONGEST_IN_A_TRIE: usize = 64 << 10;

/// A workload of text keys, of which those numbered below `count` are taken.
pub(super) struct Names {
    pub workload: Workload,
    pub count: u64,
    /// Tells these names from another workload's.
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
        let row = self.mean_bytes + 12;
        let (each, fixed) = match kind {
            Kind::SqliteScan => (row, sqlite::CACHE_BYTES),
            // The table, the index, and the sorted runs on the way to it.
            Kind::SqliteIndex => (4 * row, sqlite::CACHE_BYTES),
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
    Sqlite(Table),
}

/// A full store, and what it cost.
pub(super) struct Store {
    pub set: Set,
    pub bytes: Option<u64>,
    /// `None` if an earlier run built it.
    pub seconds: Option<f64>,
}

impl Store {
    /// Frees `previous` first, unless it is a table of the same names that only lacks its index.
    pub fn build(
        kind: Kind,
        names: &Names,
        previous: Option<Self>,
        sqlite_dir: Option<&Path>,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let loaded = previous.filter(|store| matches!(store.set, Set::Sqlite(_)));
        let earlier = loaded
            .as_ref()
            .and_then(|store| store.seconds)
            .unwrap_or(0.0);
        let building = format!("building {}", super::label(kind, names));
        progress.set_message(building.clone());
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
            Kind::SqliteScan | Kind::SqliteIndex => {
                let table = match loaded.map(|store| store.set) {
                    Some(Set::Sqlite(table)) => table,
                    _ => Table::open(names, sqlite_dir, progress)?,
                };
                if kind == Kind::SqliteIndex {
                    progress.set_message(building);
                    table.add_index()?;
                }
                let bytes = table.bytes(kind)?;
                (Set::Sqlite(table), Some(bytes))
            }
        };
        let is_reused = matches!(&set, Set::Sqlite(table) if table.is_reused);
        let seconds = (!is_reused).then(|| earlier + start.elapsed().as_secs_f64());
        Ok(Self {
            set,
            bytes,
            seconds,
        })
    }
}
