//! Filters that never give a false negative, and keep the rate you ask for at every size.
//!
//! ```
//! use maybeset::DefaultFilter;
//!
//! let mut names = DefaultFilter::new(1_000_000, 0.01)?; // capacity, false-positive rate
//! names.insert("ada");
//! assert!(names.contains("ada"));
//! # Ok::<(), maybeset::Error>(())
//! ```
//!
//! # The filters
//!
//! | Filter | Feature | Pick it for |
//! |---|---|---|
//! | [`BlockedFilter`](type.BlockedFilter.html) | `blocked` (default) | speed |
//! | [`ClassicFilter`](type.ClassicFilter.html) | `classic` | the smallest Bloom filter |
//! | [`CountingFilter`](type.CountingFilter.html) | `counting` | removing keys, and merging |
//! | [`CuckooFilter`](struct.CuckooFilter.html) | `cuckoo` | removing keys, in a third of that space |
//! | [`FuseFilter`](struct.FuseFilter.html) | `fuse` | a list that never changes, in the least space |
//! | [`ScalableFilter`](type.ScalableFilter.html) | `scalable` | an unknown number of keys |
//! | [`WindowFilter`](struct.WindowFilter.html) | `window` | forgetting old keys |
//!
//! Each filter's page has its everyday calls, which need no other import. The [`prelude`] adds the
//! [`traits`] that have the rest. The modules below group the other items, and all but [`model`]
//! and [`variant`] can be imported from the root as well.
//!
//! # Other features
//!
//! | Feature | Adds |
//! |---|---|
//! | `full` | every filter |
//! | `std` (default) | `new`, random seeds, files and run-time SIMD dispatch; without it, `alloc` is enough |
//! | `serde` | `Serialize` and `Deserialize` |
//! | `mmap` | `map` and `MappedFilter`, to query a file where it lies |
//! | `parquet` | `ParquetFilter`, the Bloom filter in Parquet files |
//! | `rayon` | `par_insert_many` and `par_contains_many` |
//! | `uuid` | UUIDs as keys |
//! | `siphash`, `fxhash` | more of [`HashKind`] |

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

#[cfg(feature = "any")]
mod any;
pub mod guard;

#[cfg(feature = "any")]
pub use any::AnyFilter;
#[cfg(feature = "blocked")]
#[doc(inline)]
pub use maybeset_blocked::BlockedFilter;
#[cfg(feature = "classic")]
#[doc(inline)]
pub use maybeset_classic::ClassicFilter;
#[doc(inline)]
pub use maybeset_core::{Error, Filter, Key, Lookup, format::LoadError};
#[cfg(feature = "counting")]
#[doc(inline)]
pub use maybeset_counting::CountingFilter;
#[cfg(feature = "cuckoo")]
#[doc(inline)]
pub use maybeset_cuckoo::CuckooFilter;
#[cfg(feature = "fuse")]
#[doc(inline)]
pub use maybeset_fuse::FuseFilter;
#[cfg(feature = "scalable")]
#[doc(inline)]
pub use maybeset_scalable::{Scalable, ScalableFilter};
#[cfg(feature = "window")]
#[doc(inline)]
pub use maybeset_window::WindowFilter;

// Hidden here, since each of these is documented in its module.
#[doc(hidden)]
#[allow(
    unused_imports,
    reason = "some modules are empty without their features"
)]
pub use {atomic::*, build::*, format::*, guard::*, key::*, parquet::*, traits::*};

