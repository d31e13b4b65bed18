//! Adding keys to the chain.

use maybeset_core::kernel::pipeline::{check_answers, take_answers};
use maybeset_core::kernel::stages::{Stage as _, WhenFull, insert_absent, overfill_step};
use maybeset_core::kernel::tuning::CHUNK;
use maybeset_core::variant::{Fixed, Geometry};
use maybeset_core::{Error, Filter, Key, KeyHash, Target, TryInsert, with_simd};

use crate::Scalable;
use crate::lookup::any_has;
use crate::{OpenStageFilter, StageGeometry};

impl<F: OpenStageFilter> Scalable<F> {
    #[inline(always)]
    fn add(&mut self, hash: u64, when_full: WhenFull) -> Result<bool, Error> {
        let chain = &*self;
        if with_simd!(self.hasher.isa(), _, isa => any_has(isa, &chain.stages[..chain.stages.len() - 1], hash))
        {
            return Ok(false);
        }
        if self.room_for(when_full) == 0 && !self.make_room(hash, when_full)? {
            return Ok(false);
        }
        let last = self.stages.len() - 1;
        let stage = &mut self.stages[last];
        let was_new = stage
            .filter
            .insert_unchecked(KeyHash::from_bits_unchecked(stage.own(hash)));
        self.count(was_new.into());
        Ok(was_new)
    }

    /// Readies the last stage for `hash`. False if it already has it: only a new key adds a stage.
    #[cold]
    fn make_room(&mut self, hash: u64, when_full: WhenFull) -> Result<bool, Error> {
        let last = &self.stages[self.stages.len() - 1];
        if last
            .geometry()
            .contains(self.hasher.isa(), last.filter.words(), last.own(hash))
        {
            return Ok(false);
        }
        if when_full == WhenFull::Refuse && self.stored() >= self.plan.max_keys() {
            let Target { fpr, .. } = self.plan.target();
            return Err(Error::Full {
                max_keys: self.plan.max_keys(),
                fpr,
            });
        }
        let capacity = last.capacity;
        if last.keys >= capacity
            && let Err(error) = self.grow()
        {
            if when_full == WhenFull::Refuse {
                return Err(error);
            }
            self.overfill = overfill_step(capacity);
        } else if self.room == 0 {
            let last = &self.stages[self.stages.len() - 1];
            self.overfill = last.capacity - last.keys;
        }
        Ok(true)
    }

    #[inline(always)]
    fn room_for(&self, when_full: WhenFull) -> u64 {
        match when_full {
            WhenFull::Refuse => self.room,
            WhenFull::Overfill => self.room.max(self.overfill),
        }
    }

    #[inline(always)]
    fn count(&mut self, added: u64) {
        let last = self.stages.len() - 1;
        self.stages[last].keys = self.stages[last].keys.saturating_add(added);
        self.room = self.room.saturating_sub(added);
        self.overfill = self.overfill.saturating_sub(added);
    }

    fn add_many(
        &mut self,
        mut hashes: &[u64],
        mut was_new: Option<&mut [bool]>,
        when_full: WhenFull,
    ) -> Result<(), Error> {
        check_answers(hashes.len(), was_new.as_deref());
        while !hashes.is_empty() {
            // No more at once than the last stage has room for, so it cannot close midway.
            let len = hashes
                .len()
                .min(self.room_for(when_full).clamp(1, CHUNK as u64) as usize);
            let (now, mut answers) = (&hashes[..len], take_answers(&mut was_new, len));
            if self.goes_key_by_key(len) {
                self.prefetch(now);
                for (index, &hash) in now.iter().enumerate() {
                    let added = self.add(hash, when_full)?;
                    if let Some(answers) = &mut answers {
                        answers[index] = added;
                    }
                }
            } else {
                self.add_within_room(now, answers);
            }
            hashes = &hashes[len..];
        }
        Ok(())
    }

    fn add_within_room(&mut self, hashes: &[u64], was_new: Option<&mut [bool]>) {
        let Some((stage, closed)) = self.stages.split_last_mut() else {
            return;
        };
        let added = insert_absent(
            self.hasher.isa(),
            (closed, stage),
            hashes,
            was_new,
            |stage, own, added| stage.filter.insert_many_unchecked(own, Some(added)),
        );
        self.count(added);
    }
}

impl<F: OpenStageFilter> Filter for Scalable<F> {
    #[inline]
    fn insert_unchecked(&mut self, hash: KeyHash) -> bool {
        self.add(hash.bits(), WhenFull::Overfill) == Ok(true)
    }

    fn insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        let outcome = self.add_many(KeyHash::bits_of(hashes), was_new, WhenFull::Overfill);
        debug_assert!(outcome.is_ok(), "overfilling refuses nothing");
    }

    /// Frees every stage but the first.
    fn clear(&mut self) {
        self.stages.truncate(1);
        self.stages[0].filter.clear();
        self.stages[0].keys = 0;
        self.recount_room();
    }
}

impl<F: OpenStageFilter> TryInsert for Scalable<F> {
    fn try_insert_many_unchecked(
        &mut self,
        hashes: &[KeyHash],
        was_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        self.add_many(KeyHash::bits_of(hashes), was_new, WhenFull::Refuse)
    }
}

impl<G: StageGeometry, K: Key> Extend<K> for Scalable<Fixed<G>> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}
