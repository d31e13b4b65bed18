//! Single and batch calls for any way of placing a key's bits in a block of `BYTES` bytes.

use core::ops::Range;

use fearless_simd::Simd;
use maybeset_core::pipeline::{CHUNK, distance, each_hash, with_scratch};
use maybeset_core::words::Words;
use maybeset_core::{Isa, Prefetcher, with_simd};

/// How a hash picks a block, and bits in it.
pub(crate) trait Pattern<const BYTES: usize>: Copy {
    /// The key's block among `blocks`.
    fn block(self, hash: u64, blocks: usize) -> usize;

    /// Calls `visit` with each of the key's bits, counted from the start of its block. This is the
    /// definition that the vector forms below must match.
    fn for_each_bit(self, hash: u64, visit: impl FnMut(u64));

    /// Calls `visit` with a word of the block and bits of the key in it, until all are covered.
    #[inline(always)]
    fn for_each_word(self, hash: u64, mut visit: impl FnMut(usize, u64)) {
        self.for_each_bit(hash, |bit| visit(bit as usize / 64, 1 << (bit % 64)));
    }

    /// Whether `block` has all of the key's bits.
    fn test<S: Simd>(self, simd: S, block: &[u8; BYTES], hash: u64) -> bool;

    /// Sets the key's bits. True if one was clear.
    fn set<S: Simd>(self, simd: S, block: &mut [u8; BYTES], hash: u64) -> bool;

    /// The probability that a new key which falls in `block` finds all of its bits set.
    fn rate(self, block: &[u8; BYTES]) -> f64;

    #[inline(always)]
    fn contains(self, isa: Isa, bytes: &[u8], hash: u64) -> bool {
        let blocks = bytes.as_chunks().0;
        // Found out here, so that the call takes two registers and nothing on the stack.
        let block = &blocks[self.block(hash, blocks.len())];
        with_simd!(isa, simd => self.test(simd, block, hash))
    }

    #[inline(always)]
    fn insert(self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        let blocks = bytes.as_chunks_mut().0;
        let block = &mut blocks[self.block(hash, blocks.len())];
        with_simd!(isa, simd => self.set(simd, block, hash))
    }

    /// Calls `step` on each hash with its block's index, the blocks being prefetched.
    #[inline(always)]
    fn each_block(
        self,
        (prefetcher, len): (Prefetcher, usize),
        index_of: impl Fn(u64) -> usize,
        hashes: &[u64],
        answers: Option<&mut [bool]>,
        mut step: impl FnMut(usize, u64) -> bool,
    ) {
        each_hash(
            hashes,
            answers,
            distance(len * BYTES, 1),
            #[inline(always)]
            |hash| prefetcher.fetch(index_of(hash) * BYTES),
            #[inline(always)]
            |hash| step(index_of(hash), hash),
        );
    }

    fn contains_many(self, isa: Isa, bytes: &[u8], hashes: &[u64], answers: &mut [bool]) {
        with_simd!(isa, simd => {
            let blocks = bytes.as_chunks().0;
            self.each_block(
                (bytes.prefetcher(), blocks.len()),
                |hash| self.block(hash, blocks.len()),
                hashes,
                Some(answers),
                #[inline(always)]
                |index, hash| self.test(simd, &blocks[index], hash),
            );
        });
    }

    fn contains_many_words<W>(self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized,
    {
        with_simd!(isa, simd => {
            let len = words.byte_len() / BYTES;
            self.each_block(
                (words.prefetcher(), len),
                |hash| self.block(hash, len),
                hashes,
                Some(answers),
                #[inline(always)]
                |index, hash| self.test(simd, &words.block(index), hash),
            );
        });
    }

    fn insert_many(self, isa: Isa, bytes: &mut [u8], hashes: &[u64], was_new: Option<&mut [bool]>) {
        with_simd!(isa, simd => {
            let blocks = bytes.as_chunks_mut().0;
            let len = blocks.len();
            self.each_block(
                (Prefetcher::new(blocks), len),
                |hash| self.block(hash, len),
                hashes,
                was_new,
                #[inline(always)]
                |index, hash| self.set(simd, &mut blocks[index], hash),
            );
        });
    }

    /// Inserts the hashes whose blocks are in `part`, which is `range` of `total` bytes.
    fn insert_part(
        self,
        isa: Isa,
        part: &mut [u8],
        range: Range<usize>,
        total: usize,
        hashes: &[u64],
    ) {
        with_scratch(CHUNK, |own| {
            with_simd!(isa, simd => {
                let blocks = part.as_chunks_mut().0;
                let index_of = |hash| self.block(hash, total / BYTES).wrapping_sub(range.start / BYTES);
                let mut hashes = hashes.iter();
                while hashes.len() > 0 {
                    let mut count = 0;
                    while count < own.len() && let Some(&hash) = hashes.next() {
                        own[count] = hash;
                        count += usize::from(index_of(hash) < blocks.len());
                    }
                    self.each_block(
                        (Prefetcher::new(blocks), blocks.len()),
                        index_of,
                        &own[..count],
                        None,
                        #[inline(always)]
                        |index, hash| self.set(simd, &mut blocks[index], hash),
                    );
                }
            });
        });
    }

    /// The mean of [`rate`](Self::rate) over the blocks.
    fn current_fpr<W: Words + ?Sized>(self, isa: Isa, words: &W) -> f64 {
        let sum = words.sum_runs(|run| {
            with_simd!(isa, _ => {
                // Eight sums side by side, since one would wait on each addition.
                let (groups, rest) = run.as_chunks().0.as_chunks::<8>();
                let mut sums = [0.0; 8];
                for group in groups {
                    for (sum, block) in sums.iter_mut().zip(group) {
                        *sum += self.rate(block);
                    }
                }
                rest.iter().map(|block| self.rate(block)).chain(sums).sum()
            })
        });
        sum / (words.byte_len() / BYTES) as f64
    }
}
