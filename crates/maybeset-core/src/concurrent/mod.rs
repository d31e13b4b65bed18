//! Filters that many threads fill and query through `&self`, without locks.
//!
//! Every access is relaxed. Bits are only ever set, so coherence alone means that a lookup which
//! happens after an insert sees that key's bits, whichever thread set them.

mod storage;

use core::fmt;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::pipeline::{
    CHUNK, check_lengths, distance, each_hash, hash_iter, hash_slice, with_scratch,
};
use crate::words::Words;
use crate::{BitGeometry, Error, Fixed, Key, KeyHasher, Lookup, Shape, Target, with_simd};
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
    /// As [`Fixed::new`].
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

    /// Inserts `hashes` with one locked instruction for each word that lacks bits.
    ///
    /// Those cost ten times a load, and a branch on each word would be guessed wrong half the time.
    /// So the words to change are listed first, without a branch.
    #[inline(always)]
    fn insert_listed(&self, hashes: &[u64], pending: &mut [(usize, u64)]) {
        let (geometry, words) = (*self.shape.geometry(), self.storage.words());
        let mut count = 0;
        self.each_hash(
            hashes,
            None,
            #[inline(always)]
            |hash| {
                geometry.for_each_word(
                    hash,
                    #[inline(always)]
                    |index, bits| {
                        pending[count] = (index, bits);
                        count += usize::from(bits & !words.word(index) != 0);
                    },
                );
                false
            },
        );
        for &(index, bits) in &pending[..count] {
            words[index].fetch_or(bits, Relaxed);
        }
    }

    #[inline(always)]
    fn each_hash(
        &self,
        hashes: &[u64],
        answers: Option<&mut [bool]>,
        step: impl FnMut(u64) -> bool,
    ) {
        let (geometry, words) = (*self.shape.geometry(), self.storage.words());
        let prefetcher = words.prefetcher();
        each_hash(
            hashes,
            answers,
            distance(words.byte_len(), geometry.lines_per_key()),
            #[inline(always)]
            |hash| geometry.for_each_line(hash, |offset| prefetcher.fetch(offset)),
            step,
        );
    }
}

#[inline(always)]
fn contains(geometry: &impl BitGeometry, words: &[AtomicU64], hash: u64) -> bool {
    let mut missing = 0;
    geometry.for_each_word(hash, |index, bits| missing |= bits & !words.word(index));
    missing == 0
}

impl<G: BitGeometry> Lookup for Atomic<G> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        self.shape.hasher()
    }

    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        contains(self.shape.geometry(), self.storage.words(), hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        let words = self.storage.words();
        self.shape
            .geometry()
            .contains_many_words(self.hasher().isa(), words, hashes, answers);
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
        let (geometry, words) = (self.shape.geometry(), self.storage.words());
        // Loading first overlaps the cache misses, which locked instructions would take in turn,
        // and a repeated key then writes nothing.
        if contains(geometry, words, hash) {
            return false;
        }
        geometry.for_each_word(hash, |index, bits| _ = words[index].fetch_or(bits, Relaxed));
        true
    }

    fn insert_hashes(&self, hashes: &[u64], was_new: Option<&mut [bool]>) {
        if was_new.is_some() {
            return self.each_hash(hashes, was_new, |hash| self.insert_hash(hash));
        }
        let probes = self.shape.hashes() as usize;
        with_scratch(hashes.len() * probes, |pending| {
            with_simd!(self.hasher().isa(), _ => for hashes in hashes.chunks(CHUNK / probes) {
                self.insert_listed(hashes, pending);
            });
        });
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
