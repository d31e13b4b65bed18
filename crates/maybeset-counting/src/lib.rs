//! The counting Bloom filter: 4-bit counters in place of bits, so that keys can be removed.
//! Programs use it through the `maybeset` crate.

#![no_std]

mod builder;
mod geometry;

use maybeset_core::words::count_ones;
use maybeset_core::{Fixed, Lookup};

pub use builder::CountingBuilder;
pub use geometry::Counting;

/// A Bloom filter that can forget keys, in four times the space of a classic one.
///
/// It counts: a key that was inserted twice is present until it is removed twice. Removing only
/// keys that were inserted never causes a false negative, because a counter that reaches 15 stays
/// there. Union adds the counts, and there is no intersection.
///
/// Needs the `counting` feature of `maybeset`.
///
/// ```
/// use maybeset_core::{FilterExt, LookupExt, RemoveExt};
/// use maybeset_counting::CountingFilter;
///
/// let mut online = CountingFilter::new(1_000, 0.01)?;
/// online.insert("ada");
/// assert!(online.remove("ada"));
/// assert!(!online.contains("ada"));
/// # Ok::<(), maybeset_core::Error>(())
/// ```
pub type CountingFilter = Fixed<Counting>;

/// A read-only counting filter over the borrowed bytes of a file.
pub type CountingView<'a> = Fixed<Counting, &'a [u8]>;

/// What only a counting filter has.
pub trait CountingExt {
    /// How many counters have reached 15, and so will never return to zero.
    fn stuck_counters(&self) -> u64;
}

impl<S: AsRef<[u8]>> CountingExt for Fixed<Counting, S> {
    fn stuck_counters(&self) -> u64 {
        count_ones(self.hasher().isa(), self.as_bytes(), |word| {
            word & word >> 1 & word >> 2 & word >> 3 & 0x1111_1111_1111_1111
        })
    }
}
