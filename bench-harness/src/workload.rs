//! Seeded keys that are the same on every platform.
//!
//! A workload numbers its keys, and different numbers always give different keys. So after a
//! filter is given keys `0..n`, every key from `n` on is certainly not a member, and nothing has to
//! be stored to know it.

mod text;

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
pub use maybeset_core::split_mix;
use maybeset_input::{Batch, Reader};
use serde::{Deserialize, Serialize};

use crate::contender::Keys;

/// The number of keys that [`Workload::slices`] hands over at a time. They stay in cache.
pub const SLICE: usize = 2048;

/// The generated kinds of key.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum KeyKind {
    /// Random 64-bit integers.
    #[value(alias = "integers", alias = "int")]
    Random,
    /// Consecutive integers.
    Sequential,
    /// One long prefix, then consecutive decimal numbers.
    SharedPrefix,
    /// Names of 4 to 20 bytes.
    Names,
    /// URLs of 30 to 120 bytes.
    Urls,
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Random => "random",
            Self::Sequential => "sequential",
            Self::SharedPrefix => "shared-prefix",
            Self::Names => "names",
            Self::Urls => "urls",
        })
    }
}

#[derive(Clone)]
enum Source {
    Generated(KeyKind),
    Listed(Arc<[Box<[u8]>]>),
}

/// A numbered sequence of distinct keys. Cloning and reseeding are cheap.
#[derive(Clone)]
pub struct Workload {
    source: Source,
    salt: u64,
}

impl Workload {
    /// Generated keys.
    pub fn new(kind: KeyKind, seed: u64) -> Self {
        Self {
            source: Source::Generated(kind),
            salt: split_mix(seed, 0),
        }
    }

    /// The distinct keys of a key file, shuffled.
    pub(crate) fn from_file(path: &Path, seed: u64) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        let (mut batch, mut keys) = (Batch::default(), Vec::new());
        while reader.read(&mut batch)? {
            keys.extend(batch.keys().map(Box::from));
        }
        Self::from_keys(keys, seed).with_context(|| format!("cannot use {}", path.display()))
    }

    /// The distinct keys among these, in an order that depends only on the set and the seed.
    fn from_keys(mut keys: Vec<Box<[u8]>>, seed: u64) -> Result<Self> {
        keys.sort_unstable();
        keys.dedup();
        ensure!(
            keys.len() >= 2,
            "too few keys: {} distinct, and a test needs members and non-members",
            keys.len()
        );
        let salt = split_mix(seed, 0);
        for last in 1..keys.len() {
            let other = below(split_mix(salt, last as u64), last as u64 + 1);
            keys.swap(last, other as usize);
        }
        Ok(Self {
            source: Source::Listed(keys.into()),
            salt,
        })
    }

    /// Other keys of the same kind. A key file is started at another place.
    pub fn reseeded(&self, seed: u64) -> Self {
        Self {
            source: self.source.clone(),
            salt: split_mix(seed, 0),
        }
    }

    /// The kind of key, or `None` for the user's own.
    pub fn kind(&self) -> Option<KeyKind> {
        match self.source {
            Source::Generated(kind) => Some(kind),
            Source::Listed(_) => None,
        }
    }

    /// How many distinct keys there are.
    pub fn available(&self) -> u64 {
        match &self.source {
            Source::Generated(_) => 1 << text::NUMBER_BITS,
            Source::Listed(keys) => keys.len() as u64,
        }
    }

    /// An error unless there are this many members and this many other keys besides.
    pub fn require(&self, members: u64, non_members: u64) -> Result<()> {
        ensure!(
            members.saturating_add(non_members) <= self.available(),
            "too few keys: {} distinct, where {members} members and {non_members} non-members are needed",
            self.available(),
        );
        Ok(())
    }

    /// Calls `f` once, with the keys that have these numbers.
    ///
    /// # Panics
    /// If a number is past the end of a key file: see [`require`](Self::require).
    pub fn with_keys<R>(&self, mut numbers: Vec<u64>, f: impl FnOnce(Keys<'_>) -> R) -> R {
        match self.source {
            Source::Generated(KeyKind::Random) => {
                numbers
                    .iter_mut()
                    .for_each(|number| *number = split_mix(self.salt, *number));
            }
            Source::Generated(KeyKind::Sequential) => {
                numbers
                    .iter_mut()
                    .for_each(|number| *number += self.first_in_sequence());
            }
            _ => {
                let mut bytes = Vec::new();
                return f(Keys::Bytes(&self.write_text(&numbers, &mut bytes)));
            }
        }
        f(Keys::Integers(&numbers))
    }

    /// Calls `f` with the keys of a range of numbers, at most [`SLICE`] at a time.
    pub fn slices(&self, numbers: Range<u64>, mut f: impl FnMut(Keys<'_>)) {
        for start in numbers.clone().step_by(SLICE) {
            let end = numbers.end.min(start + SLICE as u64);
            self.with_keys((start..end).collect(), &mut f);
        }
    }

    fn first_in_sequence(&self) -> u64 {
        self.salt >> 33
    }

    /// Writes the keys end to end, so that a file's keys are in cache just as generated ones are.
    fn write_text<'a>(&self, numbers: &[u64], bytes: &'a mut Vec<u8>) -> Vec<&'a [u8]> {
        let mut bounds = Vec::with_capacity(numbers.len() + 1);
        bounds.push(0);
        for &number in numbers {
            match &self.source {
                Source::Generated(KeyKind::Names) => text::push_name(bytes, self.salt, number),
                Source::Generated(KeyKind::Urls) => text::push_url(bytes, self.salt, number),
                Source::Generated(_) => {
                    text::push_prefixed(bytes, self.first_in_sequence() + number)
                }
                Source::Listed(keys) => {
                    let count = keys.len() as u64;
                    assert!(
                        number < count,
                        "key {number} of {count} would repeat another"
                    );
                    bytes.extend_from_slice(&keys[((self.salt % count + number) % count) as usize]);
                }
            }
            bounds.push(bytes.len());
        }
        bounds
            .windows(2)
            .map(|pair| &bytes[pair[0]..pair[1]])
            .collect()
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            Some(kind) => kind.fmt(f),
            None => f.pad("file"),
        }
    }
}

impl fmt::Debug for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Workload({self})")
    }
}

/// Scales a random word to `0..bound`.
#[inline]
pub(crate) fn below(random: u64, bound: u64) -> u64 {
    ((u128::from(random) * u128::from(bound)) >> 64) as u64
}

#[cfg(test)]
mod tests;
