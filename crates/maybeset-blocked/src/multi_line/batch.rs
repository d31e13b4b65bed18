//! Batches in a filter with a few lines per key: one round for each part, on the kernels of one line.

use core::borrow::Borrow;

use fearless_simd::{prelude::*, u8x64};
use maybeset_core::kernel::pipeline::{
    distance, each_hash, take_answers, with_columns, with_scratch,
};
use maybeset_core::kernel::tuning::{CHUNK, FEWEST_KEYS_FOR_LINE_ROUNDS};
use maybeset_core::kernel::words::{Block, Words};
use maybeset_core::kernel::{Isa, Prefetcher};
use maybeset_core::variant::LINE_BYTES;
use maybeset_core::with_simd;

use super::{LINE, MultiLine};
use crate::kernel::{Kernels, Pattern};

impl MultiLine {
    /// Whether a batch of this many keys goes in rounds, one for each part.
    #[inline(always)]
    fn goes_in_rounds(self, keys: usize) -> bool {
        keys >= FEWEST_KEYS_FOR_LINE_ROUNDS
            && self.regions * self.region_lines() as u64 <= u32::MAX.into()
    }

    /// Writes each key's [`line`](Self::line) in `part` to the high half of a word, and its pattern
    /// to the low half. With under 2^32 lines every product has 32-bit factors, so it vectorises.
    #[inline(always)]
    fn list(self, hashes: &[u64], part: u32, listed: &mut [u64]) {
        let (regions, region_lines) = (
            u64::from(self.regions as u32),
            u64::from(self.region_lines() as u32),
        );
        for (listed, &hash) in listed.iter_mut().zip(hashes) {
            let region =
                ((hash >> 32) * regions + ((u64::from(hash as u32) * regions) >> 32)) >> 32;
            let (in_region, pattern) = self.line_in_region(hash, part);
            *listed = (region * region_lines + in_region) << 32 | u64::from(pattern as u32);
        }
    }

    /// The parts share no bit, so filling one after another gives the answers of inserts in order.
    pub(super) fn set_many(
        self,
        isa: Isa,
        bytes: &mut [u8],
        first: usize,
        hashes: &[u64],
        mut was_new: Option<&mut [bool]>,
    ) {
        let lines = bytes.as_chunks_mut().0;
        let (prefetcher, len) = (Prefetcher::new(lines), lines.len());
        if !self.goes_in_rounds(hashes.len()) {
            return with_simd!(isa, simd => each_hash(
                hashes,
                was_new,
                distance(len * LINE_BYTES, self.parts),
                #[inline(always)]
                |hash| self.for_each_line(hash, 0, |offset| prefetcher.fetch(offset - first * LINE_BYTES)),
                #[inline(always)]
                |hash| self.set(simd, lines, first, hash),
            ));
        }
        with_scratch(hashes.len(), |listed| {
            with_scratch(hashes.len(), |in_part| {
                with_simd!(isa, simd => for hashes in hashes.chunks(CHUNK) {
                    let mut was_new = take_answers(&mut was_new, hashes.len());
                    for part in 0..self.parts {
                        self.list(hashes, part, listed);
                        LINE.each_block(
                            (prefetcher, len),
                            |listed| (listed >> 32) as usize - first,
                            &listed[..hashes.len()],
                            was_new.is_some().then_some(&mut in_part[..hashes.len()]),
                            #[inline(always)]
                            |line, pattern| LINE.set(simd, &mut lines[line], pattern),
                        );
                        for (was_new, &in_part) in was_new.as_deref_mut().unwrap_or_default().iter_mut().zip(&*in_part) {
                            *was_new = (part > 0) & *was_new | in_part;
                        }
                    }
                });
            })
        });
    }

    pub(super) fn test_many<W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        let len = hashes.len();
        if !self.goes_in_rounds(len) {
            return with_simd!(isa, simd => each_hash(
                hashes,
                Some(answers),
                distance(words.byte_len(), self.parts),
                #[inline(always)]
                |hash| self.for_each_line(hash, 0, |offset| words.prefetcher().fetch(offset)),
                #[inline(always)]
                |hash| self.test(simd, words, hash),
            ));
        }
        with_columns(len, |[listed, survivors]| {
            with_scratch(len, |owners| {
                with_scratch(len, |passed| {
                    with_simd!(isa, simd => for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
                        self.test_in_rounds(simd, words, hashes, answers, ([listed, survivors], owners, passed));
                    });
                })
            })
        });
    }

    /// Tests the first line of every key, and the other lines only of those that pass. An absent
    /// key then costs one line, and no branch misprediction.
    #[inline(always)]
    fn test_in_rounds<S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
        ([listed, survivors], owners, passed): ([&mut [u64]; 2], &mut [u16], &mut [bool]),
    ) {
        let mut alive = hashes.len();
        for part in 0..self.parts {
            self.list(
                if part == 0 {
                    hashes
                } else {
                    &survivors[..alive]
                },
                part,
                listed,
            );
            LINE.each_block(
                (words.prefetcher(), words.byte_len() / LINE_BYTES),
                |listed| (listed >> 32) as usize,
                &listed[..alive],
                Some(if part == 0 {
                    &mut *answers
                } else {
                    &mut passed[..alive]
                }),
                #[inline(always)]
                |line, pattern| LINE.test(simd, words.block(line).read().borrow(), pattern),
            );
            if part == 0 {
                alive = 0;
                for_each_true(
                    simd,
                    answers,
                    #[inline(always)]
                    |key| {
                        (survivors[alive], owners[alive]) = (hashes[key], key as u16);
                        alive += 1;
                    },
                );
            // Nearly every key that passed the first line is present.
            } else if !passed[..alive]
                .iter()
                .fold(true, |all, passed| all & passed)
            {
                for (&owner, &passed) in owners[..alive].iter().zip(&*passed) {
                    answers[usize::from(owner)] &= passed;
                }
            }
        }
    }
}

/// Calls `visit` with the index of each answer that is true, with one loop exit for 64 of them.
#[inline(always)]
fn for_each_true<S: Simd>(simd: S, answers: &[bool], mut visit: impl FnMut(usize)) {
    let (groups, rest) = bytemuck::cast_slice::<bool, u8>(answers).as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (group, bytes) in groups.iter().chain([&last]).enumerate() {
        let mut left = u8x64::from_slice(simd, bytes).simd_ne(0).to_bitmask();
        while left != 0 {
            visit(64 * group + left.trailing_zeros() as usize);
            left &= left - 1;
        }
    }
}
