//! Making a filter without naming its variant.

use alloc::vec::Vec;

use crate::variant::Options;
use crate::{Error, Filter, FilterExt, Key, KeyHash, Summary};

/// A filter that can be made empty, from a capacity and a rate.
pub trait Build: Filter + Sized {
    /// The empty filter, with the variant's defaults for all that `options` does not say.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or memory is refused.
    fn with_options(options: Options) -> Result<Self, Error>;

    /// The size and layout that [`with_options`](Self::with_options) would give, without allocating.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    fn summary_for(options: Options) -> Result<Summary, Error>;

    /// A filter that holds `keys`, and has their number as its capacity. Repeats count.
    ///
    /// # Errors
    /// As for [`with_options`](Self::with_options).
    fn holding<I>(options: Options, keys: I) -> Result<Self, Error>
    where
        I: IntoIterator<Item: Key, IntoIter: Clone>,
    {
        let keys = keys.into_iter();
        let count = match keys.size_hint() {
            (least, Some(most)) if least == most => least,
            _ => keys.clone().count(),
        };
        let mut filter = Self::with_options(Options {
            capacity: Some(count as u64),
            ..options
        })?;
        filter.insert_iter(keys);
        Ok(filter)
    }

    /// Replaces the filter's keys by those with these hashes, which must be from its own hasher.
    /// This is how a variant that holds a fixed list is given it.
    ///
    /// # Errors
    /// If such a variant cannot keep its rate with so many keys, or memory is refused.
    fn refill_unchecked(&mut self, hashes: Vec<KeyHash>) -> Result<(), Error> {
        self.clear();
        self.insert_many_unchecked(&hashes, None);
        Ok(())
    }
}
