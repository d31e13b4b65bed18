//! The portable encoding of keys.

use alloc::borrow::{Cow, ToOwned};
use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::hash::{Hash, Hasher};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::hash::Domain;
use crate::{KeyHash, KeyHasher};

/// A value that a filter can hold. It hashes alike on every platform and in every release.
///
/// - Text is its UTF-8 bytes, so `&str`, `String`, `&[u8]` and `Vec<u8>` agree.
/// - Integers go by value, so `5_i8` and `5_u64` agree.
/// - Tuples keep their field boundaries, so `("ab", "c")` is not `("a", "bc")`.
///
/// A type of your own hashes as the field, or the tuple of fields, that identifies it:
///
/// ```
/// use maybeset_core::{Key, KeyHash, KeyHasher};
///
/// struct Post { author: u64, slug: String }
///
/// impl Key for Post {
///     fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
///         (self.author, &self.slug).hash_with(hasher)
///     }
/// }
/// ```
pub trait Key {
    /// Hashes this key.
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash;

    /// Whether the key is nothing but [`bytes`](Key::bytes), so that batches can group by length.
    #[doc(hidden)]
    const IS_BYTES: bool = false;

    /// Whether the key is a number of up to 64 bits, which is hashed in a nanosecond.
    #[doc(hidden)]
    const IS_NUMBER: bool = false;

    /// It takes no `self`, or importing this trait would hide `str::bytes` from a `String`.
    #[doc(hidden)]
    fn bytes(_key: &Self) -> &[u8] {
        &[]
    }
}

macro_rules! byte_keys {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> Key for $type {
            const IS_BYTES: bool = true;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
                hasher.digest_text(self.as_ref())
            }

            #[inline(always)]
            fn bytes(key: &Self) -> &[u8] {
                key.as_ref()
            }
        }
    )*};
}
byte_keys!([] str, [] String, [] [u8], [] Vec<u8>, [const N: usize] [u8; N]);

macro_rules! pointer_keys {
    ($([$($bound:tt)*] $type:ty),*) => {$(
        impl<K: Key + ?Sized $($bound)*> Key for $type {
            const IS_BYTES: bool = K::IS_BYTES;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
                K::hash_with(self, hasher)
            }

            #[inline(always)]
            fn bytes(key: &Self) -> &[u8] {
                K::bytes(key)
            }
        }
    )*};
}
pointer_keys!([] &K, [] &mut K, [] Box<K>, [] Rc<K>, [+ ToOwned] Cow<'_, K>);
#[cfg(target_has_atomic = "ptr")]
pointer_keys!([] alloc::sync::Arc<K>);

impl Key for u64 {
    const IS_NUMBER: bool = true;

    #[inline(always)]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        hasher.digest(Domain::Natural, self.to_le_bytes())
    }
}

impl Key for i64 {
    const IS_NUMBER: bool = true;

    #[inline(always)]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        let domain = if *self < 0 {
            Domain::Negative
        } else {
            Domain::Natural
        };
        hasher.digest(domain, self.to_le_bytes())
    }
}

impl Key for u128 {
    #[inline]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        match u64::try_from(*self) {
            Ok(narrow) => narrow.hash_with(hasher),
            Err(_) => hasher.digest(Domain::Natural, self.to_le_bytes()),
        }
    }
}

impl Key for i128 {
    #[inline]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        match (u128::try_from(*self), i64::try_from(*self)) {
            (Ok(natural), _) => natural.hash_with(hasher),
            (_, Ok(narrow)) => narrow.hash_with(hasher),
            _ => hasher.digest(Domain::Negative, self.to_le_bytes()),
        }
    }
}

macro_rules! keys_as {
    ($($type:ty => |$value:ident| $key:expr),* $(,)?) => {$(
        impl Key for $type {
            const IS_NUMBER: bool = size_of::<Self>() <= 8;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
                let $value = *self;
                $key.hash_with(hasher)
            }
        }
    )*};
}
keys_as!(
    u8 => |value| u64::from(value),
    u16 => |value| u64::from(value),
    u32 => |value| u64::from(value),
    usize => |value| value as u64,
    i8 => |value| i64::from(value),
    i16 => |value| i64::from(value),
    i32 => |value| i64::from(value),
    isize => |value| value as i64,
    bool => |value| u64::from(value),
    char => |value| value.encode_utf8(&mut [0; 4]),
    Ipv4Addr => |address| Binary(address.octets()),
    Ipv6Addr => |address| Binary(address.octets()),
);

/// Bytes that are not text, and so have no case to ignore.
struct Binary<const N: usize>([u8; N]);

impl<const N: usize> Key for Binary<N> {
    #[inline(always)]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        hasher.digest(Domain::Bytes, self.0)
    }
}

impl Key for IpAddr {
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        match self {
            Self::V4(address) => address.hash_with(hasher),
            Self::V6(address) => address.hash_with(hasher),
        }
    }
}

// A tuple is the hash of its fields' hashes, which keeps boundaries without a buffer.
macro_rules! tuple_keys {
    ($(($($field:ident $index:tt),*)),*) => {$(
        impl<$($field: Key),*> Key for ($($field,)*) {
            #[inline]
            fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
                let fields = [$(hasher.hash(&self.$index).to_le_bytes()),*];
                hasher.digest(Domain::Fields, fields.as_flattened())
            }
        }
    )*};
}
tuple_keys!(
    (A 0),
    (A 0, B 1),
    (A 0, B 1, C 2),
    (A 0, B 1, C 2, D 3),
    (A 0, B 1, C 2, D 3, E 4),
    (A 0, B 1, C 2, D 3, E 4, F 5)
);

/// Makes a key of any [`Hash`] type, for filters that stay in one process.
///
/// `Hash` differs between platforms and Rust releases, so a saved filter of such keys can give
/// false negatives elsewhere. Implement [`Key`] for those.
///
/// ```
/// # use maybeset_core::{HashKind, KeyHasher, StdHash};
/// # let hasher = KeyHasher::new(HashKind::Xxh3, 7);
/// assert_ne!(hasher.hash(&StdHash(Some(1))), hasher.hash(&StdHash(None::<i32>)));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct StdHash<T>(pub T);

impl<T: Hash> Key for StdHash<T> {
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        let mut chain = Chain { hasher, state: 0 };
        self.0.hash(&mut chain);
        KeyHash(chain.finish())
    }
}

/// Folds each write into the hash so far.
struct Chain<'a> {
    hasher: &'a KeyHasher,
    state: u64,
}

impl Hasher for Chain<'_> {
    fn write(&mut self, bytes: &[u8]) {
        // Numbers arrive as bytes too, and must not lose their case bit.
        let hasher = self.hasher.ignoring_ascii_case(false);
        self.state = hasher.hash(&(self.state, bytes));
    }

    fn finish(&self) -> u64 {
        self.hasher.hash(&self.state)
    }
}
