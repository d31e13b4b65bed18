//! A filter of fixed size: a shape and its storage.

mod positions;
mod stored;

use core::fmt;

use crate::pipeline::{check_answers, check_lengths};
use crate::words::combine;
use crate::{
    BitGeometry, CountingGeometry, Error, Filter, FilterExt, Geometry, Intersect, Key, KeyHasher,
    Lines, Lookup, Remove, Shape, Target, Union,
};

/// A filter whose size is set when it is made. `ClassicFilter`, `CountingFilter` and
/// `BlockedFilter` are this type with their [`Geometry`], and their views are this type over
/// borrowed storage.
#[derive(Clone)]
pub struct Fixed<G, S = Lines> {
    shape: Shape<G>,
    storage: S,
}

impl<G: Geometry> Fixed<G> {
    /// The smallest filter whose false-positive rate is at most `fpr` with `capacity` distinct keys
    /// in it. Its seed is random, so it needs the `std` feature.
    ///
    /// # Errors
    /// If `fpr` is not between 0 and 1, a 64-bit hash cannot deliver it, or memory is refused.
    #[cfg(feature = "std")]
    pub fn new(capacity: u64, fpr: f64) -> Result<Self, Error> {
        crate::Options {
            capacity: Some(capacity),
            fpr: Some(fpr),
            ..Default::default()
        }
        .shape_for_target(G::sized_for)?
        .build()
    }

    /// A builder, for a seed, another hash or an explicit size.
    pub fn builder() -> G::Builder {
        G::Builder::default()
    }

    /// The storage, to fill from elsewhere. Bits past the last cell must stay clear.
    pub fn as_bytes_mut(&mut self) -> &mut [u8] {
        self.storage.as_mut()
    }

    #[cfg(all(feature = "rayon", target_has_atomic = "64"))]
    pub(crate) fn lines_mut(&mut self) -> &mut Lines {
        &mut self.storage
    }

    #[cfg(target_has_atomic = "64")]
    pub(crate) fn into_parts(self) -> (Shape<G>, Lines) {
        (self.shape, self.storage)
    }
}

impl<G: Geometry, S: AsRef<[u8]>> Fixed<G, S> {
    /// For readers of files. `storage` must have the shape's size.
    #[doc(hidden)]
    pub fn assemble(shape: Shape<G>, storage: S) -> Self {
        debug_assert_eq!(shape.size_in_bytes(), storage.as_ref().len() as u64);
        Self { shape, storage }
    }

    /// The size, k, layout, hash and seed.
    #[inline(always)]
    pub fn shape(&self) -> &Shape<G> {
        &self.shape
    }

    /// The bits or counters, without a header. `to_bytes` gives a file.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        self.storage.as_ref()
    }

    /// An empty filter of the same shape and seed, which can be merged with this one.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn empty_like(&self) -> Result<Fixed<G>, Error> {
        self.shape.build()
    }
}

impl<G: Geometry, S: AsRef<[u8]>> Lookup for Fixed<G, S> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        self.shape.hasher()
    }

    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.contains(isa, self.as_bytes(), hash)
    }

    #[inline]
    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        let (geometry, isa) = self.shape.kernels();
        geometry.contains_many(isa, self.as_bytes(), hashes, answers);
    }

    #[inline]
    fn size_in_bytes(&self) -> u64 {
        self.as_bytes().len() as u64
    }

    fn target(&self) -> Option<Target> {
        self.shape.target()
    }

    fn expected_fpr(&self, keys: u64) -> f64 {
        self.shape.expected_fpr(keys)
    }

    fn current_fpr(&self) -> f64 {
        let (geometry, isa) = self.shape.kernels();
        geometry.current_fpr(isa, self.as_bytes())
    }

    fn estimated_len(&self) -> u64 {
        let (geometry, isa) = self.shape.kernels();
        geometry.estimated_len(isa, self.as_bytes())
    }
}

impl<G: Geometry> Filter for Fixed<G> {
    #[inline(always)]
    fn insert_hash(&mut self, hash: u64) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.insert(isa, self.storage.as_mut(), hash)
    }

    #[inline]
    fn insert_hashes(&mut self, hashes: &[u64], was_new: Option<&mut [bool]>) {
        check_answers(hashes.len(), was_new.as_deref());
        let (geometry, isa) = self.shape.kernels();
        geometry.insert_many(isa, self.storage.as_mut(), hashes, was_new);
    }

    fn clear(&mut self) {
        self.storage.as_mut().fill(0);
    }
}

impl<G: CountingGeometry> Remove for Fixed<G> {
    #[inline]
    fn remove_hash(&mut self, hash: u64) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.remove(isa, self.storage.as_mut(), hash)
    }

    fn remove_hashes(&mut self, hashes: &[u64], removed: Option<&mut [bool]>) {
        check_answers(hashes.len(), removed.as_deref());
        let (geometry, isa) = self.shape.kernels();
        geometry.remove_many(isa, self.storage.as_mut(), hashes, removed);
    }
}

impl<G: Geometry, S: AsRef<[u8]>> Union<Fixed<G, S>> for Fixed<G> {
    fn union(&mut self, other: &Fixed<G, S>) -> Result<(), Error> {
        self.shape.check_matches(&other.shape)?;
        G::union(self.hasher().isa(), self.storage.as_mut(), other.as_bytes());
        Ok(())
    }
}

impl<G: BitGeometry, S: AsRef<[u8]>> Intersect<Fixed<G, S>> for Fixed<G> {
    fn intersect(&mut self, other: &Fixed<G, S>) -> Result<(), Error> {
        self.shape.check_matches(&other.shape)?;
        combine(
            self.hasher().isa(),
            self.storage.as_mut(),
            other.as_bytes(),
            |a, b| a & b,
        );
        Ok(())
    }
}

impl<G: Geometry, K: Key> Extend<K> for Fixed<G> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}

impl<G: Geometry, S: AsRef<[u8]>, T: AsRef<[u8]>> PartialEq<Fixed<G, T>> for Fixed<G, S> {
    fn eq(&self, other: &Fixed<G, T>) -> bool {
        self.shape == other.shape && self.as_bytes() == other.as_bytes()
    }
}

// A target rate is never NaN.
impl<G: Geometry, S: AsRef<[u8]>> Eq for Fixed<G, S> {}

impl<G: Geometry, S> fmt::Debug for Fixed<G, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Filter").field(&self.shape).finish()
    }
}
