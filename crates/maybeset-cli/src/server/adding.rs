//! Inserts that cannot be taken back, so overfilling is refused before they are sent.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use maybeset::{KeyHash, KeyHasher};
use maybeset_valkey::{Error, SharedFilter};

use crate::{filling, text};

/// How often the filter is measured while its capacity in keys goes in. Measuring again, unlike
/// counting, also sees what other clients add.
const CHECKS_A_CAPACITY: u64 = 50;

pub struct Adding {
    pub filter: SharedFilter,
    keys_added: u64,
    /// The value of `keys_added` that may be reached before the next check.
    cleared_to: u64,
}

impl Adding {
    pub fn new(filter: SharedFilter) -> Self {
        Self {
            filter,
            keys_added: 0,
            cleared_to: 0,
        }
    }

    fn insert(&mut self, hashes: &[KeyHash]) -> Result<()> {
        let total = self.keys_added + hashes.len() as u64;
        if let Some(target) = self.filter.shape().target()
            && total > self.cleared_to
        {
            self.check_room(hashes)?;
            self.cleared_to = total + target.capacity / CHECKS_A_CAPACITY;
        }
        self.filter.insert_many_unchecked(hashes, None)?;
        self.keys_added = total;
        Ok(())
    }

    fn check_room(&mut self, hashes: &[KeyHash]) -> Result<()> {
        let mut present = vec![false; hashes.len()];
        match self.filter.contains_many_unchecked(hashes, &mut present) {
            // It cannot be measured, and is being refilled.
            Err(Error::Stopped { .. }) => return Ok(()),
            result => result?,
        }
        // A rebuild may have changed it.
        let Some(target) = self.filter.shape().target() else {
            return Ok(());
        };
        let absent = hashes.iter().zip(present).filter(|(_, present)| !present);
        let new = absent.collect::<HashSet<_>>().len() as u64;
        let keys = self.filter.describe()?.estimated_len.saturating_add(new);
        let fpr = self.filter.shape().expected_fpr(keys);
        ensure!(
            new == 0 || !filling::is_overfull(target, keys, fpr),
            "{}\nStop the other writers, build a larger filter from all the keys, \
             and push it with --force",
            filling::too_many_keys(target, fpr)
        );
        Ok(())
    }

    pub fn key_hasher(&self) -> KeyHasher {
        *self.filter.shape().hasher()
    }

    pub fn add(&mut self, hashes: &[KeyHash]) -> Result<()> {
        self.insert(hashes).with_context(|| match self.keys_added {
            0 => self.filter.name().to_owned(),
            added => format!("{}, after {} keys", self.filter.name(), text::count(added)),
        })
    }
}
