//! The user's own keys and queries.

use std::collections::HashMap;
use std::fs;
use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use maybeset_input::{Batch, Reader};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::{Source, Workload};

/// How a file holds its keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum KeyFormat {
    /// One key on each line.
    #[default]
    Lines,
    /// Little-endian 64-bit integers, end to end.
    U64,
}

pub(super) enum List {
    Text(Vec<Box<[u8]>>),
    Integers(Vec<u64>),
}

pub(super) struct KeyFile {
    /// The distinct keys, shuffled, and after them the queries that are not among them.
    pub list: List,
    pub distinct: u64,
    /// The queries to replay, as places in `list`. Empty without a query file.
    pub queries: Vec<u64>,
}

impl KeyFile {
    /// The order of the keys depends only on the set of them.
    pub fn new<T: Clone + Ord + Hash>(
        mut keys: Vec<T>,
        queries: Option<Vec<T>>,
        list: fn(Vec<T>) -> List,
    ) -> Result<Self> {
        keys.sort_unstable();
        keys.dedup();
        let distinct = keys.len() as u64;
        ensure!(
            distinct >= 2,
            "too few keys: {distinct} distinct, and a test needs members and non-members"
        );
        keys.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
        let mut replayed = Vec::new();
        if let Some(queries) = queries {
            ensure!(!queries.is_empty(), "the file of queries is empty");
            let mut places: HashMap<T, u64> = keys.iter().cloned().zip(0..).collect();
            for query in queries {
                replayed.push(*places.entry(query).or_insert_with_key(|query| {
                    keys.push(query.clone());
                    keys.len() as u64 - 1
                }));
            }
        }
        Ok(Self {
            list: list(keys),
            distinct,
            queries: replayed,
        })
    }

    /// Where the key of this number is. The salt says where among the distinct keys to start.
    pub fn place(&self, salt: u64, number: u64) -> usize {
        self.rotated(number, salt % self.distinct) as usize
    }

    /// The inverse of [`place`](Self::place).
    pub fn number(&self, salt: u64, place: u64) -> u64 {
        self.rotated(place, self.distinct - salt % self.distinct)
    }

    fn rotated(&self, index: u64, by: u64) -> u64 {
        if index < self.distinct {
            (index + by) % self.distinct
        } else {
            index
        }
    }
}

impl Workload {
    /// The distinct keys of one file, and the queries of another to replay.
    pub(crate) fn from_files(
        keys: &Path,
        queries: Option<&Path>,
        format: KeyFormat,
    ) -> Result<Self> {
        let file = match format {
            KeyFormat::Lines => {
                KeyFile::new(lines(keys)?, queries.map(lines).transpose()?, List::Text)
            }
            KeyFormat::U64 => KeyFile::new(
                words(keys)?,
                queries.map(words).transpose()?,
                List::Integers,
            ),
        };
        file.map(Self::of_file)
            .with_context(|| format!("cannot use {}", keys.display()))
    }

    pub(super) fn of_file(file: KeyFile) -> Self {
        Self {
            source: Source::File(Arc::new(file)),
            salt: 0,
            zipf: None,
        }
    }
}

fn lines(path: &Path) -> Result<Vec<Box<[u8]>>> {
    let mut reader = Reader::open(path)?;
    let (mut batch, mut keys) = (Batch::default(), Vec::new());
    let hint = "cannot read keys as lines (binary keys need --key-format u64)";
    while reader.read(&mut batch).context(hint)? {
        keys.extend(batch.keys().map(Box::from));
    }
    Ok(keys)
}

fn words(path: &Path) -> Result<Vec<u64>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (words, rest) = bytes.as_chunks();
    ensure!(
        rest.is_empty(),
        "{} has {} bytes, which is not a whole number of 64-bit keys",
        path.display(),
        bytes.len()
    );
    Ok(words.iter().copied().map(u64::from_le_bytes).collect())
}
