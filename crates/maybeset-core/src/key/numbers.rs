//! Numbers as keys.

use core::num::NonZero;
use core::ops::Range;

use super::hasher::Domain;
use crate::{Key, KeyHash, KeyHasher};

macro_rules! integer_keys {
    ($($($type:ty),* => |$value:ident, $hasher:ident| $hash:expr, $extra:tt;)*) => {
        $($(integer_keys!(@one $type, |$value, $hasher| $hash, $extra);)*)*
    };
    (@one $type:ty, |$value:ident, $hasher:ident| $hash:expr, { $($extra:tt)* }) => {
        impl Key for $type {
            const IS_NUMBER: bool = size_of::<Self>() <= 8;

            #[inline(always)]
            fn hash_with(&self, $hasher: &KeyHasher) -> KeyHash {
                let $value = *self;
                $hash
            }

            #[inline]
            fn as_byte(key: &Self) -> Option<u8> {
                #[allow(clippy::useless_conversion, reason = "one of the types is `u8`")]
                u8::try_from(*key).ok()
            }

            $($extra)*
        }

        number_keys!(NonZero<$type> => |value| value.get());
    };
}

/// Types that are another number in all but name.
macro_rules! number_keys {
    ($($type:ty => |$value:ident| $number:expr),*) => {$(
        impl Key for $type {
            const IS_NUMBER: bool = size_of::<Self>() <= 8;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
                let $value = *self;
                $number.hash_with(hasher)
            }

            #[inline]
            fn as_byte($value: &Self) -> Option<u8> {
                let $value = *$value;
                Key::as_byte(&$number)
            }
        }
    )*};
}

integer_keys! {
    u8 => |value, hasher| hasher.digest_word(Domain::Natural, value.into()), {
        const IS_U8: bool = true;

        #[inline(always)]
        fn bytes_of(list: &[Self]) -> &[u8] {
            list
        }
    };
    u16, u32, u64, usize => |value, hasher| hasher.digest_word(Domain::Natural, value as u64), {};
    i8, i16, i32, i64, isize => |value, hasher| {
        let domain = if value < 0 { Domain::Negative } else { Domain::Natural };
        hasher.digest_word(domain, value as u64)
    }, {};
    u128 => |value, hasher| match u64::try_from(value) {
        Ok(narrow) => narrow.hash_with(hasher),
        Err(_) => hasher.digest(Domain::Natural, value.to_le_bytes()),
    }, {};
    i128 => |value, hasher| match (u128::try_from(value), i64::try_from(value)) {
        (Ok(natural), _) => natural.hash_with(hasher),
        (_, Ok(narrow)) => narrow.hash_with(hasher),
        _ => hasher.digest(Domain::Negative, value.to_le_bytes()),
    }, {};
}

number_keys!(bool => |value| u64::from(value), f32 => |value| f64::from(value));

/// `f64::NAN` does not promise its bits.
const QUIET_NAN: u64 = 0x7ff8 << 48;

impl Key for f64 {
    #[inline]
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        const INTEGERS: Range<f64> = i128::MIN as f64..u128::MAX as f64;
        match *self {
            value if value.is_nan() => hasher.digest_word(Domain::Float, QUIET_NAN),
            value if libm::trunc(value) != value || !INTEGERS.contains(&value) => {
                hasher.digest_word(Domain::Float, value.to_bits())
            }
            whole if whole < 0.0 => (whole as i128).hash_with(hasher),
            whole => (whole as u128).hash_with(hasher),
        }
    }

    fn as_byte(key: &Self) -> Option<u8> {
        (f64::from(*key as u8) == *key).then_some(*key as u8)
    }
}
