//! What a filter can do.
//!
//! Every filter is a [`Lookup`], and nearly every one a [`Filter`]. What only some variants can do
//! is a small trait of its own. The calls that take keys are written once, in the `Ext` traits.

mod build;
mod calls;
#[cfg(target_has_atomic = "64")]
mod concurrent;
mod describe;
mod error;
mod forward;
mod inherent;
mod target;
mod traits;

#[cfg(all(feature = "rayon", target_has_atomic = "64"))]
pub use crate::variant::parallel::{ParallelInsert, ParallelLookup};
pub use build::Build;
pub use calls::{FilterExt, LookupExt, RemoveExt, TryInsertExt};
#[cfg(target_has_atomic = "64")]
pub use concurrent::{ConcurrentFilter, ConcurrentFilterExt, ConcurrentRemove};
pub use describe::{Describe, PastCapacity, Profile, Summary};
pub use error::Error;
pub use target::Target;
#[cfg(feature = "std")]
pub use traits::UnionFrom;
pub use traits::{Expire, Filter, Intersect, Lookup, Remove, TryInsert, Union};
