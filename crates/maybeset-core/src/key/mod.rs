//! From a key to its one 64-bit hash, alike on every platform and in every release.

mod batch;
mod compound;
mod hashed;
mod hasher;
mod numbers;
mod std_hash;

pub use hashed::{HashedKey, HashedKeys, KeyHash};
pub use hasher::{HashKind, KeyHasher, split_mix};
pub use std_hash::StdHash;

/// A value that a filter can hold. It hashes alike on every platform and in every release, and one
/// value is one key whatever its type.
///
/// - Text is its UTF-8 bytes, so `&str`, `String`, `&[u8]` and `Vec<u8>` agree.
/// - Numbers go by value, so `5_i8`, `5_u64` and `5.0` agree, as do `0.0` and `-0.0`, and all NaNs.
/// - `Some(key)` is `key`, and `None` is a key of its own.
/// - Tuples and lists keep their boundaries, so `("ab", "c")` is not `("a", "bc")`.
/// - Addresses, durations and, with the `uuid` feature, UUIDs are keys too.
///
/// A type of your own hashes as the field, or the tuple of fields, that identifies it:
///
/// ```
/// use maybeset::{Key, KeyHash, KeyHasher};
///
/// struct Post { author: u64, slug: String }
///
/// impl Key for Post {
///     fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
///         (self.author, &self.slug).hash_with(hasher)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Key`, so a filter cannot hold it",
    note = "implement `maybeset::Key` by hashing the fields that identify it: `fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {{ (self.id, &self.name).hash_with(hasher) }}`",
    note = "or, for a filter that is never saved, wrap any `Hash` type: `&maybeset::StdHash(value)`"
)]
pub trait Key {
    /// Hashes this key.
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash;

    // The hidden functions take no `self`, or importing this trait would hide methods of std's.

    /// Whether the key is nothing but [`bytes`](Key::bytes), so that batches can group by length.
    #[doc(hidden)]
    const IS_BYTES: bool = false;

    /// Whether the key is a number of up to 64 bits, which is hashed in a nanosecond.
    #[doc(hidden)]
    const IS_NUMBER: bool = false;

    /// Whether the key is a `u8`, so that a list of it is [`bytes_of`](Key::bytes_of) in place.
    #[doc(hidden)]
    const IS_U8: bool = false;

    #[doc(hidden)]
    fn bytes(_key: &Self) -> &[u8] {
        &[]
    }

    #[doc(hidden)]
    fn bytes_of(_list: &[Self]) -> &[u8]
    where
        Self: Sized,
    {
        &[]
    }

    /// The key's value, if it is a whole number from 0 to 255.
    #[doc(hidden)]
    fn as_byte(_key: &Self) -> Option<u8> {
        None
    }
}