/// The filters and the traits: `use maybeset::prelude::*` is all that most programs need.
pub mod prelude {
    #[cfg(feature = "any")]
    #[doc(no_inline)]
    pub use crate::AnyFilter;
    #[cfg(feature = "blocked")]
    #[doc(no_inline)]
    pub use crate::BlockedFilter;
    #[cfg(feature = "classic")]
    #[doc(no_inline)]
    pub use crate::ClassicFilter;
    #[cfg(feature = "counting")]
    #[doc(no_inline)]
    pub use crate::CountingFilter;
    #[cfg(feature = "cuckoo")]
    #[doc(no_inline)]
    pub use crate::CuckooFilter;
    #[cfg(any(
        feature = "classic",
        feature = "counting",
        feature = "cuckoo",
        feature = "blocked"
    ))]
    #[doc(no_inline)]
    pub use crate::DefaultFilter;
    #[cfg(feature = "fuse")]
    #[doc(no_inline)]
    pub use crate::FuseFilter;
    #[cfg(feature = "window")]
    #[doc(no_inline)]
    pub use crate::WindowFilter;
    #[doc(no_inline)]
    #[allow(unused_imports, reason = "`atomic` is empty without its features")]
    pub use crate::{Filter, Key, Lookup, atomic::*, traits::*};
    #[cfg(feature = "scalable")]
    #[doc(no_inline)]
    pub use crate::{Scalable, ScalableFilter};
}

/// What filters can do beyond the calls on their own pages, and what generic code asks of them.
pub mod traits {
    #[cfg(feature = "classic")]
    pub use maybeset_classic::ClassicExt;
    #[cfg(feature = "std")]
    pub use maybeset_core::UnionFrom;
    #[cfg(feature = "mmap")]
    pub use maybeset_core::format::Map;
    pub use maybeset_core::format::{Load, Save, View};
    pub use maybeset_core::{
        Build, Describe, Expire, FilterExt, Intersect, LookupExt, Remove, RemoveExt, TryInsert,
        TryInsertExt, Union,
    };
    #[cfg(target_has_atomic = "64")]
    pub use maybeset_core::{ConcurrentFilter, ConcurrentFilterExt, ConcurrentRemove};
    #[cfg(all(feature = "rayon", target_has_atomic = "64"))]
    pub use maybeset_core::{ParallelInsert, ParallelLookup};
    #[cfg(feature = "counting")]
    pub use maybeset_counting::CountingExt;
}

/// Filters that many threads fill and query through `&self`.
pub mod atomic {
    #[cfg(all(feature = "blocked", target_has_atomic = "64"))]
    pub use maybeset_blocked::AtomicBlockedFilter;
    #[cfg(all(feature = "classic", target_has_atomic = "64"))]
    pub use maybeset_classic::AtomicClassicFilter;
    #[cfg(all(feature = "counting", target_has_atomic = "64"))]
    pub use maybeset_counting::AtomicCountingFilter;
    #[cfg(all(feature = "scalable", feature = "std", target_has_atomic = "64"))]
    pub use maybeset_scalable::AtomicScalableFilter;
}

/// Builders, and what describes a filter's size and layout.
pub mod build {
    #[cfg(feature = "any")]
    pub use crate::any::{AnyBuilder, Kind};
    #[cfg(feature = "blocked")]
    pub use maybeset_blocked::{Blocked, BlockedBuilder, Layout};
    #[cfg(feature = "classic")]
    pub use maybeset_classic::{Classic, ClassicBuilder};
    pub use maybeset_core::variant::{Options, Shape};
    pub use maybeset_core::{PastCapacity, Profile, Summary, Target};
    #[cfg(feature = "counting")]
    pub use maybeset_counting::{Counting, CountingBuilder};
    #[cfg(feature = "cuckoo")]
    pub use maybeset_cuckoo::CuckooBuilder;
    #[cfg(feature = "fuse")]
    pub use maybeset_fuse::{AnyFuse, FuseBuilder};
    #[cfg(feature = "scalable")]
    pub use maybeset_scalable::{EitherStage, Plan, ScalableBuilder, Stage, StagePlan};
    #[cfg(feature = "window")]
    pub use maybeset_window::WindowBuilder;
}

