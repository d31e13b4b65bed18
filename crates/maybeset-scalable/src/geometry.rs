//! What a chain asks of its stages' variant.

use maybeset_blocked::Blocked;
use maybeset_classic::Classic;
use maybeset_core::format::Variant;
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::tuning::PROBES_BEFORE_BRANCH;
use maybeset_core::kernel::words::Words;
use maybeset_core::variant::{BitGeometry, Geometry};

/// A geometry of plain bits that the stages of a chain can have.
pub trait StageGeometry: Geometry {
    /// The code in files of a chain of these.
    const CHAIN: Variant;

    /// The smallest geometry that keeps `fpr` at `keys`, for a stage that follows this one.
    fn next_sized_for(&self, keys: u64, fpr: f64) -> Option<Self> {
        Self::sized_for(keys, fpr)
    }

    /// Whether the key was `found` in another stage, or this one has `hash`, which is unlikely.
    fn or_has<W: Words + ?Sized>(&self, found: bool, isa: Isa, words: &W, hash: u64) -> bool;

    /// Calls `visit` with a byte offset in each line that [`or_has`](Self::or_has) reads first.
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize));
}

impl StageGeometry for Classic {
    const CHAIN: Variant = Variant::Scalable;

    #[inline(always)]
    fn or_has<W: Words + ?Sized>(&self, found: bool, _: Isa, words: &W, hash: u64) -> bool {
        found || self.contains_unlikely(words, hash)
    }

    #[inline(always)]
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize)) {
        let first = self.cells_of(hash).take(PROBES_BEFORE_BRANCH as usize);
        first.map(Self::byte_of).for_each(visit);
    }
}

impl StageGeometry for Blocked {
    const CHAIN: Variant = Variant::ScalableBlocked;

    // A branch on `found` would be mispredicted, which costs more than the other stages do.
    #[inline(always)]
    fn or_has<W: Words + ?Sized>(&self, found: bool, isa: Isa, words: &W, hash: u64) -> bool {
        found | self.contains_unlikely(isa, words, hash)
    }

    #[inline(always)]
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize)) {
        let mut visit = Some(visit);
        self.for_each_line(hash, |offset| {
            visit.take().into_iter().for_each(|mut visit| visit(offset))
        });
    }
}
