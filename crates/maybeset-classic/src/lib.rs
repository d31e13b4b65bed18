//! The classic Bloom filter: k bits anywhere in m. Programs use it through the `maybeset` crate.

#![no_std]

mod builder;
mod geometry;

use bitvec::{order::Lsb0, slice::BitSlice};
use maybeset_core::Fixed;

pub use builder::ClassicBuilder;
pub use geometry::Classic;

/// The smallest Bloom filter for a rate. A key touches k cache lines.
///
/// Needs the `classic` feature of `maybeset`.
///
/// ```
/// use maybeset_classic::ClassicFilter;
/// use maybeset_core::{FilterExt, LookupExt};
///
/// let mut names = ClassicFilter::new(1_000, 1e-6)?;
/// assert!(names.insert("ada"));
/// assert!(names.contains("ada"));
/// # Ok::<(), maybeset_core::Error>(())
/// ```
pub type ClassicFilter = Fixed<Classic>;

/// A read-only classic filter over the borrowed bytes of a file.
pub type ClassicView<'a> = Fixed<Classic, &'a [u8]>;

/// A classic filter that many threads fill and query through `&self`.
#[cfg(target_has_atomic = "64")]
pub type AtomicClassicFilter = maybeset_core::Atomic<Classic>;

/// What only a classic filter has.
pub trait ClassicExt {
    /// The filter's m bits, or `None` if `bitvec` cannot address that many: 2^29 and more on a
    /// 32-bit target.
    fn as_bitslice(&self) -> Option<&BitSlice<u8, Lsb0>>;
}

impl<S: AsRef<[u8]>> ClassicExt for Fixed<Classic, S> {
    fn as_bitslice(&self) -> Option<&BitSlice<u8, Lsb0>> {
        let bits = BitSlice::try_from_slice(self.as_bytes()).ok()?;
        Some(&bits[..self.shape().cells() as usize])
    }
}
