//! Changing a key's cells.

use fearless_simd::prelude::*;

use super::Scatter;
use super::probes::{Halves, LANES};
use crate::pipeline::{CHUNK, distance, each_hash, take_answers, with_scratch};
use crate::{Isa, Prefetcher, with_simd};

/// An insert or a removal.
pub trait Update {
    /// Whether each cell is changed without regard to the others, so that those of many keys can be
    /// applied as one run.
    const IS_PER_CELL: bool;

    /// Changes one key's cells, and returns the call's answer.
    fn apply(bytes: &mut [u8], cells: impl ExactSizeIterator<Item = u64> + Clone) -> bool;
}

#[inline(always)]
fn apply_listed<U: Update>(bytes: &mut [u8], cells: &[u32]) -> bool {
    U::apply(bytes, cells.iter().map(|&cell| cell.into()))
}

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// Applies `U` to the cells of `hash`.
    #[inline(always)]
    pub fn update<U: Update>(self, bytes: &mut [u8], hash: u64) -> bool {
        if self.is_narrow() {
            U::apply(bytes, self.cells_if(true, hash))
        } else {
            U::apply(bytes, self.cells_if(false, hash))
        }
    }

    /// [`update`](Self::update) for each hash in order. The slices are equally long.
    pub fn update_many<U: Update>(
        self,
        isa: Isa,
        bytes: &mut [u8],
        hashes: &[u64],
        mut answers: Option<&mut [bool]>,
    ) {
        if !self.is_near() {
            let prefetcher = Prefetcher::new(bytes);
            return with_simd!(isa, _ => each_hash(
                hashes,
                answers,
                distance(bytes.len(), self.hashes),
                #[inline(always)]
                |hash| self.prefetch(prefetcher, hash),
                #[inline(always)]
                |hash| U::apply(bytes, self.cells_if(false, hash)),
            ));
        }
        let k = self.hashes as usize;
        // Capped first, or a long batch would overflow the product on a 32-bit target.
        with_scratch(hashes.len().clamp(1, CHUNK) * k + LANES, |list| {
            with_simd!(isa, simd => for hashes in hashes.chunks((list.len() - LANES) / k) {
                if self.is_narrow() {
                    self.list::<true, _>(simd, bytemuck::cast_slice(hashes), list);
                } else {
                    self.list::<false, _>(simd, bytemuck::cast_slice(hashes), list);
                }
                let answers = take_answers(&mut answers, hashes.len());
                apply_all::<U>(bytes, &list[..hashes.len() * k], k, answers);
            });
        });
    }

    /// Writes the k cells of each hash in a near filter to `list`, which has room for the rest
    /// of the last vector. Reading them back costs half as much as taking them out of the vectors.
    #[inline(always)]
    fn list<const IS_NARROW: bool, S: Simd>(self, simd: S, hashes: &[Halves], list: &mut [u32]) {
        // The last group goes first, since its spare lanes land on the next key's first cells.
        for group in (0..self.groups()).rev() {
            let mut start = group * LANES;
            for hash in hashes {
                self.group_of::<IS_NARROW, S>(simd, hash, group)
                    .store_slice(&mut list[start..start + LANES]);
                start += self.hashes as usize;
            }
        }
    }

    /// Starts loading every cell of `hash` in a far filter.
    #[inline(always)]
    pub(super) fn prefetch(self, prefetcher: Prefetcher, hash: u64) {
        for cell in self.cells_if(false, hash) {
            prefetcher.fetch(Self::byte_of(cell));
        }
    }
}

/// Applies `U` to each run of `k` cells.
#[inline(always)]
fn apply_all<U: Update>(bytes: &mut [u8], cells: &[u32], k: usize, answers: Option<&mut [bool]>) {
    if let Some(answers) = answers {
        for (answer, cells) in answers.iter_mut().zip(cells.chunks(k)) {
            *answer = apply_listed::<U>(bytes, cells);
        }
    } else if U::IS_PER_CELL {
        let (unrolled, rest) = cells.as_chunks::<8>();
        for &cells in unrolled {
            apply_listed::<U>(bytes, &cells);
        }
        apply_listed::<U>(bytes, rest);
    } else {
        for cells in cells.chunks(k) {
            apply_listed::<U>(bytes, cells);
        }
    }
}
