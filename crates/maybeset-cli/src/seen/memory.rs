//! The lines seen in one run.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result, ensure};
use maybeset::Error;
use maybeset::key::{HashKind, KeyHash, KeyHasher};
use maybeset::prelude::*;

use super::hash_set::HashSet;
use crate::recipe::first_capacity;
use crate::{filling, text, window};

/// Below this rate, a scalable filter takes more bits per key than the 64-bit hash itself.
const LOWEST_FILTER_FPR: f64 = 1e-12;

pub enum Memory {
    Filter(AnyFilter),
    /// The hashes themselves. Only collisions drop lines, so this reaches the true limit of the
    /// hash, of which a scalable filter allows a sixteenth.
    Hashes {
        hashes: HashSet,
        hasher: KeyHasher,
        fpr: f64,
    },
}

impl Memory {
    /// `lines` is the number of distinct lines, if it is known.
    pub fn new(fpr: f64, lines: Option<u64>, ignores_case: bool) -> Result<Self> {
        let filter = (fpr >= LOWEST_FILTER_FPR).then(|| scalable(fpr, lines, ignores_case));
        match filter {
            None | Some(Err(Error::BeyondHash { .. })) => {
                // The count is a slight overestimate, so a near miss is left to `insert`.
                check_hash_keeps(fpr, lines.map_or(1, |lines| lines - lines / 10))?;
                let seed = RandomState::new().hash_one(());
                Ok(Self::Hashes {
                    hashes: HashSet::default(),
                    hasher: KeyHasher::new(HashKind::Xxh3, seed).ignoring_ascii_case(ignores_case),
                    fpr,
                })
            }
            Some(filter) => filter.map(Self::Filter).context("--fpr"),
        }
    }

    pub fn hasher(&self) -> KeyHasher {
        match self {
            Self::Filter(filter) => *filter.hasher(),
            Self::Hashes { hasher, .. } => *hasher,
        }
    }

    /// Inserts in order, and tells which were new.
    pub fn insert(&mut self, batch: &[KeyHash], was_new: &mut Vec<bool>) -> Result<()> {
        match self {
            Self::Filter(filter) => {
                window::advance(filter, window::now());
                filling::insert(filter, batch, was_new)
            }
            Self::Hashes { hashes, fpr, .. } => {
                hashes.try_reserve(batch.len())?;
                was_new.clear();
                was_new.extend(batch.iter().map(|&hash| hashes.insert(hash)));
                check_hash_keeps(*fpr, hashes.len() as u64)
            }
        }
    }
}

/// If the distinct `lines` are known, the first stage holds them all, so that each costs one stage's
/// probes however many there are. It still grows if a file has.
fn scalable(fpr: f64, lines: Option<u64>, ignores_case: bool) -> Result<AnyFilter, Error> {
    let builder = ScalableFilter::builder().fpr(fpr);
    let builder = match lines {
        // Later stages are unlikely, so the first gets half of the rate.
        Some(lines) => builder.capacity(lines).tightening(0.5),
        None => builder.capacity(first_capacity(fpr)),
    };
    Ok(builder.ignore_ascii_case(ignores_case).build()?.into())
}

fn check_hash_keeps(fpr: f64, lines: u64) -> Result<()> {
    let most = (fpr * u64::MAX as f64) as u64;
    ensure!(
        lines <= most,
        "a 64-bit hash keeps a rate of {} for at most {} distinct lines; give a higher --fpr",
        text::rate(fpr),
        text::count(most)
    );
    Ok(())
}
