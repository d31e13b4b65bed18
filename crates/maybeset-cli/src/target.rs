//! The filter that `check`, `add` and `info` work on, wherever it is kept.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use maybeset::key::{KeyHash, KeyHasher};
use maybeset::prelude::*;
use maybeset_valkey::SharedFilter;

use crate::description::Description;
use crate::filling::Filling;
use crate::input::KeyArgs;
use crate::server::{self, Adding, RiskArgs, ServerArgs};
use crate::store::{self, Lock};
use crate::{failure, window};

/// A filter that is open for lookups.
pub trait CheckTarget {
    /// How keys must be hashed for it.
    fn key_hasher(&self) -> KeyHasher;

    /// Writes whether each key may be present.
    fn look_up(&mut self, hashes: &[KeyHash], answers: &mut [bool]) -> Result<()>;
}

/// A filter that is open for inserts.
pub trait AddTarget {
    /// How keys must be hashed for it.
    fn key_hasher(&self) -> KeyHasher;

    fn add(&mut self, hashes: &[KeyHash]) -> Result<()>;

    /// Makes the inserts last. `keys` is where they came from, for advice in an error.
    fn commit(&mut self, keys: &KeyArgs) -> Result<()>;

    fn describe(&mut self) -> Result<Description>;
}

/// Names a filter.
#[derive(Args)]
pub struct TargetArgs {
    /// The filter file, or a server such as redis://host:port, with --name
    #[arg(value_name = "FILTER", value_hint = ValueHint::FilePath)]
    filter: PathBuf,

    #[command(flatten)]
    server: ServerArgs,
}

impl TargetArgs {
    pub fn open_to_check(&self) -> Result<Box<dyn CheckTarget>> {
        if let Some(url) = self.url()? {
            return Ok(Box::new(self.server.open_to_read(url)?));
        }
        Ok(Box::new(store::load(&self.filter)?))
    }

    pub fn open_to_add(&self, risks: &RiskArgs) -> Result<Box<dyn AddTarget>> {
        if let Some(url) = self.url()? {
            return Ok(Box::new(Adding::new(self.server.open(url, risks)?)));
        }
        let lock = Lock::acquire(&self.filter)?;
        let filter = lock.load()?;
        if filter.kind().holds_fixed_list() {
            let refusal = maybeset::Error::FixedList(filter.variant());
            return Err(refusal).context(store::name(&self.filter));
        }
        let keys_before = filter.estimated_len();
        Ok(Box::new(LockedFile {
            lock,
            filling: Filling::new(filter, keys_before),
        }))
    }

    pub fn describe(&self) -> Result<Description> {
        Ok(match self.url()? {
            Some(url) => Description::of_shared(&self.server.open_to_read(url)?.describe()?),
            None => Description::of(&store::load(&self.filter)?),
        })
    }

    /// None for a file.
    fn url(&self) -> Result<Option<&str>> {
        let url = self.filter.to_str().filter(|word| server::is_url(word));
        if url.is_none() {
            self.server.check_unused()?;
        }
        Ok(url)
    }
}

impl CheckTarget for AnyFilter {
    fn key_hasher(&self) -> KeyHasher {
        *self.hasher()
    }

    fn look_up(&mut self, hashes: &[KeyHash], answers: &mut [bool]) -> Result<()> {
        window::keep_time(self);
        self.contains_many_unchecked(hashes, answers);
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

    fn add(&mut self, hashes: &[KeyHash]) -> Result<()> {
        self.filling
            .insert(hashes)
            .with_context(|| store::name(&self.lock.path))
    }

    fn commit(&mut self, keys: &KeyArgs) -> Result<()> {
        let Some(overfill) = self.filling.overfill() else {
            self.lock.save(&self.filling.filter)?;
            if let Some(window) = self.filling.outrun_window() {
                let name = store::name(&self.lock.path);
                failure::note(&format!(
                    "warning: {name}: old keys were forgotten, since it remembers {window}"
                ));
            }
            return Ok(());
        };
        let inputs = [vec!["OLD_KEYS".to_owned()], keys.words()].concat();
        let command = overfill.remedy.command(&inputs, &self.lock.path);
        let advice =
            "Build a larger filter, where OLD_KEYS is the list of keys that this one holds";
        Err(overfill
            .error(advice, &command)
            .context(store::name(&self.lock.path)))
    }

    fn describe(&mut self) -> Result<Description> {
        Ok(Description::of(&self.filling.filter))
    }
}

impl CheckTarget for SharedFilter {
    fn key_hasher(&self) -> KeyHasher {
        *self.shape().hasher()
    }

    fn look_up(&mut self, hashes: &[KeyHash], answers: &mut [bool]) -> Result<()> {
        Ok(self.contains_many_unchecked(hashes, answers)?)
    }
}

impl AddTarget for Adding {
    fn key_hasher(&self) -> KeyHasher {
        Adding::key_hasher(self)
    }

    fn add(&mut self, hashes: &[KeyHash]) -> Result<()> {
        Adding::add(self, hashes)
    }

    fn commit(&mut self, _: &KeyArgs) -> Result<()> {
        Ok(())
    }

    fn describe(&mut self) -> Result<Description> {
        Ok(Description::of_shared(&self.filter.describe()?))
    }
}
