//! Parquet's split-block filter, bit for bit as `BloomFilter.md` in apache/parquet-format has it.

mod batch;
mod layout;
mod value;

use core::fmt;

use maybeset_core::kernel::Isa;
use maybeset_core::kernel::pipeline::{check_lengths, hash_slice_by};
use maybeset_core::kernel::words::combine;
use maybeset_core::variant::Lines;
use maybeset_core::variant::sizing::smallest;
use maybeset_core::{Error, Target};

use crate::kernel::Kernels;
use batch::hash_many;
use layout::{BLOCK_BYTES, SPLIT_BLOCK, fpr_of};
pub use value::ParquetValue;

/// A Parquet file gives the length as a signed 32-bit number.
const MAX_BLOCKS: u64 = i32::MAX as u64 / BLOCK_BYTES;

/// The largest bitset that Arrow writes, and that every reader takes.
const MAX_PORTABLE_BYTES: u64 = 128 << 20;

/// Why a [`ParquetFilter`] could not be made. Needs the `parquet` feature.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParquetError {
    /// No bitset has this many bytes.
    #[error(
        "a Parquet bitset is a positive multiple of 32 bytes, below 2 GiB and without its Thrift \
         header, but this one has {0} bytes"
    )]
    Length(u64),

    /// The target needs a larger bitset than the call allows.
    #[error("{capacity} values at a rate of {fpr:e} need a Parquet bitset of over {limit} bytes")]
    TooLarge {
        /// The capacity asked for.
        capacity: u64,
        /// The rate asked for.
        fpr: f64,
        /// The largest size allowed.
        limit: u64,
    },

    /// The rate is not a probability, or memory is refused.
    #[error(transparent)]
    Filter(#[from] Error),
}

/// The Bloom filter of a Parquet column chunk. Needs the `parquet` feature.
///
/// Give it values of the column's physical type: `5_i32` and `5_i64` are different values, and an
/// unmarked `5` is an `i32`. See [`ParquetValue`].
///
/// ```
/// use maybeset::{ParquetFilter, ParquetView};
///
/// let mut ids = ParquetFilter::new(10_000, 0.01)?;
/// ids.insert_many(&[3_i64, 5, 8]);
///
/// let stored = ParquetView::view(ids.as_bitset())?;
/// let mut answers = [false; 2];
/// stored.contains_many(&[5_i64, 6], &mut answers);
/// assert_eq!(answers, [true, false]);
/// # Ok::<(), maybeset::ParquetError>(())
/// ```
#[derive(Clone)]
pub struct ParquetFilter<S = Lines> {
    bitset: S,
    isa: Isa,
}

/// A read-only Parquet filter over a borrowed bitset. Needs the `parquet` feature.
pub type ParquetView<'a> = ParquetFilter<&'a [u8]>;

fn check_length(bytes: u64) -> Result<u64, ParquetError> {
    if bytes.is_multiple_of(BLOCK_BYTES) && (1..=MAX_BLOCKS).contains(&(bytes / BLOCK_BYTES)) {
        Ok(bytes)
    } else {
        Err(ParquetError::Length(bytes))
    }
}

/// The fewest bytes, up to `limit`, that keep `fpr` at `capacity`.
fn least_bytes(capacity: u64, fpr: f64, limit: u64) -> Result<u64, ParquetError> {
    Target { capacity, fpr }.rate_for_bits()?;
    let values = capacity.max(1);
    let guess = values as f64 / 24.0;
    smallest(guess, limit / BLOCK_BYTES, fpr, |blocks| {
        fpr_of(blocks, values)
    })
    .map(|blocks| blocks * BLOCK_BYTES)
    .ok_or(ParquetError::TooLarge {
        capacity,
        fpr,
        limit,
    })
}

impl ParquetFilter {
    /// The smallest filter that keeps a rate of `fpr` with `capacity` distinct values and that every
    /// Parquet reader takes: a power of two, up to 128 MiB.
    ///
    /// # Errors
    /// If `fpr` is not between 0 and 1, 128 MiB cannot keep it, or memory is refused.
    pub fn new(capacity: u64, fpr: f64) -> Result<Self, ParquetError> {
        Self::with_size(least_bytes(capacity, fpr, MAX_PORTABLE_BYTES)?.next_power_of_two())
    }

    /// The fewest bytes that keep a rate of `fpr` with `capacity` distinct values, for
    /// [`with_size`](Self::with_size). The specification allows any such size, but some readers
    /// refuse those that [`new`](Self::new) would not pick.
    ///
    /// # Errors
    /// If `fpr` is not between 0 and 1, or no bitset below 2 GiB keeps it.
    pub fn least_size(capacity: u64, fpr: f64) -> Result<u64, ParquetError> {
        least_bytes(capacity, fpr, MAX_BLOCKS * BLOCK_BYTES)
    }

