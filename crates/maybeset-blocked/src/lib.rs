//! The blocked Bloom filter: all of a key's bits in one 64-byte cache line. Programs use it through
//! the `maybeset` crate.
//!
//! A classic filter's k probes touch k cache lines. Here the hash first picks one line, and then
//! all k bits within it, so a key costs one cache miss. Most layouts cut the line into lanes and set
//! one bit in each, which takes a few vector instructions. The price is space: by chance some lines
//! get more keys than others, and those pass more strangers. At low rates that price would be high,
//! so there a key has a pattern in each of a few lines (`multi_line.rs`).
//!
//! It is from Putze, Sanders and Singler, "Cache-, Hash- and Space-Efficient Bloom Filters" (2007).
//!
//! Start with [`reference`](mod@reference). [`model`] has the exact rates, `lanes.rs` and `free.rs`
//! the vector form of each layout, and `kernel.rs` the single and batch calls.

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

mod builder;
mod free;
mod geometry;
mod kernel;
mod lanes;
mod layout;
pub mod model;
mod multi_line;
#[cfg(feature = "parquet")]
mod parquet;
pub mod reference;
#[cfg(target_has_atomic = "64")]
mod shared;

use maybeset_core::variant::Fixed;

pub use builder::BlockedBuilder;
pub use geometry::Blocked;
pub use layout::Layout;
#[cfg(feature = "parquet")]
pub use parquet::{ParquetError, ParquetFilter, ParquetValue, ParquetView};

/// The fastest Bloom filter: a key costs one cache miss and a few vector instructions. It takes 5%
/// more space than a classic filter at a rate of 1%. Below a rate of 1e-4 a key has a few lines, which
/// keeps the filter within 11% of a classic one.
///
/// Needs the `blocked` feature of `maybeset`.
///
/// ```
/// use maybeset::BlockedFilter;
///
/// let mut seen = BlockedFilter::new(1_000_000, 0.01)?;
/// seen.insert_many(&[1_u64, 2, 3]);
/// let mut answers = [false; 2];
/// seen.contains_many(&[3_u64, 1], &mut answers);
/// assert_eq!(answers, [true, true]);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type BlockedFilter = Fixed<Blocked>;

/// A read-only blocked filter over the borrowed bytes of a file.
pub type BlockedView<'a> = Fixed<Blocked, &'a [u8]>;

/// A blocked filter that many threads fill and query through `&self`.
#[cfg(target_has_atomic = "64")]
pub type AtomicBlockedFilter = maybeset_core::variant::Atomic<Blocked>;
