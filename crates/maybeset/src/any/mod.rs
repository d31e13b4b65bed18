//! A filter whose variant is known only at run time.

mod builder;
#[macro_use]
mod dispatch;

use alloc::vec::Vec;
use core::time::Duration;

use maybeset_core::format::{Header, LoadError, Stored, Variant};
use maybeset_core::variant::{Lines, Options};
use maybeset_core::{
    Build, Describe, Error, Expire, Filter, Key, KeyHash, Lookup, Profile, Remove, Summary,
    TryInsert, calls, forward,
};

pub use builder::AnyBuilder;

// The one list of the variants. Each says which of the optional traits it has.
any_filter! {
    /// A classic filter.
    Classic(crate::variant::Fixed<crate::Classic, S>) if ["classic"] { removes: no, merges: yes, refuses: no, expires: no },
    /// A counting filter.
    Counting(crate::variant::Fixed<crate::Counting, S>) if ["counting"] { removes: yes, merges: yes, refuses: no, expires: no },
    /// A scalable filter.
    Scalable(crate::Scalable<crate::variant::Fixed<crate::EitherStage, S>>) if ["scalable"] { removes: no, merges: no, refuses: yes, expires: no },
    /// A blocked filter.
    Blocked(crate::variant::Fixed<crate::Blocked, S>) if ["blocked"] { removes: no, merges: yes, refuses: no, expires: no },
    /// A `Scalable<BlockedFilter>`.
    ScalableBlocked(crate::Scalable<crate::variant::Fixed<crate::Blocked, S>>) if ["scalable"] { removes: no, merges: no, refuses: yes, expires: no },
    /// A window filter.
    Window(crate::WindowFilter<S>) if ["window"] { removes: no, merges: no, refuses: yes, expires: yes },
    /// A cuckoo filter.
    Cuckoo(crate::CuckooFilter<S>) if ["cuckoo"] { removes: yes, merges: no, refuses: yes, expires: no },
    /// A fuse filter, with a side table for the keys that `insert` is given.
    Fuse(crate::AnyFuse<S>) if ["fuse"] { removes: no, merges: no, refuses: yes, expires: no },
}

#[cfg(feature = "fuse")]
impl<S> From<crate::FuseFilter<S>> for AnyFilter<S> {
    fn from(filter: crate::FuseFilter<S>) -> Self {
        Self::Fuse(crate::AnyFuse(filter))
    }
}

#[cfg(feature = "scalable")]
impl<S: AsRef<[u8]>> From<crate::Scalable<crate::variant::Fixed<crate::Classic, S>>>
    for AnyFilter<S>
{
    fn from(filter: crate::Scalable<crate::variant::Fixed<crate::Classic, S>>) -> Self {
        Self::Scalable(filter.into())
    }
}

/// A read-only filter of any variant over the borrowed bytes of a file.
pub type AnyView<'a> = AnyFilter<&'a [u8]>;

/// A read-only filter of any variant over a mapped file. Needs the `mmap` feature.
#[cfg(feature = "mmap")]
pub type MappedFilter = AnyFilter<crate::Mapped>;

/// A variant that is compiled in, and what it can do. [`AnyFilter::KINDS`] lists them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Kind {
    /// Its name and purpose.
    pub profile: Profile,
    /// The Cargo feature that adds it.
    pub feature: &'static str,
    /// Whether it can remove keys.
    pub removes: bool,
    /// Whether two filters of one shape can be merged.
    pub merges: bool,
    /// Whether `try_insert` refuses keys once it is full.
    pub refuses: bool,
    /// Whether it forgets a key some time after its last insert.
    pub expires: bool,
    build: fn(Options) -> Result<AnyFilter, Error>,
    summary: fn(Options) -> Result<Summary, Error>,
}

impl AnyFilter {
    calls!(insert: "AnyFilter", "AnyFilter::from(maybeset::DefaultFilter::new(1_000, 0.01)?)");
    calls!(try_insert: "AnyFilter", "AnyFilter::from(maybeset::DefaultFilter::new(1_000, 0.01)?)");
    calls!(load: "AnyFilter", "maybeset::DefaultFilter::from_keys([\"ada\"], 0.01)?");

    /// Replaces the filter's keys by those with these hashes, which must be from its own hasher.
    /// This is how a variant that holds a fixed list is given it.
    ///
    /// # Errors
    /// If such a variant cannot keep its rate with so many keys, or memory is refused.
    pub fn refill_unchecked(&mut self, hashes: Vec<KeyHash>) -> Result<(), Error> {
        each_variant!(self, filter => filter.refill_unchecked(hashes))
    }
}

impl<S: AsRef<[u8]>> AnyFilter<S> {
    calls!(lookup: "AnyFilter", "AnyFilter::from(maybeset::DefaultFilter::from_keys([\"ada\"], 0.01)?)");
    calls!(save: "AnyFilter", "AnyFilter::from(maybeset::DefaultFilter::from_keys([\"ada\"], 0.01)?)");

    /// Which variant this is.
    pub fn variant(&self) -> Variant {
        self.kind().profile.variant
    }

    /// Its size and layout.
    pub fn summary(&self) -> Summary {
        each_variant!(self, filter => filter.summary())
    }

    /// The share of its cells that are in use. It may read the whole filter.
    pub fn fill(&self) -> f64 {
        each_variant!(self, filter => filter.fill())
    }

    /// An empty filter of the same variant, settings and seed.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn empty_like(&self) -> Result<AnyFilter, Error> {
        each_variant!(self, filter => filter.empty_like().map(AnyFilter::from))
    }
}

impl<S: AsRef<[u8]>, T: AsRef<[u8]>> PartialEq<AnyFilter<T>> for AnyFilter<S> {
    fn eq(&self, other: &AnyFilter<T>) -> bool {
        self.header() == other.header() && self.payloads() == other.payloads()
    }
}

impl<S: AsRef<[u8]>> Lookup for AnyFilter<S> {
    forward!(Lookup by each_variant);
}

impl Filter for AnyFilter {
    forward!(Filter by each_variant);
}

impl<K: Key> Extend<K> for AnyFilter {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}

#[cfg(feature = "serde")]
maybeset_core::impl_serde!([] AnyFilter);
