//! Exact answers from a store, with a filter in front to spare it most misses.

use maybeset_core::{Filter, FilterExt, Key, Lookup, LookupExt};

/// A set that is always right and costly to ask: a table, a file or a service.
pub trait Store<K: ?Sized> {
    /// Why the store could not answer.
    type Error;

    /// Whether `key` is in the store.
    ///
    /// # Errors
    /// If the store cannot tell.
    fn contains(&mut self, key: &K) -> Result<bool, Self::Error>;
}

/// A [`Store`] that takes new keys.
pub trait StoreMut<K: ?Sized>: Store<K> {
    /// Adds `key`. True if it was not there.
    ///
    /// # Errors
    /// If the store cannot take it.
    fn insert(&mut self, key: &K) -> Result<bool, Self::Error>;
}

/// How the lookups of a [`Guarded`] store were answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GuardStats {
    /// Lookups that the filter answered alone.
    pub saved: u64,
    /// Lookups that went to the store, failed ones included.
    pub asked: u64,
    /// Lookups that went to the store and found nothing.
    pub false_positives: u64,
}

impl GuardStats {
    /// All lookups.
    pub fn lookups(&self) -> u64 {
        self.saved + self.asked
    }
}

/// A filter in front of a [`Store`]. Its answers are the store's, but the store is asked only when
/// the filter says "maybe".
///
/// That holds as long as the filter has every key of the store, so:
///
/// - fill the filter from the store before wrapping them, and send later keys through
///   [`insert`](Self::insert) or [`note`](Self::note);
/// - keys that the store takes for equal must be equal bytes. If it ignores case, lower-case them.
///
/// Keys may leave the store at any time. They only cost lookups.
///
/// ```
/// use maybeset::prelude::*;
/// use maybeset::{DefaultFilter, Guarded, Store};
///
/// struct Table(Vec<&'static str>);
///
/// impl Store<str> for Table {
///     type Error = std::io::Error;
///
///     fn contains(&mut self, name: &str) -> std::io::Result<bool> {
///         Ok(self.0.contains(&name))
///     }
/// }
///
/// let table = Table(vec!["ada", "grace"]);
/// let mut filter = DefaultFilter::new(1000, 0.01)?;
/// filter.insert_many(&table.0);
///
/// let mut names = Guarded::new(filter, table);
/// assert!(names.contains("ada")?);
/// assert!(!names.contains("alan")?);
/// println!("{} lookups saved", names.stats().saved);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Guarded<F, S> {
    filter: F,
    store: S,
    stats: GuardStats,
}

impl<F: Lookup, S> Guarded<F, S> {
    /// Puts `filter`, which must hold every key of `store`, in front of it.
    pub fn new(filter: F, store: S) -> Self {
        Self {
            filter,
            store,
            stats: GuardStats::default(),
        }
    }

    /// Whether `key` is in the store.
    ///
    /// # Errors
    /// The store's, if it was asked and failed.
    pub fn contains<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, S::Error>
    where
        S: Store<K>,
    {
        if !self.filter.contains(key) {
            self.stats.saved += 1;
            return Ok(false);
        }
        self.stats.asked += 1;
        let is_present = self.store.contains(key)?;
        self.stats.false_positives += u64::from(!is_present);
        Ok(is_present)
    }

    /// How the lookups so far were answered.
    pub fn stats(&self) -> GuardStats {
        self.stats
    }

    /// The filter.
    pub fn filter(&self) -> &F {
        &self.filter
    }

    /// The store.
    pub fn store(&self) -> &S {
        &self.store
    }

    /// The filter and the store.
    pub fn into_parts(self) -> (F, S) {
        (self.filter, self.store)
    }
}

impl<F: Filter, S> Guarded<F, S> {
    /// Adds `key` to the filter and the store. True if the store did not have it.
    ///
    /// # Errors
    /// The store's. Answers stay exact whether or not the failed write took effect.
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, S::Error>
    where
        S: StoreMut<K>,
    {
        // The filter goes first: a write that times out may still have landed.
        self.note(key);
        self.store.insert(key)
    }

    /// Tells the filter of a key that another writer puts in the store.
    pub fn note<K: Key + ?Sized>(&mut self, key: &K) {
        self.filter.insert(key);
    }
}
