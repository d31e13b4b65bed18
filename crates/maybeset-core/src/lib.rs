//! What the maybeset Bloom filters share. Programs depend on the `maybeset` crate; this one is
//! for writing a filter variant.
//!
//! A key becomes one 64-bit hash ([`Key`], [`KeyHasher`]), the hash becomes positions
//! ([`Geometry`]), and the positions index [`Lines`] of storage. A variant implements
//! [`Geometry`], and [`Fixed`] makes a whole filter of it: keys, batches, merging, files and views.

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(target_endian = "big")]
compile_error!("maybeset's kernels read stored words in place, so they need a little-endian CPU");

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(target_has_atomic = "64")]
mod concurrent;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
mod ext;
mod fixed;
pub mod format;
mod geometry;
mod hash;
mod hint;
mod isa;
mod key;
pub mod model;
mod options;
#[cfg(feature = "rayon")]
mod parallel;
pub mod pipeline;
pub mod scatter;
mod shape;
pub mod sizing;
mod storage;
pub mod survivors;
mod traits;
pub mod words;

#[cfg(target_has_atomic = "64")]
pub use concurrent::{Atomic, ConcurrentFilter, ConcurrentFilterExt};
pub use error::Error;
pub use ext::{FilterExt, LookupExt, RemoveExt};
pub use fixed::Fixed;
pub use geometry::{BitGeometry, CountingGeometry, Geometry};
pub use hash::{HashKind, HashedKey, KeyHash, KeyHasher, split_mix};
pub use hint::{Prefetcher, reduce};
pub use isa::Isa;
pub use key::{Key, StdHash};
pub use options::{Options, Target};
#[cfg(feature = "rayon")]
pub use parallel::{ParallelInsert, ParallelLookup};
pub use shape::Shape;
pub use storage::{LINE_BITS, LINE_BYTES, Lines};
pub use traits::{Filter, Intersect, Lookup, Remove, Union};

#[doc(hidden)]
pub use fearless_simd::Simd;
#[doc(hidden)]
pub use isa::{Backend, outlined};
