//! Single and batch calls for any way of placing a key's bits in a block of `BYTES` bytes.

use core::borrow::Borrow;
use core::ops::Range;

use fearless_simd::{Simd, u64x4};
use maybeset_core::kernel::pipeline::{distance, each_hash, take_answers, with_columns};
use maybeset_core::kernel::reduce;
use maybeset_core::kernel::survivors::retain;
use maybeset_core::kernel::tuning::{CHUNK, KEYS_PER_GROUP as GROUP};
use maybeset_core::kernel::words::{Block, Words, streamed};
use maybeset_core::kernel::{Isa, Prefetcher};
use maybeset_core::variant::LINE_BYTES;
use maybeset_core::with_simd;

/// A multiplier that does well in the spectral test (Steele and Vigna 2022).
const MULTIPLIER: u64 = 0xf135_7aea_2e62_a9c5;

/// A hash whose high bits are independent of those that picked the block.
#[inline(always)]
pub(crate) const fn remix(hash: u64) -> u64 {
    hash.wrapping_mul(MULTIPLIER)
}

/// The multiplier's powers, so that any number of remixes is one multiplication.
pub(crate) const MULTIPLIERS: [u64; 16] = {
    let (mut powers, mut index) = ([MULTIPLIER; 16], 1);
    while index < powers.len() {
        powers[index] = remix(powers[index - 1]);
        index += 1;
    }
    powers
};

/// How a hash picks a block, and bits in it.
pub(crate) trait Pattern<const BYTES: usize>: Copy {
    /// The key's block among `blocks`.
    fn block(self, hash: u64, blocks: usize) -> usize;

    /// Calls `visit` with each of the key's bits, counted from the start of its block. This is the
    /// definition that the vector forms below must match.
    fn for_each_bit(self, hash: u64, visit: impl FnMut(u64));

    /// Calls `visit` with a word of the block and bits of the key in it, until all are covered.
    #[inline(always)]
    fn for_each_word_of_block<S: Simd>(
        self,
        _simd: S,
        hash: u64,
        mut visit: impl FnMut(usize, u64),
    ) {
        self.for_each_bit(hash, |bit| visit(bit as usize / 64, 1 << (bit % 64)));
    }

    /// Whether `block` has all of the key's bits.
    fn test<S: Simd>(self, simd: S, block: &[u8; BYTES], hash: u64) -> bool;

    /// Sets the key's bits. True if one was clear.
    fn set<S: Simd>(self, simd: S, block: &mut [u8; BYTES], hash: u64) -> bool;

    /// The probability that a new key which falls in `block` finds all of its bits set.
    fn rate(self, block: &[u8; BYTES]) -> f64;

    /// Calls `step` on each hash with its block's index, the blocks being prefetched.
    #[inline(always)]
    fn each_block(
        self,
        (prefetcher, len): (Prefetcher, usize),
        index_of: impl Fn(u64) -> usize,
        hashes: &[u64],
        mut answers: Option<&mut [bool]>,
        mut step: impl FnMut(usize, u64) -> bool,
    ) {
        let distance = distance(len * BYTES, 1);
        let (groups, rest) = if distance == 0 {
            hashes.as_chunks::<GROUP>()
        } else {
            (&[][..], hashes)
        };
        // All of a group's blocks are found before any is written, or each load of a hash would
        // wait to learn where the store before it goes.
        let indices_of = |group: &[u64; GROUP]| group.map(&index_of);
        // Through a second name, the hash is loaded straight into a vector. Moving it over from the
        // register that found the block takes two of the kernel's eight vector instructions.
        let groups = groups.iter().zip(core::hint::black_box(groups));
        if let Some(answers) = take_answers(&mut answers, hashes.len() - rest.len()) {
            for ((group, again), answers) in groups.zip(answers.as_chunks_mut::<GROUP>().0) {
                let indices = indices_of(group);
                for key in 0..GROUP {
                    answers[key] = step(indices[key], again[key]);
                }
            }
        } else {
            for (group, again) in groups {
                let indices = indices_of(group);
                for key in 0..GROUP {
                    step(indices[key], again[key]);
                }
            }
        }
        each_hash(
            rest,
            answers,
            distance,
            #[inline(always)]
            |hash| prefetcher.fetch(index_of(hash) * BYTES),
            #[inline(always)]
            |hash| step(index_of(hash), hash),
        );
    }
}

/// The calls of a layout whose blocks have `BYTES` bytes, in a filter of `bytes` or `bits`.
pub(crate) trait Kernels<const BYTES: usize>: Copy {
    /// The index of the line or region that has all of the key's bits.
    fn unit(self, hash: u64, bytes: usize) -> usize;

