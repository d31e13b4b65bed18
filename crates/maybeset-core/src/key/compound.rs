//! Text, lists, tuples, pointers and the standard library's other values as keys.

use alloc::borrow::{Cow, ToOwned};
use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use core::time::Duration;

use super::hasher::Domain;
use crate::{Key, KeyHash, KeyHasher};

impl<K: Key> Key for [K] {
    const IS_BYTES: bool = K::IS_U8;

    #[inline(always)]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        if K::IS_U8 {
            hasher.digest_text(K::bytes_of(self))
        } else {
            hash_list(self, hasher)
        }
    }

    #[inline(always)]
    fn bytes(key: &Self) -> &[u8] {
        K::bytes_of(key)
    }
}

fn hash_list<K: Key>(list: &[K], hasher: &KeyHasher) -> KeyHash {
    // Numbers go by value, so `[1, 2]` is a byte string whatever type the compiler picks for it.
    if list.iter().all(|key| K::as_byte(key).is_some()) {
        return hasher.digest_text(&Vec::from_iter(list.iter().filter_map(K::as_byte)));
    }
    list.iter().fold(KeyHash(0), |so_far, key| {
        let pair = [so_far, hasher.hash(key)].map(|hash| hash.0.to_le_bytes());
        hasher.digest(Domain::List, pair.as_flattened())
    })
}

/// Types that hold or point to another key.
macro_rules! borrowing_keys {
    ($([$($generics:tt)*] $type:ty => $inner:ty),* $(,)?) => {$(
        impl<$($generics)*> Key for $type {
            const IS_BYTES: bool = <$inner>::IS_BYTES;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
                <$inner>::hash_with(self, hasher)
            }

            #[inline(always)]
            fn bytes(key: &Self) -> &[u8] {
                <$inner as Key>::bytes(key)
            }

            #[inline(always)]
            fn as_byte(key: &Self) -> Option<u8> {
                <$inner>::as_byte(key)
            }
        }
    )*};
}
borrowing_keys!(
    [] String => str,
    [K: Key] Vec<K> => [K],
    [K: Key, const N: usize] [K; N] => [K],
    [K: Key + ?Sized] &K => K,
    [K: Key + ?Sized] &mut K => K,
    [K: Key + ?Sized] Box<K> => K,
    [K: Key + ?Sized] Rc<K> => K,
    [K: Key + ?Sized + ToOwned] Cow<'_, K> => K,
);
#[cfg(target_has_atomic = "ptr")]
borrowing_keys!([K: Key + ?Sized] alloc::sync::Arc<K> => K);

impl Key for str {
    const IS_BYTES: bool = true;

    #[inline(always)]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        hasher.digest_text(self.as_bytes())
    }

    #[inline(always)]
    fn bytes(key: &Self) -> &[u8] {
        key.as_bytes()
    }
}

impl<K: Key> Key for Option<K> {
    #[inline]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        match self {
            Some(key) => key.hash_with(hasher),
            None => hasher.digest(Domain::Nothing, []),
        }
    }

    fn as_byte(key: &Self) -> Option<u8> {
        key.as_ref().and_then(K::as_byte)
    }
}

macro_rules! keys_by {
    ($($type:ty => |$value:ident, $hasher:ident| $hash:expr),* $(,)?) => {$(
        impl Key for $type {
            #[inline(always)]
            fn hash_with(&self, $hasher: &KeyHasher) -> KeyHash {
                let $value = self;
                $hash
            }
        }
    )*};
}
// The bytes of an address or a UUID are not text, and so have no case to ignore.
keys_by!(
    char => |value, hasher| hasher.hash(value.encode_utf8(&mut [0; 4])),
    Duration => |time, hasher| hasher.hash(&time.as_nanos()),
    Ipv4Addr => |address, hasher| hasher.digest(Domain::Bytes, address.octets()),
    Ipv6Addr => |address, hasher| hasher.digest(Domain::Bytes, address.octets()),
    IpAddr => |address, hasher| match address {
        IpAddr::V4(address) => hasher.hash(address),
        IpAddr::V6(address) => hasher.hash(address),
    },
    SocketAddr => |socket, hasher| hasher.hash(&(socket.ip(), socket.port())),
    SocketAddrV4 => |socket, hasher| hasher.hash(&SocketAddr::V4(*socket)),
    SocketAddrV6 => |socket, hasher| hasher.hash(&SocketAddr::V6(*socket)),
);
#[cfg(feature = "uuid")]
keys_by!(uuid::Uuid => |id, hasher| hasher.digest(Domain::Bytes, id.as_bytes()));

// A tuple is the hash of its fields' hashes, which keeps boundaries without a buffer.
macro_rules! tuple_keys {
    ($(($($field:ident $index:tt),*)),*) => {$(
        impl<$($field: Key),*> Key for ($($field,)*) {
            #[inline]
            fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
                let fields = [$(hasher.hash(&self.$index).0.to_le_bytes()),*];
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
