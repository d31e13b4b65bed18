//! What a filter can do, over bare hashes. No method is generic, so each trait works as `dyn`.
//!
//! The calls that take keys are in the extension traits. A bare hash must come from the filter's
//! own [`Lookup::hasher`].

use alloc::boxed::Box;

use crate::{Error, KeyHasher, Target};

/// The read-only half of a filter. [`LookupExt`](crate::LookupExt) adds the calls that take keys.
pub trait Lookup {
    /// How this filter hashes keys.
    fn hasher(&self) -> &KeyHasher;

    /// Whether the key with this hash may be present.
    fn contains_hash(&self, hash: u64) -> bool;

    /// [`contains_hash`](Self::contains_hash) for each hash.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]);

    /// The memory that the bits or counters take.
    fn size_in_bytes(&self) -> u64;

    /// The capacity and rate that the filter was sized for, unless it was given a size. A scalable
    /// filter has its first capacity here.
    fn target(&self) -> Option<Target>;

    /// The false-positive rate after `keys` distinct keys, averaged over seeds, by the exact model
    /// and with hash collisions. For a scalable filter it is an upper bound.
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
    /// Adds the key with this hash. True if it was certainly new.
    fn insert_hash(&mut self, hash: u64) -> bool;

    /// Adds each hash in order, and reports in `was_new`, if given, what
    /// [`insert_hash`](Self::insert_hash) would have.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn insert_hashes(&mut self, hashes: &[u64], was_new: Option<&mut [bool]>);

    /// Forgets every key, and keeps the seed and settings.
    fn clear(&mut self);
}

/// A filter that can forget a key. [`RemoveExt`](crate::RemoveExt) adds the calls that take keys.
pub trait Remove: Filter {
    /// Undoes one insert of this hash. False, and no change, if it is certainly absent.
    fn remove_hash(&mut self, hash: u64) -> bool;

    /// Removes each hash in order, and reports in `removed`, if given, what
    /// [`remove_hash`](Self::remove_hash) would have.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn remove_hashes(&mut self, hashes: &[u64], removed: Option<&mut [bool]>);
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

/// Writes the methods of [`Lookup`] or [`Filter`] for a wrapper. `$forward!(self, inner => call)`
/// must evaluate `call` with `inner` bound to a reference to the wrapped filter.
#[doc(hidden)]
#[macro_export]
macro_rules! forward {
    (Lookup by $forward:ident) => {
        $crate::forward!(@each $forward [&] {
            hasher() -> &$crate::KeyHasher;
            contains_hash(hash: u64) -> bool;
            contains_hashes(hashes: &[u64], answers: &mut [bool]) -> ();
            size_in_bytes() -> u64;
            target() -> Option<$crate::Target>;
            expected_fpr(keys: u64) -> f64;
            current_fpr() -> f64;
            estimated_len() -> u64;
        });
    };
    (Filter by $forward:ident) => {
        $crate::forward!(@each $forward [&mut] {
            insert_hash(hash: u64) -> bool;
            insert_hashes(hashes: &[u64], was_new: Option<&mut [bool]>) -> ();
            clear() -> ();
        });
    };
    (@each $forward:ident $borrow:tt { $($name:ident $parameters:tt -> $output:ty;)* }) => {
        $($crate::forward!(@one $forward $borrow $name $parameters -> $output);)*
    };
    (@one $forward:ident [$($borrow:tt)*] $name:ident($($argument:ident: $type:ty),*) -> $output:ty) => {
        #[inline]
        fn $name($($borrow)* self, $($argument: $type),*) -> $output {
            $forward!(self, inner => inner.$name($($argument),*))
        }
    };
}

macro_rules! through_pointer {
    ($pointer:expr, $inner:ident => $call:expr) => {
        match **$pointer {
            ref $inner => $call,
        }
    };
}

macro_rules! through_pointer_mut {
    ($pointer:expr, $inner:ident => $call:expr) => {
        match **$pointer {
            ref mut $inner => $call,
        }
    };
}

impl<F: Lookup + ?Sized> Lookup for Box<F> {
    forward!(Lookup by through_pointer);
}

impl<F: Filter + ?Sized> Filter for Box<F> {
    forward!(Filter by through_pointer_mut);
}
