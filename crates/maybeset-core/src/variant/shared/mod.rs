//! Filters that many threads fill and query through `&self`, without locks.
//!
//! Every access is relaxed. Bits are only ever set, so coherence alone means that a lookup which
//! happens after an insert sees that key's bits, whichever thread set them.

pub(crate) mod insert;
pub(crate) mod storage;

use core::fmt;

use crate::kernel::pipeline::{check_lengths, distance};
use crate::kernel::words::Words;
use crate::variant::{BitGeometry, Fixed, Shape};
use crate::{ConcurrentFilter, Error, KeyHash, KeyHasher, Lookup, Target, calls, with_simd};
use insert::{fetch_lines, insert_many, set_bits};
use storage::AtomicLines;

/// A classic or blocked filter for many threads. It has the same bits as the plain one, and `From`
/// converts either way without copying. Build, save and merge the plain one.
pub struct Atomic<G> {
    shape: Shape<G>,
    storage: AtomicLines,
}

impl<G: BitGeometry> Atomic<G> {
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

    /// A plain copy, to save while other threads go on. It has every key whose insert had returned.
    ///
    /// # Errors
    /// If the copy cannot be allocated.
    pub fn snapshot(&self) -> Result<Fixed<G>, Error> {
        let mut copy = self.shape.build()?;
        storage::copy_out(self.storage.words(), copy.cells_mut());
        Ok(copy)
    }
}

impl<G: BitGeometry> Lookup for Atomic<G> {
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

impl<G: BitGeometry> ConcurrentFilter for Atomic<G> {
    #[inline]
    fn insert_unchecked(&self, hash: KeyHash) -> bool {
        with_simd!(self.hasher().isa(), simd, isa => {
            let (geometry, words) = (*self.shape.geometry(), self.storage.words());
            // Locked instructions would take their cache misses in turn.
            if distance(words.byte_len(), 1) > 0 {
                fetch_lines(isa, geometry, words, hash.0);
            }
            set_bits(simd, geometry, words, hash.0)
        })
    }

    fn insert_many_unchecked(&self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        insert_many(
            &self.shape,
            self.storage.words(),
            KeyHash::bits_of(hashes),
            was_new,
        );
    }
}

impl<G: BitGeometry> From<Fixed<G>> for Atomic<G> {
    fn from(filter: Fixed<G>) -> Self {
        let (shape, lines) = filter.into_parts();
        Self {
            shape,
            storage: AtomicLines::new(lines),
        }
    }
}

impl<G: BitGeometry> From<Atomic<G>> for Fixed<G> {
    fn from(filter: Atomic<G>) -> Self {
        Self::from_checked(filter.shape, filter.storage.into_lines())
    }
}

impl<G: BitGeometry> fmt::Debug for Atomic<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Atomic").field(&self.shape).finish()
    }
}
