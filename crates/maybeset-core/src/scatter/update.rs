//! Changing a key's cells.

use fearless_simd::prelude::*;

use super::Scatter;
use super::probes::{Halves, LANES, VectorOfProbes};
use crate::pipeline::{CHUNK, distance, each_hash, take_answers, with_scratch};
use crate::{Isa, Prefetcher, with_simd};

/// An insert or a removal.
pub trait Update {
    /// Changes one cell. True if it was zero.
    fn change(bytes: &mut [u8], cell: u64) -> bool;

    /// For a removal, which a zero cell refuses: takes back the change of a cell that was not zero.
    ///
    /// Checking first would not do. A key can probe one counter twice, and is absent if that
    /// counter holds 1.
    const UNDO: Option<fn(&mut [u8], u64)> = None;
}

/// Changes one key's cells. True if an insert found a zero, or a removal none.
#[inline(always)]
fn apply<U: Update>(bytes: &mut [u8], cells: impl Iterator<Item = u64> + Clone) -> bool {
    let Some(undo) = U::UNDO else {
        let mut found_zero = false;
        for cell in cells {
            found_zero |= U::change(bytes, cell);
        }
        return found_zero;
    };
    let Some(changed) = cells.clone().position(
        #[inline(always)]
        |cell| U::change(bytes, cell),
    ) else {
        return true;
    };
    cells.take(changed).for_each(|cell| undo(bytes, cell));
    false
}

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// Applies `U` to the cells of `hash`.
    #[inline(always)]
    pub fn update<U: Update>(self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        if self.is_narrow() {
            apply::<U>(bytes, self.cells_if(true, hash))
        } else if self.fits_lanes() && self.hashes as usize <= LANES {
            let (halves, probes) = (bytemuck::cast(hash), VectorOfProbes::up_to(self.hashes));
            with_simd!(isa, simd => {
                let cells = *self.cells_for::<false, _>(simd, &halves, probes);
                apply::<U>(bytes, cells[..LANES.min(self.hashes as usize)].iter().map(|&cell| cell.into()))
            })
        } else {
            apply::<U>(bytes, self.cells_if(false, hash))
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
                |hash| apply::<U>(bytes, self.cells_if(false, hash)),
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
        // The last vector goes first, since its spare lanes land on the next key's first cells.
        for first in (0..self.hashes).step_by(LANES).rev() {
            let probes = VectorOfProbes::up_to(self.hashes.min(first + LANES as u32));
            let mut start = first as usize;
            for hash in hashes {
                self.cells_for::<IS_NARROW, S>(simd, hash, probes)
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
fn apply_all<U: Update>(
    bytes: &mut [u8],
    cells: &[u32],
    k: usize,
    mut answers: Option<&mut [bool]>,
) {
    if let (None, Some(answers)) = (U::UNDO, &mut answers) {
        for (answer, cells) in answers.iter_mut().zip(cells.chunks(k)) {
            *answer = apply::<U>(bytes, cells.iter().map(|&cell| cell.into()));
        }
        return;
    }
    if let Some(answers) = &mut answers {
        answers.fill(true);
    }
    let mut start = 0;
    while let (Some(changed), Some(undo)) = (change_run::<U>(bytes, &cells[start..]), U::UNDO) {
        let key = (start + changed) / k;
        for &cell in &cells[key * k..start + changed] {
            undo(bytes, cell.into());
        }
        if let Some(answers) = &mut answers {
            answers[key] = false;
        }
        start = (key + 1) * k;
    }
}

/// Changes the cells of many keys as one run, up to the first that refuses, and returns its index.
#[inline(always)]
fn change_run<U: Update>(bytes: &mut [u8], cells: &[u32]) -> Option<usize> {
    let mut refuses = |cell: u32| U::change(bytes, cell.into()) && U::UNDO.is_some();
    // Eight are read before any is changed, or each read would wait for the store before it.
    let (groups, rest) = cells.as_chunks::<8>();
    for (index, &group) in groups.iter().enumerate() {
        for (lane, cell) in group.into_iter().enumerate() {
            if refuses(cell) {
                return Some(index * 8 + lane);
            }
        }
    }
    let in_rest = rest.iter().position(|&cell| refuses(cell))?;
    Some(groups.len() * 8 + in_rest)
}
