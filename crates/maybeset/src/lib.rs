//! Bloom filters that never give a false negative, and keep the rate you ask for at every size.
//!
//! ```
//! use maybeset::prelude::*;
//!
//! let mut names = DefaultFilter::new(1_000_000, 0.01)?;
//! names.insert("ada");
//! assert!(names.contains("ada"));
//! # Ok::<(), maybeset::Error>(())
//! ```
//!
//! | Feature | Adds | For |
//! |---|---|---|
//! | `blocked` (default) | `BlockedFilter` | speed: one cache line a key |
//! | `classic` | `ClassicFilter` | the least space, above all at low rates |
//! | `counting` | `CountingFilter` | removing keys |
//! | `scalable` | `ScalableFilter`, and `classic` | an unknown number of keys |
//! | `full` | all four | |
//! | `std` (default) | `new`, random seeds, files, run-time SIMD dispatch | without it, `alloc` is enough |
//! | `serde` | `Serialize`, `Deserialize` | filters inside other data |
//! | `mmap` | `map`, `MappedFilter` | querying a file where it lies |
//! | `parquet` | `ParquetFilter`, and `blocked` | the Bloom filters in Parquet files |
//! | `rayon` | `par_insert_many`, `par_contains_many` | bulk work on all cores |
//! | `siphash`, `fxhash` | more of [`HashKind`] | keys that an adversary picks; comparison |
//!
//! A variant's builder, view, geometry and atomic form come with its feature.
//!
//! The calls that take keys are in [`LookupExt`], [`FilterExt`] and [`RemoveExt`], and those for
//! files in [`Save`], [`Load`] and [`View`]. The [`prelude`] has them all.

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

#[cfg(any(feature = "classic", feature = "counting", feature = "blocked"))]
mod any;
mod guarded;

#[cfg(any(feature = "classic", feature = "counting", feature = "blocked"))]
pub use any::*;
pub use guarded::{GuardStats, Guarded, Store, StoreMut};
#[cfg(feature = "blocked")]
pub use maybeset_blocked::{Blocked, BlockedBuilder, BlockedView, Layout};
#[cfg(feature = "parquet")]
pub use maybeset_blocked::{ParquetError, ParquetFilter, ParquetValue, ParquetView};
#[cfg(feature = "classic")]
pub use maybeset_classic::{Classic, ClassicBuilder, ClassicView};
#[cfg(target_has_atomic = "64")]
pub use maybeset_core::Atomic;
#[cfg(feature = "mmap")]
pub use maybeset_core::format::Mapped;
pub use maybeset_core::format::{LoadError, Variant};
pub use maybeset_core::{
    BitGeometry, Error, Fixed, Geometry, HashKind, HashedKey, Isa, KeyHash, KeyHasher, Lines,
    Shape, StdHash, Target,
};
#[cfg(feature = "counting")]
pub use maybeset_counting::{Counting, CountingBuilder, CountingView};
#[cfg(feature = "scalable")]
pub use maybeset_scalable::{Plan, ScalableBuilder, ScalableView, Stage, StagePlan};
#[doc(inline)]
pub use prelude::*;

/// The traits and the filters: `use maybeset::prelude::*` is all that most programs need.
pub mod prelude {
    #[cfg(all(feature = "blocked", target_has_atomic = "64"))]
    pub use maybeset_blocked::AtomicBlockedFilter;
    #[cfg(feature = "blocked")]
    pub use maybeset_blocked::BlockedFilter;
    #[cfg(all(feature = "classic", target_has_atomic = "64"))]
    pub use maybeset_classic::AtomicClassicFilter;
    #[cfg(feature = "classic")]
    pub use maybeset_classic::{ClassicExt, ClassicFilter};
    #[cfg(feature = "mmap")]
    pub use maybeset_core::format::Map;
    pub use maybeset_core::format::{Load, Save, View};
    #[cfg(target_has_atomic = "64")]
    pub use maybeset_core::{ConcurrentFilter, ConcurrentFilterExt};
    pub use maybeset_core::{
        Filter, FilterExt, Intersect, Key, Lookup, LookupExt, Remove, RemoveExt, Union,
    };
    #[cfg(feature = "rayon")]
    pub use maybeset_core::{ParallelInsert, ParallelLookup};
    #[cfg(feature = "counting")]
    pub use maybeset_counting::{CountingExt, CountingFilter};
    #[cfg(feature = "scalable")]
    pub use maybeset_scalable::{Scalable, ScalableFilter};

    #[cfg(any(feature = "classic", feature = "counting", feature = "blocked"))]
    pub use crate::{AnyFilter, DefaultFilter};
}

/// What goes with saving and loading.
pub mod format {
    #[cfg(feature = "std")]
    pub use maybeset_core::format::was_replaced;
}

/// False-positive rates as pure functions: the exact models, and the textbook formulas.
pub mod model {
    /// Needs the `blocked` feature.
    ///
    #[cfg(feature = "blocked")]
    pub use maybeset_blocked::model as blocked;
    pub use maybeset_core::model::{collision_fpr, exact_fpr, textbook_bits, textbook_fpr};
}

/// The filter that the Cargo features pick: the first enabled of `scalable`, `counting`, `classic`
/// and `blocked`. In that order, a feature that another crate turns on never takes growth away.
///
/// It promises `new` and [`Filter`]. Open stored filters through [`AnyFilter`] or a named type.
#[cfg(any(feature = "classic", feature = "counting", feature = "blocked"))]
pub type DefaultFilter = Chosen;

#[cfg(all(
    feature = "blocked",
    not(any(feature = "classic", feature = "counting"))
))]
use BlockedFilter as Chosen;
#[cfg(all(
    feature = "classic",
    not(any(feature = "scalable", feature = "counting"))
))]
use ClassicFilter as Chosen;
#[cfg(all(feature = "counting", not(feature = "scalable")))]
use CountingFilter as Chosen;
#[cfg(feature = "scalable")]
use ScalableFilter as Chosen;
