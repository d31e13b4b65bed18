//! What a variant defines: where a hash lands, the kernels that go there, and the model.

use core::fmt::Debug;
use core::ops::Range;

use fearless_simd::Simd;

use crate::kernel::Isa;
use crate::kernel::words::Words;
use crate::variant::{LINE_BITS, LINE_BYTES};
use crate::{Error, Profile, Summary};

/// The size and layout of a fixed-size filter, with the kernels and model that go with them.
/// [`Fixed`](crate::variant::Fixed) makes a filter of it.
///
/// Kernels get storage of exactly [`size_in_bytes`](Self::size_in_bytes), and may panic on less.
pub trait Geometry: Copy + Eq + Debug + Send + Sync + 'static {
    /// What `builder()` returns.
    type Builder: Default;

    /// The variant's code in files, and what tools say of it.
    const PROFILE: Profile;

    /// The width of a cell: 1 for a bit, more for a counter.
    const CELL_BITS: u64;

    /// The smallest geometry whose [`fpr`](Self::fpr) at `keys` (one or more) is at most `fpr`, or
    /// `None` if it would pass the size limit.
    fn sized_for(keys: u64, fpr: f64) -> Option<Self>;

    /// The geometry with these stored fields, or why there is none.
    fn from_fields(cells: u64, hashes: u32, layout: u8) -> Result<Self, Error>;

    /// The number of bits or counters, m.
    fn cells(&self) -> u64;

    /// The number of probes per key, k.
    fn hashes(&self) -> u32;

    /// The layout's code in files, for a variant that has several.
    fn layout_code(&self) -> u8 {
        0
    }

    /// The layout's name, for a variant that has several.
    fn layout_name(&self) -> Option<&'static str> {
        None
    }

    /// The number of cache lines touched per key.
    fn lines_per_key(&self) -> u32;

    /// The size and layout, as tools report them.
    fn summary(&self) -> Summary {
        let bytes = self.size_in_bytes();
        Summary {
            bytes,
            cells: self.cells(),
            hashes: self.hashes(),
            layout: self.layout_name(),
            stages: 1,
            cache_lines: u64::from(self.lines_per_key()).min(bytes / LINE_BYTES as u64) as u32,
        }
    }

    /// The storage that the cells need, in whole lines.
    fn size_in_bytes(&self) -> u64 {
        (self.cells() * Self::CELL_BITS).div_ceil(LINE_BITS) * LINE_BYTES as u64
    }

    /// How many cells are in use.
    fn occupied<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> u64;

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
}

/// A geometry whose filters can be merged cell by cell.
pub trait MergeGeometry: Geometry {
    /// Adds the keys of `from` to `into`. The two are the same whole lines of two filters.
    fn union(isa: Isa, into: &mut [u8], from: &[u8]);
}

/// A geometry whose cells fill its storage, so that any bytes make a valid filter.
pub trait Unpadded: Geometry {}

/// A geometry of plain bits that inserts only ever set. Such a filter can be intersected, shared
/// between threads and driven by positions.
pub trait BitGeometry: MergeGeometry {
    /// Calls `visit` with each of the key's k bit positions. Bit `i` is bit `i % 8` of byte `i / 8`.
    fn for_each_position(&self, hash: u64, visit: impl FnMut(u64));

    /// Calls `visit` with a byte offset in each cache line that the key touches.
    fn for_each_line(&self, hash: u64, visit: impl FnMut(usize));

    /// Calls `visit` with the index of a word and bits of the key in it, until all are covered.
    #[inline(always)]
    fn for_each_word<S: Simd>(&self, _simd: S, hash: u64, mut visit: impl FnMut(usize, u64)) {
        self.for_each_position(
            hash,
            #[inline(always)]
            |position| visit((position / 64) as usize, 1 << (position % 64)),
        );
    }

    /// The bytes that a part of the storage must be a multiple of, or `None` if a key's bits are
    /// spread over all of it, so that every part has to look at every key.
    fn part_alignment(&self) -> Option<usize>;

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