    /// An empty filter of exactly `bytes`.
    ///
    /// # Errors
    /// Unless `bytes` is a positive multiple of 32 below 2 GiB, or if memory is refused.
    pub fn with_size(bytes: u64) -> Result<Self, ParquetError> {
        Ok(Self::over(Lines::zeroed(check_length(bytes)?)?))
    }

    /// A copy of the bitset that follows a filter's Thrift header in a Parquet file.
    ///
    /// # Errors
    /// As for [`with_size`](Self::with_size).
    pub fn from_bitset(bitset: &[u8]) -> Result<Self, ParquetError> {
        check_length(bitset.len() as u64)?;
        Ok(Self::over(Lines::copy_of(bitset)?))
    }

    /// Adds `value`. True if it was certainly new.
    #[inline]
    pub fn insert<V: ParquetValue + ?Sized>(&mut self, value: &V) -> bool {
        SPLIT_BLOCK.insert(self.isa, self.bitset.as_mut(), value.parquet_hash())
    }

    /// Adds every value, several times faster than a loop.
    pub fn insert_many<V: ParquetValue>(&mut self, values: &[V]) {
        let isa = self.isa;
        hash_slice_by(
            |values, hashes| hash_many(isa, values, hashes),
            values,
            None,
            |hashes, _| self.insert_hashes(hashes),
        );
    }

    /// Adds the values that have these [hashes](ParquetValue::parquet_hash).
    pub fn insert_hashes(&mut self, hashes: &[u64]) {
        SPLIT_BLOCK.insert_many(self.isa, self.bitset.as_mut(), hashes, None);
    }

    /// Adds the values of `other`.
    ///
    /// # Errors
    /// If the two differ in size. Nothing changes then.
    pub fn union(&mut self, other: &ParquetFilter<impl AsRef<[u8]>>) -> Result<(), Error> {
        if self.size_in_bytes() != other.size_in_bytes() {
            return Err(Error::Mismatch("size"));
        }
        combine(self.isa, self.bitset.as_mut(), other.as_bitset(), |a, b| {
            a | b
        });
        Ok(())
    }
}

impl<'a> ParquetView<'a> {
    /// Queries a bitset where it lies, at any alignment.
    ///
    /// # Errors
    /// Unless its length is a positive multiple of 32 below 2 GiB.
    pub fn view(bitset: &'a [u8]) -> Result<Self, ParquetError> {
        check_length(bitset.len() as u64).map(|_| Self::over(bitset))
    }
}

impl<S: AsRef<[u8]>> ParquetFilter<S> {
    fn over(bitset: S) -> Self {
        Self {
            bitset,
            isa: Isa::best(),
        }
    }

    /// The same filter with its kernels run on `isa`, for tests and benchmarks.
    #[must_use]
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The bytes that go after the Thrift header in a Parquet file.
    #[inline]
    pub fn as_bitset(&self) -> &[u8] {
        self.bitset.as_ref()
    }

    /// The length of the bitset: the header's `numBytes`.
    pub fn size_in_bytes(&self) -> u64 {
        self.as_bitset().len() as u64
    }

    /// False if `value` was certainly never inserted.
    #[inline]
    pub fn contains<V: ParquetValue + ?Sized>(&self, value: &V) -> bool {
        SPLIT_BLOCK.contains(self.isa, self.as_bitset(), value.parquet_hash())
    }

    /// Writes what [`contains`](Self::contains) says of each value to `answers`, several times
    /// faster than a loop.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    pub fn contains_many<V: ParquetValue>(&self, values: &[V], answers: &mut [bool]) {
        hash_slice_by(
            |values, hashes| hash_many(self.isa, values, hashes),
            values,
            Some(answers),
            |hashes, answers| self.contains_hashes(hashes, answers.unwrap_or_default()),
        );
    }

    /// [`contains_many`](Self::contains_many) for values that were
    /// [hashed](ParquetValue::parquet_hash) once to probe many row groups.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    pub fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        SPLIT_BLOCK.contains_many(self.isa, self.as_bitset(), hashes, answers);
    }

    /// The false-positive rate after `values` distinct values, by the exact model.
    pub fn expected_fpr(&self, values: u64) -> f64 {
        fpr_of(self.size_in_bytes() / BLOCK_BYTES, values)
    }

    /// The false-positive rate that follows from the bits as they are now.
    pub fn current_fpr(&self) -> f64 {
        SPLIT_BLOCK.current_fpr(self.isa, self.as_bitset())
    }
}

impl<S: AsRef<[u8]>, T: AsRef<[u8]>> PartialEq<ParquetFilter<T>> for ParquetFilter<S> {
    fn eq(&self, other: &ParquetFilter<T>) -> bool {
        self.as_bitset() == other.as_bitset()
    }
}

impl<S: AsRef<[u8]>> Eq for ParquetFilter<S> {}

impl<S: AsRef<[u8]>> fmt::Debug for ParquetFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetFilter")
            .field("bytes", &self.size_in_bytes())
            .finish_non_exhaustive()
    }
}
