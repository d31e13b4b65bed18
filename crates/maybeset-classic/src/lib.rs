//! The classic Bloom filter: k bits anywhere in m. Programs use it through the `maybeset` crate.
//!
//! The filter is an array of m bits, all clear at first. A key's hash picks k of them. An insert
//! sets those k, and a lookup says "maybe" only if it finds all k set. Bits are never cleared, so an
//! inserted key is always found. Another key passes when its k bits happen to have been set by
//! others. With n keys that is rarest at k = (m / n) ln 2, which leaves half of the bits set and
//! takes 1.44 log2(1 / rate) bits per key.
//!
//! It is from Burton Bloom, "Space/Time Trade-offs in Hash Coding with Allowable Errors" (1970).
//!
//! Start with `reference.rs`, which is the whole algorithm. [`model`] has the exact rate,
//! `sequence.rs` says how one hash gives k probes, and `lookup.rs` and `update.rs` are the tuned
//! kernels. They work on any [`Cell`], and the counting filter uses them too.

#![no_std]

#[cfg(feature = "bitvec")]
extern crate alloc;

mod bit;
mod builder;
#[cfg(feature = "conformance")]
pub mod conformance;
mod lookup;
pub mod model;
mod probes;
#[cfg(feature = "bitvec")]
pub mod reference;
mod sequence;
#[cfg(target_has_atomic = "64")]
mod shared;
mod update;

#[cfg(feature = "bitvec")]
use bitvec::{order::Lsb0, slice::BitSlice};
use maybeset_core::variant::Fixed;

pub use bit::{Bit, Classic};
pub use builder::ClassicBuilder;
pub use probes::{Cell, CountingCell, Probes};
pub use update::Update;

/// The smallest Bloom filter for a rate. A key touches k cache lines.
///
/// Needs the `classic` feature of `maybeset`.
///
/// ```
/// use maybeset::ClassicFilter;
///
/// let mut names = ClassicFilter::new(1_000, 1e-6)?;
/// assert!(names.insert("ada"));
/// assert!(names.contains("ada"));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type ClassicFilter = Fixed<Classic>;

/// A read-only classic filter over the borrowed bytes of a file.
pub type ClassicView<'a> = Fixed<Classic, &'a [u8]>;

/// A classic filter that many threads fill and query through `&self`.
#[cfg(target_has_atomic = "64")]
pub type AtomicClassicFilter = maybeset_core::variant::Atomic<Classic>;

/// What only a classic filter has.
#[cfg(feature = "bitvec")]
pub trait ClassicExt {
    /// The filter's m bits, or `None` if `bitvec` cannot address that many: 2^29 and more on a
    /// 32-bit target.
    fn as_bitslice(&self) -> Option<&BitSlice<u8, Lsb0>>;
}

#[cfg(feature = "bitvec")]
impl<S: AsRef<[u8]>> ClassicExt for Fixed<Classic, S> {
    fn as_bitslice(&self) -> Option<&BitSlice<u8, Lsb0>> {
        let bits = BitSlice::try_from_slice(self.as_bytes()).ok()?;
        Some(&bits[..self.shape().cells() as usize])
    }
}
