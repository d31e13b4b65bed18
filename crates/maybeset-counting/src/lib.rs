//! The counting Bloom filter: 4-bit counters in place of bits, so that keys can be removed.
//! Programs use it through the `maybeset` crate.
//!
//! A key picks k of m counters, exactly as it picks bits in a classic filter. An insert adds one to
//! each, a removal takes one from each, and a lookup says "maybe" only if none is zero. So the rate
//! is the classic filter's, in four times its space. A counter that reaches 15 has lost count and
//! stays there, since lowering it could bring it to zero while a key still needs it.
//!
//! It is from Fan, Cao, Almeida and Broder, "Summary Cache: A Scalable Wide-Area Web Cache Sharing
//! Protocol" (2000).
//!
//! Start with [`reference`](mod@reference). The model and the tuned kernels are those of
//! `maybeset-classic`, and `counter.rs` tells them what to do to a counter.

#![no_std]

extern crate alloc;

mod builder;
mod counter;
pub mod reference;

use maybeset_core::Lookup;
use maybeset_core::kernel::words::count_ones;
use maybeset_core::variant::Fixed;

pub use builder::CountingBuilder;
pub use counter::{Counter, Counting};

/// A Bloom filter that can forget keys, in four times the space of a classic one.
///
/// It counts: a key that was inserted twice is present until it is removed twice. Removing only
/// keys that were inserted never causes a false negative, because a counter that reaches 15 stays
/// there. Union adds the counts, and there is no intersection.
///
/// Call `insert` for every key that you will later remove, even one that `contains` already passes.
/// With `if !contains { insert }`, a false positive is never counted, and removing it later makes
/// other keys read as absent.
///
/// Needs the `counting` feature of `maybeset`.
///
/// ```
/// use maybeset::CountingFilter;
///
/// let mut online = CountingFilter::new(1_000, 0.01)?;
/// online.insert("ada");
/// assert!(online.remove("ada"));
/// assert!(!online.contains("ada"));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type CountingFilter = Fixed<Counting>;

/// A read-only counting filter over the borrowed bytes of a file.
pub type CountingView<'a> = Fixed<Counting, &'a [u8]>;

/// A counting filter that many threads fill, query and remove from through `&self`.
#[cfg(target_has_atomic = "64")]
pub type AtomicCountingFilter = maybeset_core::variant::Atomic<Counting>;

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
