//! A filter of fixed size: a shape and its storage.

mod stored;

use core::fmt;

use crate::format::LoadError;
use crate::kernel::pipeline::{check_answers, check_lengths};
use crate::kernel::words::combine;
use crate::variant::{BitGeometry, CountingGeometry, Geometry, Lines, Shape};
use crate::variant::{MergeGeometry, Options, Unpadded};
use crate::{
    Build, Describe, Error, Filter, Intersect, Key, KeyHash, KeyHasher, Lookup, Profile, Remove,
    Summary, Target, Union, calls,
};

/// A filter that is one array of cells, whose size is set when it is made. The [`Geometry`] is its
/// algorithm, and `S` holds the cells: memory of its own, or the bytes of a file for a view.
#[derive(Clone)]
pub struct Fixed<G, S = Lines> {
    shape: Shape<G>,
    storage: S,
}

impl<G: Geometry> Fixed<G> {
    calls!(new: "BlockedFilter");

    /// A builder, for a seed, another hash, a memory budget or an explicit size.
    pub fn builder() -> G::Builder {
        G::Builder::default()
    }

    calls!(insert: "BlockedFilter", "BlockedFilter::new(1_000, 0.01)?");
    calls!(load: "BlockedFilter", "BlockedFilter::from_keys([\"ada\"], 0.01)?");

    pub(crate) fn cells_mut(&mut self) -> &mut [u8] {
        self.storage.as_mut()
    }

    #[cfg(all(feature = "rayon", target_has_atomic = "64"))]
    pub(crate) fn lines_mut(&mut self) -> &mut Lines {
        &mut self.storage
    }
}

impl<G: Geometry, S: AsRef<[u8]>> Fixed<G, S> {
    calls!(lookup: "BlockedFilter", "BlockedFilter::from_keys([\"ada\"], 0.01)?");
    calls!(save: "BlockedFilter", "BlockedFilter::from_keys([\"ada\"], 0.01)?");

    /// A filter over cells that are already filled, such as a copy of [`as_bytes`](Self::as_bytes).
    ///
    /// # Errors
    /// Unless `storage` has the shape's size, and is zero past the last cell.
    pub fn from_storage(shape: Shape<G>, storage: S) -> Result<Self, LoadError> {
        let bytes = storage.as_ref();
        if bytes.len() as u64 != shape.size_in_bytes() {
            return Err(LoadError::Impossible(
                "the storage's length does not fit the shape",
            ));
        }
        stored::check_padding(shape.geometry(), bytes)?;
        Ok(Self { shape, storage })
    }

    /// The shape and the storage, as [`from_storage`](Self::from_storage) takes them.
    pub fn into_parts(self) -> (Shape<G>, S) {
        (self.shape, self.storage)
    }

    pub(super) fn from_checked(shape: Shape<G>, storage: S) -> Self {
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

/// Only a filter of counters, such as `CountingFilter`, has these calls.
impl<G: CountingGeometry> Fixed<G> {
    calls!(remove: "CountingFilter", "CountingFilter::new(1_000, 0.01)?");
}

/// Only a filter for which any bytes are valid, such as `BlockedFilter`, has this call.
impl<G: Unpadded> Fixed<G> {
    /// The storage, to fill from elsewhere.
    pub fn as_bytes_mut(&mut self) -> &mut [u8] {
        self.cells_mut()
    }
}

// Declared here, so that rustdoc lists its calls after the everyday ones.
mod positions;

impl<G: Geometry, S: AsRef<[u8]>> Lookup for Fixed<G, S> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        self.shape.hasher()
    }

    #[inline(always)]
    fn contains_unchecked(&self, hash: KeyHash) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.contains(isa, self.as_bytes(), hash.0)
    }

    #[inline]
    fn contains_many_unchecked(&self, hashes: &[KeyHash], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        let (geometry, isa) = self.shape.kernels();
        geometry.contains_many(isa, self.as_bytes(), KeyHash::bits_of(hashes), answers);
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
    fn insert_unchecked(&mut self, hash: KeyHash) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.insert(isa, self.storage.as_mut(), hash.0)
    }

    #[inline]
    fn insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        check_answers(hashes.len(), was_new.as_deref());
        let (geometry, isa) = self.shape.kernels();
        geometry.insert_many(
            isa,
            self.storage.as_mut(),
            KeyHash::bits_of(hashes),
            was_new,
        );
    }

    fn clear(&mut self) {
        self.storage.as_mut().fill(0);
    }
}

impl<G: Geometry> Build for Fixed<G> {
    fn with_options(options: Options) -> Result<Self, Error> {
        options.shape_for_target(G::sized_for)?.build()
    }

    fn summary_for(options: Options) -> Result<Summary, Error> {
        Ok(options.shape_for_target(G::sized_for)?.geometry().summary())
    }
}

impl<G: Geometry, S: AsRef<[u8]>> Describe for Fixed<G, S> {
    const PROFILE: Profile = G::PROFILE;

    fn summary(&self) -> Summary {
        self.shape.geometry().summary()
    }

    fn fill(&self) -> f64 {
        let (geometry, isa) = self.shape.kernels();
        geometry.occupied(isa, self.as_bytes()) as f64 / geometry.cells() as f64
    }
}

impl<G: CountingGeometry> Remove for Fixed<G> {
    #[inline]
    fn remove_unchecked(&mut self, hash: KeyHash) -> bool {
        let (geometry, isa) = self.shape.kernels();
        geometry.remove(isa, self.storage.as_mut(), hash.0)
    }

    fn remove_many_unchecked(&mut self, hashes: &[KeyHash], removed: Option<&mut [bool]>) {
        check_answers(hashes.len(), removed.as_deref());
        let (geometry, isa) = self.shape.kernels();
        geometry.remove_many(
            isa,
            self.storage.as_mut(),
            KeyHash::bits_of(hashes),
            removed,
        );
    }
}

impl<G: MergeGeometry, S: AsRef<[u8]>> Union<Fixed<G, S>> for Fixed<G> {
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
