//! The scalable Bloom filter (Almeida et al. 2007): a chain of ever larger, ever tighter stages.
//! Programs use it through the `maybeset` crate.

#![no_std]

extern crate alloc;

mod absent;
mod builder;
mod chain;
mod insert;
mod lookup;
mod plan;
mod stored;

use maybeset_classic::{ClassicFilter, ClassicView};

pub use builder::ScalableBuilder;
pub use chain::{Scalable, Stage};
pub use plan::{Plan, StagePlan};

/// A Bloom filter that grows, and keeps the rate asked for at every size.
///
/// Needs the `scalable` feature of `maybeset`.
///
/// ```
/// use maybeset_core::{FilterExt, Lookup, LookupExt};
/// use maybeset_scalable::ScalableFilter;
///
/// let mut seen = ScalableFilter::new(100, 0.01)?;
/// seen.insert_iter(0..100_000);
/// assert!(seen.contains(&99_999));
/// assert!(seen.expected_fpr(100_000) <= 0.01);
/// # Ok::<(), maybeset_core::Error>(())
/// ```
pub type ScalableFilter = Scalable<ClassicFilter>;

/// A read-only scalable filter over the borrowed bytes of a file.
pub type ScalableView<'a> = Scalable<ClassicView<'a>>;
