//! Finding the keys of a batch that no stage has.

use core::mem::take;

use fearless_simd::{Simd, u64x4};
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::pipeline::{with_columns, with_scratch};
use maybeset_core::kernel::survivors::{number_rows, retain};
use maybeset_core::{Lookup, with_simd};

use crate::Stage;

/// Keys of a batch, in order. The columns are equally long.
pub(crate) struct Rows<'a> {
    /// Each key's index in the batch, plus one.
    pub owners: &'a mut [u64],
    pub hashes: &'a mut [u64],
    /// Room for one stage's own hashes, and for its answers.
    pub own: &'a mut [u64],
    pub answers: &'a mut [bool],
}

/// Lends `work` those of `hashes`, at most a chunk, that none of `stages` has.
pub(crate) fn with_absent<F: Lookup, R>(
    isa: Isa,
    stages: &[Stage<F>],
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
    pub fn rehash_for<F>(&mut self, stage: &Stage<F>) {
        for (own, &hash) in self.own.iter_mut().zip(&*self.hashes) {
            *own = stage.own(hash);
        }
    }

    /// Leaves the absent ones of `hashes` at the front, and counts them. `is_found` is zeroed room
    /// for one byte per row, which is far cheaper to update after each stage than its owner.
    #[inline(always)]
    fn keep_absent<S: Simd, F: Lookup>(
        &mut self,
        simd: S,
        stages: &[Stage<F>],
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
                .filter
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
