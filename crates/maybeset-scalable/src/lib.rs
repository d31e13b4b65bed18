//! The scalable Bloom filter: a chain of ever larger, ever tighter stages. Programs use it through
//! the `maybeset` crate.
//!
//! Each stage is a Bloom filter of fixed size, and a lookup asks all of them. An insert goes to the
//! newest stage, unless some stage already passes the key. When the newest stage is full, a larger
//! one is added. A stranger passes if any stage lets it, so the stages' rates add up. Each stage
//! therefore gets a lower rate than the one before, in a geometric series whose sum is the rate that
//! was asked for.
//!
//! It is from Almeida, Baquero, Preguiça and Hutchison, "Scalable Bloom Filters" (2007).
//!
//! Start with [`reference`](mod@reference). [`Plan`] shares out the rate, and `lookup.rs` and
//! `insert.rs` are the tuned calls.

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(all(feature = "std", target_has_atomic = "64"))]
mod atomic;
mod builder;
mod chain;
mod either;
mod geometry;
mod insert;
mod lookup;
mod plan;
pub mod reference;
mod stage;
mod stored;

use maybeset_core::variant::Fixed;

#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use atomic::AtomicScalableFilter;
pub use builder::ScalableBuilder;
pub use chain::Scalable;
pub use either::EitherStage;
pub use geometry::StageGeometry;
pub use plan::{Plan, StagePlan};
pub use stage::{OpenStageFilter, Stage, StageFilter};

/// A Bloom filter that grows, and keeps the rate asked for at every size. Its stages are blocked
/// filters. It also opens a file with classic stages, which then goes on growing by those.
///
/// Needs the `scalable` feature of `maybeset`.
///
/// ```
/// use maybeset::{Lookup, ScalableFilter};
///
/// let mut seen = ScalableFilter::new(100, 0.01)?;
/// seen.insert_iter(0..100_000);
/// assert!(seen.contains(&99_999));
/// assert!(seen.expected_fpr(100_000) <= 0.01);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type ScalableFilter = Scalable<Fixed<EitherStage>>;

/// A read-only scalable filter over the borrowed bytes of a file.
pub type ScalableView<'a> = Scalable<Fixed<EitherStage, &'a [u8]>>;