/// Views, which query the bytes of a file where they lie, and what else goes with files.
pub mod format {
    #[cfg(feature = "any")]
    pub use crate::any::AnyView;
    #[cfg(all(feature = "any", feature = "mmap"))]
    pub use crate::any::MappedFilter;
    #[cfg(feature = "blocked")]
    pub use maybeset_blocked::BlockedView;
    #[cfg(feature = "classic")]
    pub use maybeset_classic::ClassicView;
    #[cfg(feature = "mmap")]
    pub use maybeset_core::format::Mapped;
    pub use maybeset_core::format::Variant;
    #[cfg(feature = "std")]
    pub use maybeset_core::format::{OwnedView, was_replaced};
    #[cfg(feature = "counting")]
    pub use maybeset_counting::CountingView;
    #[cfg(feature = "cuckoo")]
    pub use maybeset_cuckoo::CuckooView;
    #[cfg(feature = "fuse")]
    pub use maybeset_fuse::FuseView;
    #[cfg(feature = "scalable")]
    pub use maybeset_scalable::ScalableView;
    #[cfg(feature = "window")]
    pub use maybeset_window::WindowView;
}

/// How keys are hashed, and keys that were hashed once to probe many filters.
pub mod key {
    pub use maybeset_core::{HashKind, HashedKey, HashedKeys, KeyHash, KeyHasher, StdHash};
}

/// The Bloom filter in Parquet files. Needs the `parquet` feature.
pub mod parquet {
    #[cfg(feature = "parquet")]
    pub use maybeset_blocked::{ParquetError, ParquetFilter, ParquetValue, ParquetView};
}

/// False-positive rates as pure functions: the exact models, and the textbook formulas.
pub mod model {
    /// Needs the `blocked` feature.
    ///
    #[cfg(feature = "blocked")]
    pub use maybeset_blocked::model as blocked;
    pub use maybeset_classic::model::{MAX_HASHES, exact_fpr, textbook_bits, textbook_fpr};
    pub use maybeset_core::variant::model::collision_fpr;
    /// Needs the `cuckoo` feature.
    ///
    #[cfg(feature = "cuckoo")]
    pub use maybeset_cuckoo::model as cuckoo;
    /// Needs the `fuse` feature.
    ///
    #[cfg(feature = "fuse")]
    pub use maybeset_fuse::model as fuse;
}

/// For authors of variants, and for code that is generic over them. The `maybeset-core` crate has
/// the rest.
pub mod variant {
    pub use maybeset_core::format::Stored;
    pub use maybeset_core::kernel::Isa;
    #[cfg(target_has_atomic = "64")]
    pub use maybeset_core::variant::{Atomic, shared::SharedGeometry};
    pub use maybeset_core::variant::{
        BitGeometry, CountingGeometry, Fixed, Geometry, Lines, MergeGeometry,
    };
    #[cfg(feature = "scalable")]
    pub use maybeset_scalable::StageGeometry;
}

/// The filter that the Cargo features pick: the first enabled of `scalable`, `counting`, `cuckoo`,
/// `classic` and `blocked`. In that order, a feature that another crate turns on never takes growth
/// or removal away.
///
/// It promises `new` and [`Filter`]. Open stored filters through [`AnyFilter`] or a named type.
#[cfg(any(
    feature = "classic",
    feature = "counting",
    feature = "cuckoo",
    feature = "blocked"
))]
pub type DefaultFilter = Chosen;

#[cfg(all(
    feature = "blocked",
    not(any(feature = "classic", feature = "counting", feature = "cuckoo"))
))]
use BlockedFilter as Chosen;
#[cfg(all(
    feature = "classic",
    not(any(feature = "scalable", feature = "counting", feature = "cuckoo"))
))]
use ClassicFilter as Chosen;
#[cfg(all(feature = "counting", not(feature = "scalable")))]
use CountingFilter as Chosen;
#[cfg(all(
    feature = "cuckoo",
    not(any(feature = "scalable", feature = "counting"))
))]
use CuckooFilter as Chosen;
#[cfg(feature = "scalable")]
use ScalableFilter as Chosen;
