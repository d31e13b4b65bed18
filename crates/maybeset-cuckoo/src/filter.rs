//! The filter's type, and the calls on its page.

use core::fmt;

use maybeset_core::format::{Stored, Variant};
use maybeset_core::variant::{Lines, Overflow};
use maybeset_core::{
    Describe, Error, Key, KeyHasher, Lookup, PastCapacity, Profile, Summary, Target, calls,
};

use crate::CuckooBuilder;
use crate::layout::Layout;

/// A filter that can remove keys, in about a third of a counting filter's space. Its rate can be as
/// low as 1e-9.
///
/// ```
/// use maybeset::CuckooFilter;
///
/// let mut sessions = CuckooFilter::new(1_000_000, 0.001)?;
/// sessions.insert("ada");
/// sessions.try_insert("grace")?;
/// sessions.remove("ada");
/// assert!(sessions.contains("grace") && sessions.len() == 1);
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// Each insert takes one removal, and counts against the capacity until then, even if it repeats a
/// key. The filter always takes its capacity. Past that, `try_insert` refuses. `insert` still loses
/// no key, but the rate rises, and each fingerprint that finds no slot takes 21 to 43 bytes.
///
/// **Do not write `if !filter.contains(key) { filter.insert(key); }`** for keys that will be removed.
/// A false positive then skips its insert, and its removal takes another key's fingerprint, so that
/// the other key reads as absent. Insert every key that you will remove.
///
/// Two cuckoo filters cannot be merged. Needs the `cuckoo` feature of `maybeset`.
#[derive(Clone)]
pub struct CuckooFilter<S = Lines> {
    pub(crate) layout: Layout,
    pub(crate) hasher: KeyHasher,
    pub(crate) target: Target,
    pub(crate) table: S,
    /// The slots in use.
    pub(crate) occupied: u64,
    /// The classes of the fingerprints that found no slot.
    pub(crate) overflow: Overflow<S>,
}

impl CuckooFilter {
    calls!(new: "CuckooFilter");

    /// A builder, for a seed, another hash or a memory budget.
    pub fn builder() -> CuckooBuilder {
        CuckooBuilder::default()
    }

    calls!(insert: "CuckooFilter", "CuckooFilter::new(1_000, 0.01)?");
    calls!(try_insert: "CuckooFilter", "CuckooFilter::new(1_000, 0.01)?");
    calls!(remove: "CuckooFilter", "CuckooFilter::new(1_000, 0.01)?");
    calls!(load: "CuckooFilter", "CuckooFilter::from_keys([\"ada\"], 0.01)?");

    pub(crate) fn empty(layout: Layout, hasher: KeyHasher, target: Target) -> Result<Self, Error> {
        Ok(Self {
            layout,
            hasher,
            target,
            table: Lines::zeroed(layout.size_in_bytes())?,
            occupied: 0,
            overflow: Overflow::default(),
        })
    }
}

impl<S: AsRef<[u8]>> CuckooFilter<S> {
    calls!(lookup: "CuckooFilter", "CuckooFilter::from_keys([\"ada\"], 0.01)?");
    calls!(save: "CuckooFilter", "CuckooFilter::from_keys([\"ada\"], 0.01)?");

    /// The inserts that no removal has undone. It is exact, and counts repeats.
    #[inline]
    pub fn len(&self) -> u64 {
        self.occupied.saturating_add(self.overflow.total())
    }

    /// Whether every insert has been undone.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The width of a fingerprint: from 6 to 32 bits.
    pub fn fingerprint_bits(&self) -> u32 {
        self.layout.bits
    }

    /// An empty filter with the same settings and seed.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn empty_like(&self) -> Result<CuckooFilter, Error> {
        CuckooFilter::empty(self.layout, self.hasher, self.target)
    }
}

impl<S: AsRef<[u8]>> Describe for CuckooFilter<S> {
    const PROFILE: Profile = Profile {
        variant: Variant::Cuckoo,
        purpose: "removing keys in little space",
        cell_name: "slots",
        past_capacity: PastCapacity::RateRises,
    };

    fn summary(&self) -> Summary {
        Summary {
            bytes: self.size_in_bytes(),
            ..self.layout.summary()
        }
    }

    fn fill(&self) -> f64 {
        (self.occupied as f64 / self.layout.slots() as f64).min(1.0)
    }
}

impl<K: Key> Extend<K> for CuckooFilter {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}

/// Filters are equal if their files are. That depends on the order of the inserts.
impl<S: AsRef<[u8]>, T: AsRef<[u8]>> PartialEq<CuckooFilter<T>> for CuckooFilter<S> {
    fn eq(&self, other: &CuckooFilter<T>) -> bool {
        self.header() == other.header() && self.payloads() == other.payloads()
    }
}

// A target rate is never NaN.
impl<S: AsRef<[u8]>> Eq for CuckooFilter<S> {}

impl<S> fmt::Debug for CuckooFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CuckooFilter")
            .field("target", &self.target)
            .field("buckets", &self.layout.buckets)
            .field("fingerprint_bits", &self.layout.bits)
            .field("occupied", &self.occupied)
            .field("hasher", &self.hasher)
            .finish_non_exhaustive()
    }
}
