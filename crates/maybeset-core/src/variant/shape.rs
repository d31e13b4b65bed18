//! Everything about a filter but its bits.

use alloc::vec::Vec;

use crate::kernel::Isa;
use crate::variant::model::collision_fpr;
use crate::variant::{BitGeometry, Fixed, Geometry, Lines};
use crate::{Error, Key, KeyHasher, Target};

/// A filter's size, k, layout, hash and seed: a small value that a client can hold without the
/// bits. It turns keys into positions, so that a server which holds the bits never sees a key.
///
/// A builder's `shape` sizes one without allocating, and a filter's `shape` returns its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape<G> {
    geometry: G,
    hasher: KeyHasher,
    target: Option<Target>,
}

impl<G: Geometry> Shape<G> {
    /// A shape that was given its size, and so has no target.
    pub fn new(geometry: G, hasher: KeyHasher) -> Self {
        Self {
            geometry,
            hasher,
            target: None,
        }
    }

    /// `geometry` must keep `target`, or the filter's file will not open.
    pub(super) fn sized(geometry: G, hasher: KeyHasher, target: Target) -> Self {
        Self {
            geometry,
            hasher,
            target: Some(target),
        }
    }

    /// The size, k and layout.
    #[inline(always)]
    pub fn geometry(&self) -> &G {
        &self.geometry
    }

    /// The hash and seed.
    #[inline(always)]
    pub fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    #[inline(always)]
    pub(crate) fn kernels(&self) -> (&G, Isa) {
        (&self.geometry, self.hasher.isa())
    }

    /// The capacity and rate that it was sized for, unless it was given a size.
    pub fn target(&self) -> Option<Target> {
        self.target
    }

    /// The number of bits or counters, m.
    pub fn cells(&self) -> u64 {
        self.geometry.cells()
    }

    /// The number of probes per key, k.
    pub fn hashes(&self) -> u32 {
        self.geometry.hashes()
    }

    /// The memory that a filter of this shape takes.
    pub fn size_in_bytes(&self) -> u64 {
        self.geometry.size_in_bytes()
    }

    /// The rate after `keys` distinct keys, by the exact model and with hash collisions.
    pub fn expected_fpr(&self, keys: u64) -> f64 {
        (self.geometry.fpr(keys) + collision_fpr(keys)).min(1.0)
    }

    /// An empty filter of this shape.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn build(self) -> Result<Fixed<G>, Error> {
        Ok(Fixed::from_checked(
            self,
            Lines::zeroed(self.size_in_bytes())?,
        ))
    }

    /// An error that names the difference, unless keys land alike in both shapes.
    pub fn check_matches(&self, other: &Self) -> Result<(), Error> {
        if self.cells() != other.cells() {
            Err(Error::Mismatch("size"))
        } else if self.hashes() != other.hashes() {
            Err(Error::Mismatch("number of hashes"))
        } else if self.geometry != other.geometry {
            Err(Error::Mismatch("layout"))
        } else {
            self.hasher.check_is(other.hasher.identity())
        }
    }
}

impl<G: BitGeometry> Shape<G> {
    /// The k bit positions of `key`. Bit `i` is bit `i % 8` of byte `i / 8`, and a position can
    /// come up twice.
    pub fn positions<K: Key + ?Sized>(&self, key: &K) -> Vec<u64> {
        let mut positions = Vec::with_capacity(self.hashes() as usize);
        self.geometry
            .for_each_position(self.hasher.hash(key).0, |position| positions.push(position));
        positions
    }
}
