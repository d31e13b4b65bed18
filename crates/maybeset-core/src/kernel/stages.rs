//! Batch calls on a filter of several stages, which has a key if any stage has it.

use core::mem::take;

use fearless_simd::{Simd, u64x4};

use super::Isa;
use super::pipeline::{distance, with_columns, with_scratch};
use super::survivors::{mark_survivors, number_rows, retain};
use super::tuning::{CHUNK, FEWEST_KEYS_PER_STAGE};
use crate::{Lookup, with_simd};

/// What to do with a new key for which there is no room within the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhenFull {
    /// Return an error.
    Refuse,
    /// Put it in the last stage, whose rate then rises.
    Overfill,
}

/// How many more keys a full stage of `capacity` takes before a failed growth is tried again.
/// Sizing a stage and asking for its memory takes as long as a hundred inserts.
#[must_use]
pub fn overfill_step(capacity: u64) -> u64 {
    (capacity / 16).max(4096)
}

/// One of the filters that a larger one is made of.
pub trait Stage {
    /// The hash that this stage sees, so that stages probe independent positions.
    fn own(&self, hash: u64) -> u64;

    /// The filter, which takes [`own`](Self::own) hashes.
    fn filter(&self) -> &impl Lookup;
}

/// Whether a batch is too short to repay a pass for each stage, if the largest stage has `bytes`.
/// Out of cache, it is repaid sooner.
#[inline(always)]
pub fn goes_key_by_key(keys: usize, bytes: usize) -> bool {
    keys < FEWEST_KEYS_PER_STAGE[usize::from(distance(bytes, 1) > 0)]
}

/// Writes to `answers` whether any of `stages` has each hash. It asks the last stage first.
pub fn any_has_many(isa: Isa, stages: &[impl Stage], hashes: &[u64], answers: &mut [bool]) {
    for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
        with_absent(isa, stages, hashes, |absent| {
            mark_survivors(absent.owners, answers, false);
        });
    }
}

/// Gives `insert` the `open` stage with its own form of those `hashes`, at most a chunk, that no
/// `closed` stage has. It returns how many of them were new there, and `was_new` says which.
pub fn insert_absent<T: Stage>(
    isa: Isa,
    (closed, open): (&[impl Stage], &mut T),
    hashes: &[u64],
    was_new: Option<&mut [bool]>,
    insert: impl FnOnce(&mut T, &[crate::KeyHash], &mut [bool]),
) -> u64 {
    with_absent(isa, closed, hashes, |mut absent| {
        absent.rehash_for(open);
        insert(open, bytemuck::cast_slice(absent.own), absent.answers);
        if let Some(was_new) = was_new {
            was_new.fill(false);
            for (&owner, &added) in absent.owners.iter().zip(&*absent.answers) {
                was_new[owner as usize - 1] = added;
            }
        }
        let added = absent.answers.iter().map(|&added| u16::from(added));
        added.sum::<u16>().into()
    })
}

/// Keys of a batch, in order. The columns are equally long.
struct Rows<'a> {
    /// Each key's index in the batch, plus one.
    owners: &'a mut [u64],
    hashes: &'a mut [u64],
    /// Room for one stage's own hashes, and for its answers.
    own: &'a mut [u64],
    answers: &'a mut [bool],
}

/// Lends `work` those of `hashes`, at most a chunk, that none of `stages` has.
fn with_absent<R>(
    isa: Isa,
    stages: &[impl Stage],
    hashes: &[u64],
    work: impl FnOnce(Rows<'_>) -> R,
) -> R {
    let padded = hashes.len().next_multiple_of(4);
    with_columns(padded, |[owners, live, own]| {
        with_scratch(padded, |answers| {
            let mut rows = Rows {
                owners,
                hashes: live,
                own,
                answers,
            };
            let table = &mut rows;
            let len = with_scratch(
                padded,
                |is_found| with_simd!(isa, simd => table.keep_absent(simd, stages, hashes, is_found)),
            );
            work(rows.first(len))
        })
    })
}

impl Rows<'_> {
    #[inline(always)]
    fn first(&mut self, len: usize) -> Rows<'_> {
        Rows {
            owners: &mut self.owners[..len],
            hashes: &mut self.hashes[..len],
            own: &mut self.own[..len],
            answers: &mut self.answers[..len],
        }
    }

    /// Fills `own` with the hashes as `stage` sees them.
    #[inline(always)]
    fn rehash_for(&mut self, stage: &impl Stage) {
        for (own, &hash) in self.own.iter_mut().zip(&*self.hashes) {
            *own = stage.own(hash);
        }
    }

    /// Leaves the absent ones of `hashes` at the front, and counts them. `is_found` is zeroed room
    /// for one byte per row, which is far cheaper to update after each stage than its owner.
    #[inline(always)]
    fn keep_absent<S: Simd>(
        &mut self,
        simd: S,
        stages: &[impl Stage],
        hashes: &[u64],
        is_found: &mut [u8],
    ) -> usize {
        let (mut len, mut found) = (hashes.len(), 0);
        number_rows(self.owners);
        self.hashes[..len].copy_from_slice(hashes);
        for (earlier, stage) in stages.iter().enumerate().rev() {
            let mut rows = self.first(len);
            rows.rehash_for(stage);
            stage
                .filter()
                .contains_many_unchecked(bytemuck::cast_slice(rows.own), rows.answers);
            for (is_found, &present) in is_found.iter_mut().zip(&*rows.answers) {
                *is_found |= u8::from(present);
                found += u16::from(present);
            }
            // Dropping a few rows costs more than asking the remaining stages about them.
            if usize::from(found) * earlier * 2 > len || (earlier == 0 && found > 0) {
                for (owner, is_found) in rows.owners.iter_mut().zip(&mut *is_found) {
                    *owner &= u64::from(take(is_found)).wrapping_sub(1);
                }
                len = retain::<S, u64x4<S>, 2>(simd, len, [self.owners, self.hashes]);
                found = 0;
            }
        }
        len
    }
}
