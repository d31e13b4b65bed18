//! Changing a key's cells.

use fearless_simd::prelude::*;

use super::Scatter;
use super::probes::{LANES, VectorOfProbes, advance_lanes, first_terms};
use crate::pipeline::{CHUNK, distance, each_hash, take_answers, with_scratch};
use crate::{Isa, Prefetcher, with_simd};

/// One cell of each key of a group.
type Row = [u32; LANES];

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
        } else if self.fits_a_vector() {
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
        let (k, (groups, rest)) = (self.hashes as usize, hashes.as_chunks::<LANES>());
        if !groups.is_empty() {
            // Capped first, or a long batch would overflow the product on a 32-bit target.
            with_scratch(groups.len().min(CHUNK) * k * LANES, |list| {
                let (rows, bytes, answers) = (list.as_chunks_mut().0, &mut *bytes, &mut answers);
                with_simd!(isa, simd => for groups in groups.chunks(rows.len() / k) {
                    if self.is_narrow() {
                        self.list::<true, _>(simd, groups, rows);
                    } else {
                        self.list::<false, _>(simd, groups, rows);
                    }
                    for group in 0..groups.len() {
                        apply_group::<U>(bytes, &rows[group * k..][..k], take_answers(answers, LANES));
                    }
                });
            });
        }
        each_hash(
            rest,
            answers,
            0,
            |_| (),
            |hash| self.update::<U>(isa, bytes, hash),
        );
    }

    /// Writes k rows for each group of keys in a near filter. Reading cells back costs half as much
    /// as taking them out of the vectors.
    #[inline(always)]
    fn list<const IS_NARROW: bool, S: Simd>(
        self,
        simd: S,
        groups: &[[u64; LANES]],
        mut rows: &mut [Row],
    ) {
        for group in groups {
            let mut terms = first_terms(simd, group);
            for row in rows
                .split_off_mut(..self.hashes as usize)
                .unwrap_or_default()
            {
                *row = *self.pick::<IS_NARROW, S>(simd, terms[0], || terms[1]);
                terms = advance_lanes(terms);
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

/// Applies `U` to a group of keys, as if to one after another.
#[inline(always)]
fn apply_group<U: Update>(bytes: &mut [u8], rows: &[Row], mut answers: Option<&mut [bool]>) {
    // The order matters only to an insert's answer, and to a removal that is refused.
    if U::UNDO.is_some() || answers.is_none() {
        let (Some(changed), Some(undo)) = (change_rows::<U>(bytes, rows), U::UNDO) else {
            return answers.unwrap_or_default().fill(true);
        };
        for &cell in &rows.as_flattened()[..changed] {
            undo(bytes, cell.into());
        }
    }
    for key in 0..LANES {
        let answer = apply::<U>(bytes, rows.iter().map(|row| row[key].into()));
        if let Some(answers) = &mut answers {
            answers[key] = answer;
        }
    }
}

/// Changes cells up to the first that refuses, and returns its index.
#[inline(always)]
fn change_rows<U: Update>(bytes: &mut [u8], rows: &[Row]) -> Option<usize> {
    // A row is copied before any of its cells changes, or each read would wait for the last store.
    for (index, &row) in rows.iter().enumerate() {
        for (key, cell) in row.into_iter().enumerate() {
            if U::change(bytes, cell.into()) && U::UNDO.is_some() {
                return Some(index * LANES + key);
            }
        }
    }
    None
}
