//! One link of the chain, and what a chain asks of its stages' variant.

use maybeset_blocked::Blocked;
use maybeset_classic::Classic;
use maybeset_core::format::Variant;
use maybeset_core::kernel::tuning::PROBES_BEFORE_BRANCH;
use maybeset_core::kernel::{Isa, stages};
use maybeset_core::variant::{BitGeometry, Fixed, Geometry};
use maybeset_core::{Lookup, split_mix};

/// A geometry that the stages of a chain can have.
pub trait StageGeometry: BitGeometry {
    /// The code in files of a chain of these.
    const CHAIN: Variant;

    /// Whether the stage has `hash`, which is likely to be absent, as it is from most stages.
    fn has_unlikely(&self, isa: Isa, bytes: &[u8], hash: u64) -> bool;

    /// Calls `visit` with a byte offset in each line that
    /// [`has_unlikely`](Self::has_unlikely) always reads.
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize));
}

impl StageGeometry for Classic {
    const CHAIN: Variant = Variant::Scalable;

    #[inline(always)]
    fn has_unlikely(&self, _: Isa, bytes: &[u8], hash: u64) -> bool {
        self.contains_unlikely(bytes, hash)
    }

    #[inline(always)]
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize)) {
        let first = self.cells_of(hash).take(PROBES_BEFORE_BRANCH as usize);
        first.map(Self::byte_of).for_each(visit);
    }
}

impl StageGeometry for Blocked {
    const CHAIN: Variant = Variant::ScalableBlocked;

    #[inline(always)]
    fn has_unlikely(&self, isa: Isa, bytes: &[u8], hash: u64) -> bool {
        self.contains(isa, bytes, hash)
    }

    #[inline(always)]
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize)) {
        self.for_each_line(hash, visit);
    }
}

/// One link of a [`Scalable`](crate::Scalable) filter.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage<F> {
    pub(crate) filter: F,
    pub(crate) capacity: u64,
    pub(crate) keys: u64,
    multiplier: u64,
}

impl<F> Stage<F> {
    pub(crate) fn new(index: usize, filter: F, capacity: u64, keys: u64) -> Self {
        Self {
            filter,
            capacity,
            keys,
            multiplier: split_mix(1, index as u64) | 1,
        }
    }

    /// The keys that it stores before it closes.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The keys stored in it.
    pub fn keys(&self) -> u64 {
        self.keys
    }
}

impl<F: Lookup> stages::Stage for Stage<F> {
    #[inline(always)]
    fn own(&self, hash: u64) -> u64 {
        hash.wrapping_mul(self.multiplier)
    }

    #[inline(always)]
    fn filter(&self) -> &impl Lookup {
        &self.filter
    }
}

impl<G: StageGeometry, S: AsRef<[u8]>> Stage<Fixed<G, S>> {
    /// Its size, k and layout.
    #[inline(always)]
    pub fn geometry(&self) -> &G {
        self.filter.shape().geometry()
    }

    /// Its bits.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        self.filter.as_bytes()
    }
}
