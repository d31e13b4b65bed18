//! From a list of keys to a filter.

use alloc::vec::Vec;

use maybeset_core::kernel::pipeline::hash_iter;
use maybeset_core::variant::{Options, Overflow};
use maybeset_core::{Error, Key, KeyHash, KeyHasher, Target, builder_methods};

use crate::FuseFilter;
use crate::distinct::Distinct;
use crate::layout::Layout;
use crate::peel::solve;

/// After each run of this many failures to peel, the table gets one more segment.
const ATTEMPTS_PER_SIZE: u64 = 8;

/// Builds a [`FuseFilter`]. Its capacity is the number of distinct keys that it is given.
///
/// ```
/// use maybeset::FuseFilter;
///
/// let filter = FuseFilter::builder().fpr(1.0 / 256.0).seed(7).build(0..1_000)?;
/// assert_eq!(filter.fingerprint_bits(), 8);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct FuseBuilder {
    pub(crate) options: Options,
}

impl FuseBuilder {
    builder_methods!(without capacity);

    /// The filter of `keys`. Their order and their repeats make no difference to it.
    ///
    /// # Errors
    /// If a setting is missing or out of range, there are over 3.5 billion keys, or memory is refused.
    pub fn build(self, keys: impl IntoIterator<Item: Key>) -> Result<FuseFilter, Error> {
        // Bad settings are refused before a key is read.
        sized(self.options, 0)?;
        let (hasher, keys, mut hashes) = (self.options.hasher()?, keys.into_iter(), Vec::new());
        let expected = keys.size_hint().0;
        let bytes = (expected as u64).saturating_mul(8);
        hashes
            .try_reserve_exact(expected)
            .map_err(|_| Error::Allocation { bytes })?;
        hash_iter(&hasher, keys, |drawn| hashes.extend_from_slice(drawn));
        self.build_from_hashes(hasher, hashes)
    }

    pub(crate) fn build_from_hashes(
        self,
        hasher: KeyHasher,
        hashes: Vec<KeyHash>,
    ) -> Result<FuseFilter, Error> {
        let largest = KeyHash::bits_of(&hashes).iter().copied().max().unwrap_or(0);
        let distinct = Distinct::new(KeyHash::bits_of(&hashes))?;
        drop(hashes);
        let len = distinct.hashes().len() as u64;
        let (mut layout, target) = sized(self.options, len)?;
        let mut attempt = 0;
        let table = loop {
            if let Some(table) = solve(hasher.isa(), layout, distinct.hashes(), attempt)? {
                break table;
            }
            attempt += 1;
            if attempt % ATTEMPTS_PER_SIZE == 0 {
                layout = layout.with_another_segment()?;
            }
        };
        if let Some(budget) = self
            .options
            .memory
            .filter(|&budget| budget < layout.size_in_bytes())
        {
            let needed = layout.size_in_bytes();
            return Err(Error::OverBudget { needed, budget });
        }
        Ok(FuseFilter {
            layout,
            attempt,
            largest,
            hasher,
            target,
            len,
            table,
            added: Overflow::default(),
        })
    }
}

/// The table and the target for this many keys.
pub(crate) fn sized(options: Options, keys: u64) -> Result<(Layout, Target), Error> {
    sized_by(Options {
        capacity: Some(keys),
        ..options
    })
}

pub(crate) fn sized_by(options: Options) -> Result<(Layout, Target), Error> {
    let target = options.target(|target| Ok(Layout::sized_for(target)?.size_in_bytes()))?;
    Ok((Layout::sized_for(target)?, target))
}
