//! For the author of a variant.
//!
//! A filter that is one array of cells implements [`Geometry`], and [`Fixed`] makes a whole filter
//! of it: keys, batches, files and views. Any other filter implements the traits of
//! [`filter`](crate::filter) and [`Stored`](crate::format::Stored) itself, on the storage and
//! options that are here.

mod fixed;
mod geometry;
pub mod model;
mod options;
mod overflow;
#[cfg(all(feature = "rayon", target_has_atomic = "64"))]
pub(crate) mod parallel;
mod reference;
mod shape;
#[cfg(target_has_atomic = "64")]
pub mod shared;
pub mod sizing;
mod storage;

pub use fixed::Fixed;
pub use geometry::{BitGeometry, CountingGeometry, Geometry, MergeGeometry, Unpadded};
pub use options::Options;
pub use overflow::Overflow;
pub use reference::Reference;
pub use shape::Shape;
#[cfg(target_has_atomic = "64")]
pub use shared::Atomic;
pub use storage::{LINE_BITS, LINE_BYTES, Lines};
