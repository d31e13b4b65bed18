//! Seeded keys that are the same on every platform.
//!
//! A workload numbers its keys, and different numbers always give different keys. So after a
//! filter is given keys `0..n`, every key from `n` on is certainly not a member, and nothing has to
//! be stored to know it.

mod file;
mod queries;
mod text;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::ValueEnum;
pub use maybeset_core::split_mix;

pub use self::file::KeyFormat;
use self::file::{KeyFile, List};
pub use self::queries::Draws;
pub use crate::contender::SLICE;
use crate::contender::{Call, Instance, Keys};

/// The generated kinds of key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, ValueEnum)]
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
    /// Byte strings that all have 16 bytes, as UUIDs do.
    #[value(name = "bytes-16")]
    Bytes16,
    /// Byte strings that all have 40 bytes, as SHA-1 digests in hexadecimal do.
    #[value(name = "bytes-40")]
    Bytes40,
    /// Consecutive integers in the high 32 bits.
    Shifted,
    /// Consecutive multiples of a million.
    Strided,
    /// Consecutive integers with their bits reversed.
    BitReversed,
    /// The bits of consecutive whole numbers as `f64`.
    Floats,
    /// The points of a grid 1,024 wide, as two 32-bit halves.
    PackedPairs,
}

impl KeyKind {
    /// The kinds of integer whose structure a weak hash would let through.
    pub const STRUCTURED: [Self; 6] = [
        Self::Sequential,
        Self::Shifted,
        Self::Strided,
        Self::BitReversed,
        Self::Floats,
        Self::PackedPairs,
    ];

    /// How a structured kind makes its key from a counter below 2^32.
    fn pattern(self) -> Option<fn(u64) -> u64> {
        Some(match self {
            Self::Sequential => |count| count,
            Self::Shifted => |count| count << 32,
            Self::Strided => |count| count * 1_000_000,
            Self::BitReversed => u64::reverse_bits,
            Self::Floats => |count| (count as f64).to_bits(),
            Self::PackedPairs => |count| ((count / 1024) << 32) | (count % 1024),
            _ => return None,
        })
    }
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

#[derive(Clone)]
enum Source {
    Generated(KeyKind),
    File(Arc<KeyFile>),
}

/// A numbered sequence of distinct keys, and the way to query them. Cloning and reseeding are cheap.
#[derive(Clone)]
pub struct Workload {
    source: Source,
    salt: u64,
    /// The exponent of the Zipf distribution that queries follow, unless they are uniform.
    zipf: Option<f64>,
}

impl Workload {
    /// Generated keys.
    pub fn new(kind: KeyKind, seed: u64) -> Self {
        Self {
            source: Source::Generated(kind),
            salt: split_mix(seed, 0),
            zipf: None,
        }
    }

    /// Other keys of the same kind. A key file is started at another place.
    pub fn reseeded(&self, seed: u64) -> Self {
        Self {
            salt: split_mix(seed, 0),
            ..self.clone()
        }
    }

    /// The same keys, queried with a Zipf distribution of this exponent if there is one.
    pub fn skewed(self, zipf: Option<f64>) -> Self {
        Self { zipf, ..self }
    }

    /// The kind of key, or `None` for the user's own.
    pub fn kind(&self) -> Option<KeyKind> {
        match self.source {
            Source::Generated(kind) => Some(kind),
            Source::File(_) => None,
        }
    }

    /// Whether its keys are byte strings.
    pub fn is_text(&self) -> bool {
        self.with_keys(Vec::new(), |keys| matches!(keys, Keys::Bytes(_)))
    }

    /// How many distinct keys there are.
    pub fn available(&self) -> u64 {
        match &self.source {
            Source::Generated(KeyKind::Sequential) => 1 << text::NUMBER_BITS,
            Source::Generated(kind) if kind.pattern().is_some() => 1 << 31,
            Source::Generated(_) => 1 << text::NUMBER_BITS,
            Source::File(file) => file.distinct,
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
        // The structured kinds start their counter below 2^31.
        let (salt, first) = (self.salt, self.salt >> 33);
        let each = numbers.iter_mut();
        match &self.source {
            Source::Generated(KeyKind::Random) => each.for_each(|key| *key = split_mix(salt, *key)),
            Source::Generated(kind) => match kind.pattern() {
                Some(pattern) => each.for_each(|key| *key = pattern(first + *key)),
                None => {
                    return with_text(&numbers, f, |bytes, number| match kind {
                        KeyKind::Names => text::push_name(bytes, salt, number),
                        KeyKind::Urls => text::push_url(bytes, salt, number),
                        KeyKind::Bytes16 => text::push_fixed(bytes, salt, number, 16),
                        KeyKind::Bytes40 => text::push_fixed(bytes, salt, number, 40),
                        _ => text::push_prefixed(bytes, first + number),
                    });
                }
            },
            Source::File(file) => match &file.list {
                List::Integers(keys) => each.for_each(|key| *key = keys[file.place(salt, *key)]),
                List::Text(keys) => {
                    return with_text(&numbers, f, |bytes, number| {
                        bytes.extend_from_slice(&keys[file.place(salt, number)]);
                    });
                }
            },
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

    /// Inserts the keys of a range of numbers. A refusal is an error.
    pub fn fill(&self, filter: &mut dyn Instance, call: Call, numbers: Range<u64>) -> Result<()> {
        numbers.clone().step_by(SLICE).try_for_each(|start| {
            let slice = (start..numbers.end.min(start + SLICE as u64)).collect();
            self.with_keys(slice, |keys| filter.insert_all(call, keys))
        })
    }

    /// How many keys of a range of numbers the filter reports present.
    pub fn found(&self, filter: &dyn Instance, numbers: Range<u64>) -> u64 {
        let mut found = 0;
        self.slices(numbers, |keys| found += filter.count(keys));
        found
    }
}

/// Writes the keys end to end, so that a file's keys are in cache just as generated ones are.
fn with_text<R>(
    numbers: &[u64],
    f: impl FnOnce(Keys<'_>) -> R,
    push: impl Fn(&mut Vec<u8>, u64),
) -> R {
    let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
    for &number in numbers {
        push(&mut bytes, number);
        bounds.push(bytes.len());
    }
    let keys: Vec<&[u8]> = bounds
        .windows(2)
        .map(|pair| &bytes[pair[0]..pair[1]])
        .collect();
    f(Keys::Bytes(&keys))
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            Some(kind) => write!(f, "{kind}")?,
            None if self.replays() => write!(f, "replayed")?,
            None => write!(f, "file")?,
        }
        self.zipf
            .map_or(Ok(()), |exponent| write!(f, " zipf-{exponent}"))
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
