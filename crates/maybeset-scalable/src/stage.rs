//! One link of the chain.

use maybeset_core::kernel::stages;
use maybeset_core::kernel::words::Words;
use maybeset_core::variant::{Fixed, Shape};
use maybeset_core::{Error, Filter, Lookup, split_mix};

use crate::StageGeometry;

/// The filter in a stage: a plain one, a view, or one that threads share.
pub trait StageFilter: Lookup {
    /// Its algorithm.
    type Geometry: StageGeometry;
    /// Its storage, as kernels read it.
    type Words: Words + ?Sized;

    /// Its size, k and layout.
    fn geometry(&self) -> &Self::Geometry;

    /// Its bits.
    fn words(&self) -> &Self::Words;
}

/// A [`StageFilter`] that a chain can add and fill.
pub trait OpenStageFilter: StageFilter + Filter + Sized {
    /// An empty one.
    ///
    /// # Errors
    /// If it cannot be allocated.
    fn empty(shape: Shape<Self::Geometry>) -> Result<Self, Error>;
}

impl<G: StageGeometry, S: AsRef<[u8]>> StageFilter for Fixed<G, S> {
    type Geometry = G;
    type Words = [u8];

    #[inline(always)]
    fn geometry(&self) -> &G {
        self.shape().geometry()
    }

    #[inline(always)]
    fn words(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl<G: StageGeometry> OpenStageFilter for Fixed<G> {
    fn empty(shape: Shape<G>) -> Result<Self, Error> {
        shape.build()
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

impl<F: StageFilter> Stage<F> {
    /// Its size, k and layout.
    #[inline(always)]
    pub fn geometry(&self) -> &F::Geometry {
        self.filter.geometry()
    }
}

impl<G: StageGeometry, S: AsRef<[u8]>> Stage<Fixed<G, S>> {
    /// Its bits.
    pub fn as_bytes(&self) -> &[u8] {
        self.filter.as_bytes()
    }
}
