//! The plain form of an algorithm.

use alloc::vec::Vec;

/// A filter `F` written again in a few dozen plain lines. A reader starts from it, and the
/// conformance suite holds every tuned kernel to its answers and its bits.
pub trait Reference<F> {
    /// A plain filter with the size and the contents of `filter`.
    fn copy_of(filter: &F) -> Self;

    /// Adds the key with this hash. True if it was certainly new.
    fn insert(&mut self, hash: u64) -> bool;

    /// Whether the key with this hash may be present.
    fn contains(&self, hash: u64) -> bool;

    /// The contents, as a file has them.
    fn payloads(&self) -> Vec<Vec<u8>>;
}
