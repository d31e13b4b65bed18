//! Values as Parquet hashes them.

use alloc::borrow::{Cow, ToOwned};
use alloc::{boxed::Box, string::String, vec::Vec};

use twox_hash::XxHash64;

/// A value of a Parquet column. Unlike a `Key`, it hashes by its physical type. Needs the
/// `parquet` feature.
///
/// | Physical type | Rust types |
/// |---|---|
/// | `INT32` | `i32`, `u32`, and the 8- and 16-bit integers, which Parquet widens |
/// | `INT64` | `i64`, `u64` |
/// | `FLOAT`, `DOUBLE` | `f32`, `f64` |
/// | `BYTE_ARRAY`, `FIXED_LEN_BYTE_ARRAY` | `str`, `String`, `[u8]`, `Vec<u8>`, `[u8; N]` |
///
/// Floats go by their bits, so a query for zero must try both `0.0` and `-0.0`. NaN has many bit
/// patterns, so a filter cannot rule it out: skip the filter when you look for NaN.
///
/// A decimal is its unscaled integer in the physical type that the file's schema names, and that
/// differs between writers: `INT32`, `INT64`, or big-endian bytes. Pad a `FIXED_LEN_BYTE_ARRAY` to
/// the column's length. A `BYTE_ARRAY` decimal can be written at several lengths, so skip its filter.
///
/// A logical type hashes as the value that it is stored as:
///
/// ```
/// use maybeset::ParquetValue;
///
/// struct Date { days_since_1970: i32 }
///
/// impl ParquetValue for Date {
///     fn parquet_hash(&self) -> u64 {
///         self.days_since_1970.parquet_hash()
///     }
/// }
/// ```
pub trait ParquetValue {
    /// XXH64, with seed 0, of the value's plain encoding without a length prefix.
    fn parquet_hash(&self) -> u64;

    /// The bytes, for a type whose values differ in length, so that batches can group by it.
    #[doc(hidden)]
    fn byte_array(&self) -> Option<&[u8]> {
        None
    }
}

macro_rules! byte_values {
    ($($type:ty),*) => {$(
        impl ParquetValue for $type {
            #[inline(always)]
            fn parquet_hash(&self) -> u64 {
                XxHash64::oneshot(0, self.as_ref())
            }

            #[inline(always)]
            fn byte_array(&self) -> Option<&[u8]> {
                Some(self.as_ref())
            }
        }
    )*};
}
byte_values!([u8], Vec<u8>, str, String);

macro_rules! values_as {
    ($([$($generics:tt)*] $type:ty => |$value:ident| $stored:expr),* $(,)?) => {$(
        impl<$($generics)*> ParquetValue for $type {
            #[inline(always)]
            fn parquet_hash(&self) -> u64 {
                let $value = self;
                $stored.parquet_hash()
            }
        }
    )*};
}
values_as!(
    [const N: usize] [u8; N] => |value| value.as_slice(),
    [] i8 => |value| i32::from(*value),
    [] i16 => |value| i32::from(*value),
    [] u8 => |value| u32::from(*value),
    [] u16 => |value| u32::from(*value),
    [] i32 => |value| value.to_le_bytes(),
    [] u32 => |value| value.to_le_bytes(),
    [] i64 => |value| value.to_le_bytes(),
    [] u64 => |value| value.to_le_bytes(),
    [] f32 => |value| value.to_le_bytes(),
    [] f64 => |value| value.to_le_bytes(),
);

macro_rules! pointer_values {
    ($([$($bound:tt)*] $type:ty),*) => {$(
        impl<V: ParquetValue + ?Sized $($bound)*> ParquetValue for $type {
            #[inline(always)]
            fn parquet_hash(&self) -> u64 {
                V::parquet_hash(self)
            }

            #[inline(always)]
            fn byte_array(&self) -> Option<&[u8]> {
                V::byte_array(self)
            }
        }
    )*};
}
pointer_values!([] &V, [] Box<V>, [+ ToOwned] Cow<'_, V>);
