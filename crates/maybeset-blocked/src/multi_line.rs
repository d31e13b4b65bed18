//! A few lines per key, for low rates.
//!
//! One line wastes space at low rates, because the fullest lines let through nearly all of the
//! false positives. With a pattern in each of L lines, a stranger must pass all L, so each line need
//! only keep the L-th root of the rate, where it is nearly as small as a classic filter.
//!
//! The filter is cut into regions, and each region into L equal parts. A key picks a region, and
//! then a line in each part. So all of its bits are under one writer's lock, and close in memory.

mod batch;

use core::borrow::Borrow;
use core::ops::Range;

use fearless_simd::Simd;
use maybeset_core::kernel::words::{Block, Words};
use maybeset_core::kernel::{Isa, reduce};
use maybeset_core::variant::LINE_BYTES;
use maybeset_core::with_simd;

use crate::kernel::{Kernels, MULTIPLIERS, Pattern, each_own_hashes};
use crate::lanes::{Laned, Lanes8x64};

/// The most lines in one part of a region. Uneven loads of the regions then cost 0.2% in space.
const MOST_PART_LINES: u64 = 256;

pub(crate) const MOST_LINES_PER_KEY: u32 = 8;

const LINE: Laned<Lanes8x64, LINE_BYTES> = Laned(Lanes8x64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MultiLine {
    pub regions: u64,
    pub part_lines: u32,
    pub parts: u32,
}

impl MultiLine {
    /// The fewest lines, from `lines` on, that cut evenly into regions of `parts` parts.
    pub fn at_least(lines: u64, parts: u32) -> Self {
        let lines_per_part = lines.div_ceil(parts.into());
        let regions = lines_per_part.div_ceil(MOST_PART_LINES);
        Self {
            regions,
            part_lines: lines_per_part.div_ceil(regions) as u32,
            parts,
        }
    }

    #[inline(always)]
    pub fn region_lines(self) -> usize {
        (self.part_lines * self.parts) as usize
    }

    /// The index of the key's line in `part`, and the hash for its pattern there.
    #[inline(always)]
    fn line(self, hash: u64, part: u32) -> (usize, u64) {
        let (in_region, pattern) = self.line_in_region(hash, part);
        (
            self.unit(hash, 0) * self.region_lines() + in_region as usize,
            pattern,
        )
    }

    #[inline(always)]
    fn line_in_region(self, hash: u64, part: u32) -> (u64, u64) {
        let remixed = hash.wrapping_mul(MULTIPLIERS[part as usize % MULTIPLIERS.len()]);
        let in_part = ((remixed >> 32) * u64::from(self.part_lines)) >> 32;
        // The low half of a product knows nothing of the hash's high half.
        (
            u64::from(part * self.part_lines) + in_part,
            remixed ^ remixed >> 32,
        )
    }

    #[inline(always)]
    fn test_line<S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hash: u64,
        part: u32,
    ) -> bool {
        let (line, pattern) = self.line(hash, part);
        LINE.test(simd, words.block(line).read().borrow(), pattern)
    }

    /// Tests every line with no branch between them, so that their cache misses overlap.
    #[inline(always)]
    fn test<S: Simd, W: Words + ?Sized>(self, simd: S, words: &W, hash: u64) -> bool {
        let mut all = self.test_line(simd, words, hash, 0) & self.test_line(simd, words, hash, 1);
        for part in 2..self.parts {
            all &= self.test_line(simd, words, hash, part);
        }
        all
    }

    /// As a lookup, with a branch after the first line that a likely miss predicts well.
    #[inline(always)]
    pub fn contains_unlikely<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool {
        with_simd!(isa, simd => self.test_line(simd, words, hash, 0) && self.test(simd, words, hash))
    }

    /// Sets the key's bits in `lines`, which start at line `first` of the filter.
    #[inline(always)]
    fn set<S: Simd>(
        self,
        simd: S,
        lines: &mut [[u8; LINE_BYTES]],
        first: usize,
        hash: u64,
    ) -> bool {
        let mut was_new = false;
        self.each_part(
            #[inline(always)]
            |part| {
                let (line, pattern) = self.line(hash, part);
                was_new |= LINE.set(simd, &mut lines[line - first], pattern);
            },
        );
        was_new
    }

    /// The two parts that every such filter has are unrolled.
    #[inline(always)]
    fn each_part(self, mut visit: impl FnMut(u32)) {
        visit(0);
        visit(1);
        for part in 2..self.parts {
            visit(part);
        }
    }
}

impl Kernels<LINE_BYTES> for MultiLine {
    #[inline(always)]
    fn unit(self, hash: u64, _bytes: usize) -> usize {
        reduce(hash, self.regions) as usize
    }

    #[inline(always)]
    fn for_each_line(self, hash: u64, _bytes: usize, mut visit: impl FnMut(usize)) {
        self.each_part(
            #[inline(always)]
            |part| visit(self.line(hash, part).0 * LINE_BYTES),
        );
    }

    #[inline(always)]
    fn for_each_position(self, hash: u64, _bits: u64, mut visit: impl FnMut(u64)) {
        for part in 0..self.parts {
            let (line, pattern) = self.line(hash, part);
            LINE.for_each_bit(pattern, |bit| visit(line as u64 * 512 + bit));
        }
    }

    #[inline(always)]
    fn for_each_word<S: Simd>(
        self,
        simd: S,
        hash: u64,
        _bytes: usize,
        mut visit: impl FnMut(usize, u64),
    ) {
        for part in 0..self.parts {
            let (line, pattern) = self.line(hash, part);
            LINE.for_each_word_of_block(
                simd,
                pattern,
                #[inline(always)]
                |word, bits| visit(line * 8 + word, bits),
            );
        }
    }

    #[inline(always)]
    fn contains<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool {
        with_simd!(isa, simd => self.test(simd, words, hash))
    }

    #[inline(always)]
    fn insert(self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        with_simd!(isa, simd => self.set(simd, bytes.as_chunks_mut().0, 0, hash))
    }

    fn contains_many<W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        self.test_many(isa, words, hashes, answers);
    }

    fn insert_many(self, isa: Isa, bytes: &mut [u8], hashes: &[u64], was_new: Option<&mut [bool]>) {
        self.set_many(isa, bytes, 0, hashes, was_new);
    }

    fn insert_part(
        self,
        isa: Isa,
        part: &mut [u8],
        range: Range<usize>,
        total: usize,
        hashes: &[u64],
    ) {
        let first = range.start / LINE_BYTES;
        each_own_hashes(isa, range, total, hashes, |own| {
            self.set_many(isa, part, first, own, None);
        });
    }

    /// The mean over the regions of the product of their parts' rates.
    fn current_fpr<W: Words + ?Sized>(self, isa: Isa, words: &W) -> f64 {
        with_simd!(isa, _ => {
            let (mut sum, mut line) = (0.0, 0);
            for _ in 0..self.regions {
                let mut product = 1.0;
                for _ in 0..self.parts {
                    let mut part = 0.0;
                    for _ in 0..self.part_lines {
                        part += LINE.rate(words.block(line).read().borrow());
                        line += 1;
                    }
                    product *= part / f64::from(self.part_lines);
                }
                sum += product;
            }
            sum / self.regions as f64
        })
    }
}
