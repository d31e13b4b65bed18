//! A bucket as one integer, so that its four slots are searched and shifted at once.
//!
//! Slot 0 is in the lowest bits, and the slots in use come first. So a bucket with fewer
//! fingerprints is a smaller number.

use core::marker::PhantomData;
use core::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use crate::layout::{Layout, Place};

/// An integer that holds a bucket: `u64` up to 16-bit fingerprints, and `u128` above. A bucket starts
/// on a byte or in the middle of one, and the widest of either kind start on a byte.
pub(crate) trait Word:
    Copy
    + Ord
    + From<u64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const ZERO: Self;
    fn load(bytes: &[u8], offset: usize) -> Self;
    fn store(self, bytes: &mut [u8], offset: usize);
    fn truncated(wide: u128) -> Self;
    fn low(self) -> u64;
    fn minus(self, other: Self) -> Self;
    fn times(self, factor: u64) -> Self;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            const ZERO: Self = 0;

            #[inline(always)]
            fn load(bytes: &[u8], offset: usize) -> Self {
                let word = &bytes[offset..offset + size_of::<Self>()];
                Self::from_le_bytes(word.try_into().expect("the length is a word's"))
            }

            #[inline(always)]
            fn store(self, bytes: &mut [u8], offset: usize) {
                bytes[offset..offset + size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
            }

            #[inline(always)]
            fn truncated(wide: u128) -> Self {
                wide as Self
            }

            #[inline(always)]
            fn low(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn times(self, factor: u64) -> Self {
                self.wrapping_mul(factor.into())
            }
        }
    )*};
}
words!(u64, u128);

/// Evaluates `$body` with `$buckets` bound to the [`Buckets`] of the word that fits `$layout`.
macro_rules! with_buckets {
    ($layout:expr, $buckets:ident => $body:expr) => {
        if $layout.is_narrow() {
            let $buckets = $crate::bucket::Buckets::<u64>::new(&$layout);
            $body
        } else {
            let $buckets = $crate::bucket::Buckets::<u128>::new(&$layout);
            $body
        }
    };
}
pub(crate) use with_buckets;

/// Reads, searches and changes the buckets of a layout as words of type `W`.
#[derive(Clone, Copy)]
pub(crate) struct Buckets<'a, W> {
    pub layout: &'a Layout,
    word: PhantomData<W>,
}

impl<'a, W: Word> Buckets<'a, W> {
    #[inline(always)]
    pub fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            word: PhantomData,
        }
    }

    #[inline(always)]
    fn lows(&self) -> W {
        W::truncated(self.layout.masks[0])
    }

    #[inline(always)]
    fn highs(&self) -> W {
        W::truncated(self.layout.masks[1])
    }

    #[inline(always)]
    fn all(&self) -> W {
        W::truncated(self.layout.masks[2])
    }

    /// The bucket that starts at bit `position`.
    #[inline(always)]
    pub fn read(&self, table: &[u8], position: u64) -> W {
        W::load(table, (position / 8) as usize) >> (position % 8) as u32 & self.all()
    }

    /// The bucket of a place.
    #[inline(always)]
    pub fn of(&self, table: &[u8], place: Place) -> W {
        self.read(table, self.layout.position(place.bucket))
    }

    /// Flips these `bits` of the bucket that starts at bit `position`.
    #[inline(always)]
    pub fn flip(&self, table: &mut [u8], position: u64, bits: W) {
        let byte = (position / 8) as usize;
        (W::load(table, byte) ^ bits << (position % 8) as u32).store(table, byte);
    }

    /// Zero unless a slot has `fingerprint`. The lowest set bit is then the top bit of the first such
    /// slot: the exclusive or makes that slot zero, and subtracting one turns it to all ones.
    #[inline(always)]
    pub fn matches(&self, bucket: W, fingerprint: u64) -> W {
        let difference = bucket ^ self.lows().times(fingerprint);
        difference.minus(self.lows()) & !difference & self.highs()
    }

    #[inline(always)]
    pub fn slot(&self, bucket: W, slot: u32) -> u64 {
        (bucket >> (slot * self.layout.bits)).low() & self.layout.largest
    }

    #[inline(always)]
    pub fn has_room(&self, bucket: W) -> bool {
        bucket <= self.all() >> self.layout.bits
    }

    /// A bucket that has room, with `fingerprint` in front of its others.
    #[inline(always)]
    pub fn pushed(&self, bucket: W, fingerprint: u64) -> W {
        bucket << self.layout.bits | fingerprint.into()
    }

    /// The bucket without the first of its [`matches`](Self::matches). Later slots move down.
    #[inline(always)]
    pub fn without(&self, bucket: W, matches: W) -> W {
        let earlier = (matches ^ matches.minus(1.into())) >> self.layout.bits;
        bucket & earlier | bucket >> self.layout.bits & !earlier
    }
}
