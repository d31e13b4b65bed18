//! Filters that many threads fill and query through `&self`.
//!
//! Lookups take no lock, and every access to a cell is relaxed. A cell that a key needs is never
//! zero again while the key is in the filter, so coherence alone means that a lookup which happens
//! after an insert sees that key's cells, whichever thread wrote them.

mod geometry;
mod locks;
pub(crate) mod storage;

use alloc::boxed::Box;
use core::fmt;
use core::sync::atomic::AtomicU64;

use crate::kernel::pipeline::{check_answers, check_lengths};
use crate::variant::{Fixed, Shape};
use crate::{
    ConcurrentFilter, ConcurrentRemove, Error, Key, KeyHash, KeyHasher, Lookup, Target, calls,
};
use storage::AtomicLines;

pub use geometry::{Shared, SharedCountingGeometry, SharedGeometry};
pub use locks::{Held, Locks};

/// A filter of fixed size for many threads. Lookups never wait. When threads race to insert one
/// key, at most one is told that it is new.
///
/// It has the same cells as the plain filter, and `From` converts either way without copying. Build,
/// load and merge the plain one.
pub struct Atomic<G> {
    shape: Shape<G>,
    storage: AtomicLines,
    locks: Box<Locks>,
}

impl<G: SharedGeometry> Atomic<G> {
    /// As [`Fixed::new`]. Needs the `std` feature.
    ///
    /// # Errors
    /// If `fpr` is not between 0 and 1, a 64-bit hash cannot deliver it, or memory is refused.
    #[cfg(feature = "std")]
    pub fn new(capacity: u64, fpr: f64) -> Result<Self, Error> {
        Fixed::new(capacity, fpr).map(Self::from)
    }

    calls!(shared_insert: "AtomicBlockedFilter", "AtomicBlockedFilter::new(1_000, 0.01)?");
    calls!(lookup: "AtomicBlockedFilter", "AtomicBlockedFilter::from(maybeset::BlockedFilter::from_keys([\"ada\"], 0.01)?)");

    /// The size, k, layout, hash and seed.
    pub fn shape(&self) -> &Shape<G> {
        &self.shape
    }

    /// A plain copy that has every key whose insert had returned. Lookups go on meanwhile. So do
    /// inserts, except in a counting filter, where they wait so that the copy's counts are whole.
    ///
    /// # Errors
    /// If the copy cannot be allocated.
    pub fn snapshot(&self) -> Result<Fixed<G>, Error> {
        let mut copy = self.shape.build()?;
        let _held = G::COPY_STOPS_WRITERS.then(|| self.locks.hold_all());
        storage::copy_out(self.words(), copy.cells_mut());
        Ok(copy)
    }

    calls!(shared_save: "AtomicBlockedFilter", "BlockedFilter");

    /// For authors of variants: the cells.
    #[inline(always)]
    pub fn words(&self) -> &[AtomicU64] {
        self.storage.words()
    }

    #[inline(always)]
    fn shared(&self) -> Shared<'_> {
        Shared {
            words: self.words(),
            locks: &self.locks,
        }
    }
}

/// Only a filter of counters, such as `AtomicCountingFilter`, has this call.
impl<G: SharedCountingGeometry> Atomic<G> {
    /// Undoes one insert of `key`. It returns false, and changes nothing, if the key is certainly
    /// absent. Remove only keys whose insert has returned, and once for each insert.
    ///
    /// ```
    /// use maybeset::AtomicCountingFilter;
    ///
    /// let online = AtomicCountingFilter::new(1_000, 0.01)?;
    /// online.insert("ada");
    /// assert!(online.remove("ada") && !online.contains("ada"));
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    #[inline]
    pub fn remove<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.remove_unchecked(self.hasher().hash(key))
    }
}

impl<G: SharedCountingGeometry> ConcurrentRemove for Atomic<G> {
    #[inline]
    fn remove_unchecked(&self, hash: KeyHash) -> bool {
        self.shape.geometry().remove_shared(self.shared(), hash.0)
    }
}

impl<G: SharedGeometry> Lookup for Atomic<G> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        self.shape.hasher()
    }

    #[inline]
    fn contains_unchecked(&self, hash: KeyHash) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.contains(isa, self.storage.words(), hash.0)
    }

    fn contains_many_unchecked(&self, hashes: &[KeyHash], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        let words = self.storage.words();
        self.shape.geometry().contains_many(
            self.hasher().isa(),
            words,
            KeyHash::bits_of(hashes),
            answers,
        );
    }

    fn size_in_bytes(&self) -> u64 {
        self.shape.size_in_bytes()
    }

    fn target(&self) -> Option<Target> {
        self.shape.target()
    }

    fn expected_fpr(&self, keys: u64) -> f64 {
        self.shape.expected_fpr(keys)
    }

    fn current_fpr(&self) -> f64 {
        self.shape
            .geometry()
            .current_fpr(self.hasher().isa(), self.storage.words())
    }

    fn estimated_len(&self) -> u64 {
        self.shape
            .geometry()
            .estimated_len(self.hasher().isa(), self.storage.words())
    }
}

impl<G: SharedGeometry> ConcurrentFilter for Atomic<G> {
    #[inline]
    fn insert_unchecked(&self, hash: KeyHash) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.insert_shared(isa, self.shared(), hash.0)
    }

    fn insert_many_unchecked(&self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        check_answers(hashes.len(), was_new.as_deref());
        let (geometry, isa) = self.shape.kernels();
        geometry.insert_many_shared(isa, self.shared(), KeyHash::bits_of(hashes), was_new);
    }
}

impl<G: SharedGeometry> From<Fixed<G>> for Atomic<G> {
    fn from(filter: Fixed<G>) -> Self {
        let (shape, lines) = filter.into_parts();
        Self {
            shape,
            storage: AtomicLines::new(lines),
            locks: Box::default(),
        }
    }
}

impl<G: SharedGeometry> From<Atomic<G>> for Fixed<G> {
    fn from(filter: Atomic<G>) -> Self {
        Self::from_checked(filter.shape, filter.storage.into_lines())
    }
}

impl<G: SharedGeometry> fmt::Debug for Atomic<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Atomic").field(&self.shape).finish()
    }
}