    fn for_each_line(self, hash: u64, bytes: usize, visit: impl FnMut(usize));
    fn for_each_position(self, hash: u64, bits: u64, visit: impl FnMut(u64));
    fn for_each_word<S: Simd>(
        self,
        simd: S,
        hash: u64,
        bytes: usize,
        visit: impl FnMut(usize, u64),
    );
    fn contains<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool;
    fn insert(self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool;
    fn contains_many<W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    );
    fn insert_many(self, isa: Isa, bytes: &mut [u8], hashes: &[u64], was_new: Option<&mut [bool]>);

    /// Inserts the hashes whose bits are in `part`, which is `range` of `total` bytes.
    fn insert_part(
        self,
        isa: Isa,
        part: &mut [u8],
        range: Range<usize>,
        total: usize,
        hashes: &[u64],
    );

    fn current_fpr<W: Words + ?Sized>(self, isa: Isa, words: &W) -> f64;
}

impl<P: Pattern<BYTES>, const BYTES: usize> Kernels<BYTES> for P {
    #[inline(always)]
    fn unit(self, hash: u64, bytes: usize) -> usize {
        self.block(hash, bytes / BYTES) / (LINE_BYTES / BYTES)
    }

    #[inline(always)]
    fn for_each_line(self, hash: u64, bytes: usize, mut visit: impl FnMut(usize)) {
        visit(self.block(hash, bytes / BYTES) * BYTES);
    }

    // In 64 bits, since a client on any platform can have the shape of a filter on a server.
    #[inline(always)]
    fn for_each_position(self, hash: u64, bits: u64, mut visit: impl FnMut(u64)) {
        let block_bits = 8 * BYTES as u64;
        let start = reduce(hash, bits / block_bits) * block_bits;
        self.for_each_bit(hash, |bit| visit(start + bit));
    }

    #[inline(always)]
    fn for_each_word<S: Simd>(
        self,
        simd: S,
        hash: u64,
        bytes: usize,
        mut visit: impl FnMut(usize, u64),
    ) {
        let start = self.block(hash, bytes / BYTES) * (BYTES / 8);
        self.for_each_word_of_block(
            simd,
            hash,
            #[inline(always)]
            |word, bits| visit(start + word, bits),
        );
    }

    #[inline(always)]
    fn contains<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool {
        // Found out here, so that the call takes two registers and nothing on the stack.
        let block = words.block::<BYTES>(self.block(hash, words.byte_len() / BYTES));
        with_simd!(isa, simd => self.test(simd, block.read().borrow(), hash))
    }

    #[inline(always)]
    fn insert(self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        let blocks = bytes.as_chunks_mut().0;
        let block = &mut blocks[self.block(hash, blocks.len())];
        with_simd!(isa, simd => self.set(simd, block, hash))
    }

    fn contains_many<W>(self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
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
                |index, hash| self.test(simd, words.block(index).read().borrow(), hash),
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

    fn insert_part(
        self,
        isa: Isa,
        part: &mut [u8],
        range: Range<usize>,
        total: usize,
        hashes: &[u64],
    ) {
        let first = range.start / BYTES;
        each_own_hashes(isa, range, total, hashes, |own| {
            let blocks = part.as_chunks_mut().0;
            with_simd!(isa, simd => self.each_block(
                (Prefetcher::new(blocks), blocks.len()),
                |hash| self.block(hash, total / BYTES) - first,
                own,
                None,
                #[inline(always)]
                |index, hash| self.set(simd, &mut blocks[index], hash),
            ));
        });
    }

    /// The mean of the rates over the blocks.
    fn current_fpr<W: Words + ?Sized>(self, isa: Isa, words: &W) -> f64 {
        let sum = words.sum_runs(|run| {
            with_simd!(isa, _ => {
                let mut sum = 0.0;
                for block in streamed(run) {
                    sum += self.rate(block);
                }
                sum
            })
        });
        sum / (words.byte_len() / BYTES) as f64
    }
}

/// Hands `insert` those of `hashes` that fall in `range` of `total` bytes, a chunk at a time.
pub(crate) fn each_own_hashes(
    isa: Isa,
    range: Range<usize>,
    total: usize,
    hashes: &[u64],
    mut insert: impl FnMut(&[u64]),
) {
    // Blocks are picked in the order of the hashes, so a part owns one span of those.
    let least_hash = |offset: usize| ((offset as u128) << 64).div_ceil(total as u128);
    let (first, last) = (
        least_hash(range.start) as u64,
        (least_hash(range.end) - 1) as u64,
    );
    with_columns(CHUNK, |[is_own, own]| {
        for hashes in hashes.chunks(CHUNK) {
            let (is_own, kept) = (&mut *is_own, &mut *own);
            let count = with_simd!(isa, simd => {
                for ((is_own, kept), &hash) in is_own.iter_mut().zip(&mut *kept).zip(hashes) {
                    (*is_own, *kept) = (u64::from(hash.wrapping_sub(first) <= last - first), hash);
                }
                retain::<_, u64x4<_>, 2>(simd, hashes.len(), [is_own, kept])
            });
            insert(&own[..count]);
        }
    });
}
