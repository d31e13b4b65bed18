//! The traits that a variant implements. No method is generic, so each trait works as `dyn`.
//!
//! The methods whose names end in `_unchecked` are for authors of variants. They take a hash on
//! trust: one that the filter's own [`Lookup::hasher`] did not make gives false negatives.

use core::time::Duration;

use crate::{Error, KeyHash, KeyHasher, Target};

/// The read-only half of a filter. [`LookupExt`](crate::LookupExt) adds the calls that take keys.
pub trait Lookup {
    /// How this filter hashes keys.
    fn hasher(&self) -> &KeyHasher;

    /// For authors of variants: whether the key with this hash may be present. The hash must be from
    /// [`hasher`](Self::hasher).
    fn contains_unchecked(&self, hash: KeyHash) -> bool;

    /// [`contains_unchecked`](Self::contains_unchecked) for each hash.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn contains_many_unchecked(&self, hashes: &[KeyHash], answers: &mut [bool]);

    /// The memory that the filter's cells take.
    fn size_in_bytes(&self) -> u64;

    /// The capacity and rate that the filter was sized for, unless it was given a size. One that
    /// grows has its first capacity here.
    fn target(&self) -> Option<Target>;

    /// The false-positive rate after `keys` distinct keys, averaged over seeds, by the exact model
    /// and with hash collisions. For a filter of several stages it is an upper bound.
    fn expected_fpr(&self, keys: u64) -> f64;

    /// The false-positive rate that follows from the bits as they are now, hash collisions aside.
    /// It reads the whole filter.
    fn current_fpr(&self) -> f64;

    /// About how many distinct keys the filter holds. A filter with no clear bit left can only give
    /// a number that is too low.
    fn estimated_len(&self) -> u64;
}

/// A set that may say "present" wrongly, but never "absent".
/// [`FilterExt`](crate::FilterExt) adds the calls that take keys.
pub trait Filter: Lookup {
    /// For authors of variants: adds the key with this hash, which must be from the filter's own
    /// hasher. True if it was certainly new.
    fn insert_unchecked(&mut self, hash: KeyHash) -> bool;

    /// Adds each hash in order, and reports in `was_new`, if given, what
    /// [`insert_unchecked`](Self::insert_unchecked) would have.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>);

    /// Forgets every key, and keeps the seed and settings.
    fn clear(&mut self);
}

/// A filter that can forget a key. [`RemoveExt`](crate::RemoveExt) adds the calls that take keys.
pub trait Remove: Filter {
    /// Undoes one insert of this hash. False, and no change, if it is certainly absent.
    fn remove_unchecked(&mut self, hash: KeyHash) -> bool;

    /// Removes each hash in order, and reports in `removed`, if given, what
    /// [`remove_unchecked`](Self::remove_unchecked) would have.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn remove_many_unchecked(&mut self, hashes: &[KeyHash], removed: Option<&mut [bool]>);
}

/// A filter that can tell when a key would break its rate or its size, and refuse it.
/// [`TryInsertExt`](crate::TryInsertExt) adds the calls that take keys.
pub trait TryInsert: Filter {
    /// Adds each hash in order, and reports in `was_new`, if given, whether it was certainly new.
    ///
    /// # Errors
    /// At the first hash that is refused. Those before it are in, and nothing else changes.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn try_insert_many_unchecked(
        &mut self,
        hashes: &[KeyHash],
        was_new: Option<&mut [bool]>,
    ) -> Result<(), Error>;
}

/// A filter that forgets a key some time after its last insert.
pub trait Expire: Filter {
    /// How long a key stays. If there is no period, a key stays for as many inserts as the filter's
    /// capacity.
    fn period(&self) -> Option<Duration>;

    /// The time at which keys next expire, if the filter has a period and has been told the time.
    fn next_expiry(&self) -> Option<Duration>;

    /// Tells the filter the time on the caller's clock. A filter with no period takes no notice.
    fn advance_to(&mut self, now: Duration);
}

/// A filter that can take in a stored filter's keys while it reads them, so that only one of the
/// two is ever in memory. Needs the `std` feature.
#[cfg(feature = "std")]
pub trait UnionFrom {
    /// As [`Union::union`] with the filter that `reader` starts with. What follows is left unread.
    ///
    /// # Errors
    /// If the two filters differ, and then nothing changes. Also if the stream is cut short or
    /// damaged: this filter then has all of its own keys, but may pass any other, so discard it.
    fn union_from(
        &mut self,
        reader: &mut dyn std::io::Read,
    ) -> Result<(), crate::format::LoadError>;
}

/// A filter that can take in another's keys.
pub trait Union<Other: ?Sized = Self> {
    /// Makes this the filter that inserting the keys of both would have given.
    ///
    /// # Errors
    /// Unless shape, hash and seed agree, as they do after `empty_like`. Nothing changes then.
    fn union(&mut self, other: &Other) -> Result<(), Error>;
}

/// A filter that can be narrowed to the keys that another has too.
pub trait Intersect<Other: ?Sized = Self> {
    /// Keeps the keys that both filters may hold. The rate is at most that of either, but above
    /// that of a filter built from the common keys alone, and `estimated_len` reads high.
    ///
    /// # Errors
    /// Unless shape, hash and seed agree. Nothing changes then.
    fn intersect(&mut self, other: &Other) -> Result<(), Error>;
}
