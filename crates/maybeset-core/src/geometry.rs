//! What a variant defines: where a hash lands, the kernels that go there, and the model.

use core::fmt::Debug;
use core::ops::Range;

use fearless_simd::Simd;

use crate::format::Variant;
use crate::words::{Words, combine};
use crate::{Error, Isa, LINE_BITS, LINE_BYTES};

/// The size and layout of a fixed-size filter, with the kernels and model that go with them.
/// [`Fixed`](crate::Fixed) makes a filter of it.
///
/// Kernels get storage of exactly [`size_in_bytes`](Self::size_in_bytes), and may panic on less.
pub trait Geometry: Copy + Eq + Debug + Send + Sync + 'static {
    /// What `builder()` returns.
    type Builder: Default;

    /// The variant's name in files.
    const VARIANT: Variant;

    /// The width of a cell: 1 for a bit, more for a counter.
    const CELL_BITS: u64 = 1;

    /// The smallest geometry whose [`fpr`](Self::fpr) at `keys` (one or more) is at most `fpr`, or
    /// `None` if it would pass the size limit.
    fn sized_for(keys: u64, fpr: f64) -> Option<Self>;

    /// The geometry with these stored fields, or why there is none.
    fn from_fields(cells: u64, hashes: u32, layout: u8) -> Result<Self, Error>;

    /// The number of bits or counters, m.
    fn cells(&self) -> u64;

    /// The number of probes a key, k.
    fn hashes(&self) -> u32;

    /// The layout's code in files, for a variant that has several.
    fn layout_code(&self) -> u8 {
        0
    }

    /// The storage that the cells need, in whole lines.
    fn size_in_bytes(&self) -> u64 {
        (self.cells() * Self::CELL_BITS).div_ceil(LINE_BITS) * LINE_BYTES as u64
    }

    /// The exact rate after `keys` distinct 64-bit hashes.
    fn fpr(&self, keys: u64) -> f64;

    /// The rate that follows from the cells.
    fn current_fpr<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> f64;

    /// The number of distinct keys that the cells suggest.
    fn estimated_len<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> u64;

    /// Whether every cell of `hash` is in use.
    fn contains<W: Words + ?Sized>(&self, isa: Isa, words: &W, hash: u64) -> bool;

    /// [`contains`](Self::contains) for each hash. The slices are equally long.
    fn contains_many<W>(&self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized;

    /// Adds `hash`. True if one of its cells was not in use.
    fn insert(&self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool;

    /// [`insert`](Self::insert) for each hash in order. The slices are equally long.
    fn insert_many(&self, isa: Isa, bytes: &mut [u8], hashes: &[u64], was_new: Option<&mut [bool]>);

    /// Adds the keys of `from` to `into`.
    fn union(isa: Isa, into: &mut [u8], from: &[u8]) {
        combine(isa, into, from, |into, from| into | from);
    }
}

/// A geometry of plain bits that inserts only ever set. Such a filter can be intersected, shared
/// between threads, driven by positions and chained into a scalable one.
pub trait BitGeometry: Geometry {
    /// The name in files of a scalable filter with these stages.
    const CHAIN: Variant;

    /// How many cache lines a key touches.
    fn lines_per_key(&self) -> u32;

    /// [`contains`](Geometry::contains) for a hash that is likely to be absent, as it is from most
    /// stages of a chain.
    #[inline(always)]
    fn contains_unlikely(&self, isa: Isa, bytes: &[u8], hash: u64) -> bool {
        self.contains(isa, bytes, hash)
    }

    /// Calls `visit` with each of the key's k bit positions. Bit `i` is bit `i % 8` of byte `i / 8`.
    fn for_each_position(&self, hash: u64, visit: impl FnMut(u64));

    /// Calls `visit` with a byte offset in each cache line that the key touches.
    fn for_each_line(&self, hash: u64, visit: impl FnMut(usize));

    /// [`for_each_line`](Self::for_each_line) for the lines that
    /// [`contains_unlikely`](Self::contains_unlikely) always reads.
    #[inline(always)]
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize)) {
        self.for_each_line(hash, visit);
    }

    /// Calls `visit` with the index of a word and bits of the key in it, until all are covered.
    #[inline(always)]
    fn for_each_word<S: Simd>(&self, _simd: S, hash: u64, mut visit: impl FnMut(usize, u64)) {
        self.for_each_position(
            hash,
            #[inline(always)]
            |position| visit((position / 64) as usize, 1 << (position % 64)),
        );
    }

    /// Sets those bits of each hash that fall in `range` of the storage, of which `part` is the
    /// bytes. The range is whole lines. Threads that own different parts need no atomics.
    fn insert_part(&self, isa: Isa, part: &mut [u8], range: Range<usize>, hashes: &[u64]);
}

/// A geometry whose inserts can be undone.
pub trait CountingGeometry: Geometry {
    /// Undoes one insert of `hash`. False, and no change, if it is certainly absent.
    fn remove(&self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool;

    /// [`remove`](Self::remove) for each hash in order. The slices are equally long.
    fn remove_many(&self, isa: Isa, bytes: &mut [u8], hashes: &[u64], removed: Option<&mut [bool]>);
}
