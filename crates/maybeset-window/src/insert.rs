//! Adding keys to the newest generation.

use maybeset_core::kernel::pipeline::{check_answers, take_answers, with_scratch};
use maybeset_core::kernel::stages::{
    Stage as _, WhenFull, any_has_many, insert_absent, overfill_step,
};
use maybeset_core::kernel::tuning::CHUNK;
use maybeset_core::variant::Geometry;
use maybeset_core::{Error, Filter, Key, KeyHash, TryInsert, with_simd};

use crate::WindowFilter;
use crate::stage::{any_has, load};

impl WindowFilter {
    /// How many more keys the last stage takes before the ring must turn or grow.
    #[inline(always)]
    fn room(&self, when_full: WhenFull) -> u64 {
        let last = self.last();
        let room = last.capacity.saturating_sub(last.keys);
        match when_full {
            WhenFull::Overfill => room.max(self.overfill_to.saturating_sub(last.keys)),
            WhenFull::Refuse => room.min(self.keys_to_hash_limit()),
        }
    }

    fn keys_to_hash_limit(&self) -> u64 {
        match self.plan.period {
            None => u64::MAX,
            Some(_) => self.plan.max_keys().saturating_sub(load(&self.stages)),
        }
    }

    #[inline(always)]
    fn add(&mut self, hash: u64, when_full: WhenFull) -> Result<bool, Error> {
        if self.room(when_full) == 0 {
            return self.add_without_room(hash, when_full);
        }
        Ok(self.add_to_last(hash))
    }

    #[inline(always)]
    fn add_to_last(&mut self, hash: u64) -> bool {
        with_simd!(self.hasher.isa(), _, isa => {
            let Some((open, others)) = self.stages.split_last_mut() else {
                return false;
            };
            let (older, closed) = others.split_at(self.newest);
            if any_has(isa, closed, hash) {
                return false;
            }
            let is_renewal = any_has(isa, older, hash);
            let (geometry, own) = (*open.geometry(), open.own(hash));
            let was_added = geometry.insert(isa, open.filter.as_bytes_mut(), own);
            open.keys += u64::from(was_added | self.plan.period.is_none());
            was_added & !is_renewal
        })
    }

    #[cold]
    fn add_without_room(&mut self, hash: u64, when_full: WhenFull) -> Result<bool, Error> {
        let isa = self.hasher.isa();
        // Asked first, so that the answer is that of a lookup just before the insert.
        let was_new = !any_has(isa, &self.stages, hash);
        if self.plan.period.is_none() {
            self.turn_idle(1);
        } else if any_has(isa, &self.stages[self.newest..], hash) {
            return Ok(false);
        } else if when_full == WhenFull::Refuse && self.keys_to_hash_limit() == 0 {
            return Err(Error::Full {
                max_keys: self.plan.max_keys(),
                fpr: self.plan.target.fpr,
            });
        } else if let Err(error) = self.grow() {
            if when_full == WhenFull::Refuse {
                return Err(error);
            }
            self.overfill_to = self.last().keys + overfill_step(self.last().capacity);
        }
        self.add_to_last(hash);
        Ok(was_new)
    }

    fn add_many(
        &mut self,
        mut hashes: &[u64],
        mut was_new: Option<&mut [bool]>,
        when_full: WhenFull,
    ) -> Result<(), Error> {
        check_answers(hashes.len(), was_new.as_deref());
        while !hashes.is_empty() {
            // No more at once than the last stage has room for, so the ring cannot change midway.
            let room = self.room(when_full).clamp(1, CHUNK as u64) as usize;
            let now;
            (now, hashes) = hashes.split_at(room.min(hashes.len()));
            let mut answers = take_answers(&mut was_new, now.len());
            if !self.starts_key_by_key(now) {
                self.add_within_room(now, answers);
                continue;
            }
            for (index, &hash) in now.iter().enumerate() {
                let added = self.add(hash, when_full)?;
                if let Some(answers) = &mut answers {
                    answers[index] = added;
                }
            }
        }
        Ok(())
    }

    fn add_within_room(&mut self, hashes: &[u64], mut was_new: Option<&mut [bool]>) {
        let Some((open, others)) = self.stages.split_last_mut() else {
            return;
        };
        let (isa, (older, closed)) = (self.hasher.isa(), others.split_at(self.newest));
        let added = insert_absent(
            isa,
            (closed, open),
            hashes,
            was_new.as_deref_mut(),
            |open, own, added| open.filter.insert_many_unchecked(own, Some(added)),
        );
        open.keys += self.plan.period.map_or(hashes.len() as u64, |_| added);

        // The older generations are read only to tell a renewal from a new key.
        if let Some(was_new) = was_new {
            with_scratch(hashes.len(), |is_renewal| {
                any_has_many(isa, older, hashes, is_renewal);
                for (was_new, is_renewal) in was_new.iter_mut().zip(is_renewal) {
                    *was_new &= !*is_renewal;
                }
            });
        }
    }
}

impl Filter for WindowFilter {
    #[inline]
    fn insert_unchecked(&mut self, hash: KeyHash) -> bool {
        matches!(self.add(hash.bits(), WhenFull::Overfill), Ok(true))
    }

    fn insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        let outcome = self.add_many(KeyHash::bits_of(hashes), was_new, WhenFull::Overfill);
        debug_assert!(outcome.is_ok(), "overfilling refuses nothing");
    }

    /// Frees what bursts took, and keeps the time.
    fn clear(&mut self) {
        self.turn_idle(u64::MAX);
    }
}

impl TryInsert for WindowFilter {
    fn try_insert_many_unchecked(
        &mut self,
        hashes: &[KeyHash],
        was_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        self.add_many(KeyHash::bits_of(hashes), was_new, WhenFull::Refuse)
    }
}

impl<K: Key> Extend<K> for WindowFilter {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}
