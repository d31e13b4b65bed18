//! Filters that many threads fill and query through `&self`, without locks.
//!
//! Every access is relaxed. Bits are only ever set, so coherence alone means that a lookup which
//! happens after an insert sees that key's bits, whichever thread set them.

pub(crate) mod insert;
pub(crate) mod storage;

use core::fmt;

use crate::pipeline::{check_lengths, distance, hash_iter, hash_slice};
use crate::words::Words;
use crate::{BitGeometry, Error, Fixed, Key, KeyHasher, Lookup, Shape, Target, with_simd};
use insert::{fetch_lines, insert_many, set_bits};
use storage::AtomicLines;

/// A filter that takes inserts through `&self`. [`ConcurrentFilterExt`] adds the calls that take
/// keys.
///
/// A key whose insert has returned is found by every later lookup. When threads race to insert one
/// new key, at least one is told that it is new, and several may be.
pub trait ConcurrentFilter: Lookup + Sync {
    /// Adds the key with this hash. True if it was certainly new.
    fn insert_hash(&self, hash: u64) -> bool;

    /// Adds each hash in order, and reports in `was_new`, if given, what
    /// [`insert_hash`](Self::insert_hash) would have.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn insert_hashes(&self, hashes: &[u64], was_new: Option<&mut [bool]>);
}

/// Inserting keys through `&self`. The calls are those of [`FilterExt`](crate::FilterExt).
pub trait ConcurrentFilterExt: ConcurrentFilter {
    /// Adds `key`. True if it was certainly new.
    #[inline]
    fn insert<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.insert_hash(self.hasher().hash(key))
    }

    /// Adds every key.
    fn insert_many<K: Key>(&self, keys: &[K]) {
        hash_slice(self.hasher(), keys, None, |hashes, _| {
            self.insert_hashes(hashes, None)
        });
    }

    /// Adds every key, and writes to `was_new` what single inserts in order would have returned.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    fn insert_many_into<K: Key>(&self, keys: &[K], was_new: &mut [bool]) {
        hash_slice(self.hasher(), keys, Some(was_new), |hashes, was_new| {
            self.insert_hashes(hashes, was_new);
        });
    }

    /// Adds every key of an iterator, in batches.
    fn insert_iter<I: IntoIterator<Item: Key>>(&self, keys: I) {
        hash_iter(self.hasher(), keys, |hashes| {
            self.insert_hashes(hashes, None)
        });
    }
}

impl<F: ConcurrentFilter + ?Sized> ConcurrentFilterExt for F {}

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
        storage::copy_out(self.storage.words(), copy.as_bytes_mut());
        Ok(copy)
    }
}

impl<G: BitGeometry> Lookup for Atomic<G> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        self.shape.hasher()
    }

    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.contains(isa, self.storage.words(), hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        let words = self.storage.words();
        self.shape
            .geometry()
            .contains_many(self.hasher().isa(), words, hashes, answers);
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
    fn insert_hash(&self, hash: u64) -> bool {
        with_simd!(self.hasher().isa(), simd, isa => {
            let (geometry, words) = (*self.shape.geometry(), self.storage.words());
            // Locked instructions would take their cache misses in turn.
            if distance(words.byte_len(), 1) > 0 {
                fetch_lines(isa, geometry, words, hash);
            }
            set_bits(simd, geometry, words, hash)
        })
    }

    fn insert_hashes(&self, hashes: &[u64], was_new: Option<&mut [bool]>) {
        insert_many(&self.shape, self.storage.words(), hashes, was_new);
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
        Self::assemble(filter.shape, filter.storage.into_lines())
    }
}

impl<G: BitGeometry> fmt::Debug for Atomic<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Atomic").field(&self.shape).finish()
    }
}
