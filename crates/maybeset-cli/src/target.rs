//! The filter that `check`, `add` and `info` work on, wherever it is kept.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use maybeset::KeyHasher;
use maybeset::prelude::*;

use crate::args::KeyArgs;
use crate::description::Description;
use crate::filling::Filling;
use crate::store::{self, Lock};

/// A filter that is open for lookups.
pub trait CheckTarget {
    /// How keys must be hashed for it.
    fn key_hasher(&self) -> KeyHasher;

    /// Writes whether each key may be present.
    fn look_up(&mut self, hashes: &[u64], answers: &mut [bool]) -> Result<()>;
}

/// A filter that is open for inserts.
pub trait AddTarget {
    /// How keys must be hashed for it.
    fn key_hasher(&self) -> KeyHasher;

    fn add(&mut self, hashes: &[u64]) -> Result<()>;

    /// Makes the inserts last. `keys` is where they came from, for advice in an error.
    fn commit(self: Box<Self>, keys: &KeyArgs) -> Result<()>;
}

/// Names a filter.
#[derive(Args)]
pub struct TargetArgs {
    /// The filter file
    #[arg(value_name = "FILTER", value_hint = ValueHint::FilePath)]
    filter: PathBuf,
}

impl TargetArgs {
    pub fn open_to_check(&self) -> Result<Box<dyn CheckTarget>> {
        Ok(Box::new(store::load(&self.filter)?))
    }

    pub fn open_to_add(&self) -> Result<Box<dyn AddTarget>> {
        let lock = Lock::acquire(&self.filter)?;
        let filter = lock.load()?;
        let keys_before = filter.estimated_len();
        Ok(Box::new(LockedFile {
            lock,
            filling: Filling::new(filter, keys_before),
        }))
    }

    pub fn describe(&self) -> Result<Description> {
        Ok(Description::of(&store::load(&self.filter)?))
    }
}

impl CheckTarget for AnyFilter {
    fn key_hasher(&self) -> KeyHasher {
        *self.hasher()
    }

    fn look_up(&mut self, hashes: &[u64], answers: &mut [bool]) -> Result<()> {
        self.contains_hashes(hashes, answers);
        Ok(())
    }
}

struct LockedFile {
    lock: Lock,
    filling: Filling,
}

impl AddTarget for LockedFile {
    fn key_hasher(&self) -> KeyHasher {
        *self.filling.filter.hasher()
    }

    fn add(&mut self, hashes: &[u64]) -> Result<()> {
        self.filling
            .insert(hashes)
            .with_context(|| store::name(&self.lock.path))
    }

    fn commit(self: Box<Self>, keys: &KeyArgs) -> Result<()> {
        let Some(overfill) = self.filling.overfill() else {
            return self.lock.save(&self.filling.filter);
        };
        let inputs = [vec!["OLD_KEYS".to_owned()], keys.words()].concat();
        let command = overfill.remedy.command(&inputs, &self.lock.path);
        let advice =
            "Build a larger filter, where OLD_KEYS is the list of keys that this one holds";
        Err(overfill
            .error(advice, &command)
            .context(store::name(&self.lock.path)))
    }
}
