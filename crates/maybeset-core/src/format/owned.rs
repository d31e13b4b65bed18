//! Views that own the bytes they read.

pub use bytes::Bytes;

use super::read::in_place;
use super::{LoadError, Stored};

/// A read-only filter of type `F` that shares the ownership of a file's bytes. `F::view_owned` makes
/// one, and cloning it copies no bits. Needs the `std` feature.
pub type OwnedView<F> = <F as Stored>::Over<Bytes>;

/// A read-only filter over the bytes of `owner`, which are verified first.
///
/// # Errors
/// Unless the bytes are exactly one undamaged filter of this variant.
pub fn view_owned<F: Stored<Storage = Bytes>>(
    owner: impl AsRef<[u8]> + Send + 'static,
) -> Result<F, LoadError> {
    over(&Bytes::from_owner(owner), true)
}

pub(super) fn over<F: Stored<Storage = Bytes>>(
    bytes: &Bytes,
    verify: bool,
) -> Result<F, LoadError> {
    in_place(bytes, verify, |range| bytes.slice(range))
}
