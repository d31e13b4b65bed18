//! What a variant defines so that threads can share its filters.

use core::sync::atomic::AtomicU64;

use super::Locks;
use crate::kernel::Isa;
use crate::variant::Geometry;

/// A filter's cells as atomic words, and the locks of its writers.
#[derive(Clone, Copy, Debug)]
pub struct Shared<'a> {
    /// The cells.
    pub words: &'a [AtomicU64],
    /// The writers' locks.
    pub locks: &'a Locks,
}

/// A geometry whose filters take inserts from many threads at once. Lookups run meanwhile and take
/// no lock, so a cell that a key needs must never read as zero.
pub trait SharedGeometry: Geometry {
    /// Whether a copy must wait for the writers to pause. If so, every write holds a lock.
    const COPY_STOPS_WRITERS: bool;

    /// Adds `hash`. True if it was certainly new, which at most one of its racing inserts is told.
    fn insert_shared(&self, isa: Isa, shared: Shared<'_>, hash: u64) -> bool;

    /// [`insert_shared`](Self::insert_shared) for each hash, as if in order. The slices are equally
    /// long.
    fn insert_many_shared(
        &self,
        isa: Isa,
        shared: Shared<'_>,
        hashes: &[u64],
        was_new: Option<&mut [bool]>,
    );
}

/// A geometry whose shared filters can also forget a key.
pub trait SharedCountingGeometry: SharedGeometry {
    /// Undoes one insert of `hash`. False, and no change, if it is certainly absent.
    fn remove_shared(&self, shared: Shared<'_>, hash: u64) -> bool;
}
