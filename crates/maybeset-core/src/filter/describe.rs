//! What tools need to know of a filter, so that none of them lists the variants.

use crate::format::Variant;

/// What a variant does with keys beyond its capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PastCapacity {
    /// It keeps its size, and its rate rises.
    RateRises,
    /// It takes more memory, and keeps its rate.
    Grows,
    /// It keeps its rate, and forgets old keys.
    Forgets,
    /// It is built from a whole list at once, and `try_insert` refuses every key.
    FixedList,
}

/// What holds for every filter of a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    /// Its code and name.
    pub variant: Variant,
    /// What to pick it for, such as "removing keys".
    pub purpose: &'static str,
    /// What its cells are called, such as "bits".
    pub cell_name: &'static str,
    /// What it does with keys beyond its capacity.
    pub past_capacity: PastCapacity,
}

/// The size and layout of one filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The memory that its cells take.
    pub bytes: u64,
    /// Its bits, counters or slots.
    pub cells: u64,
    /// The probes per key, k. With several stages, this and `layout` are the newest one's.
    pub hashes: u32,
    /// The name of its layout, if the variant has several.
    pub layout: Option<&'static str>,
    /// How many arrays of cells it has.
    pub stages: usize,
    /// The most cache lines that a lookup reads.
    pub cache_lines: u32,
}

impl Summary {
    /// The `layout` of a filter whose fingerprints have 1 to 32 `bits`, such as "10-bit".
    pub fn fingerprint_layout(bits: u32) -> Option<&'static str> {
        macro_rules! names {
            ($($bits:literal)*) => {
                match bits {
                    $($bits => Some(concat!($bits, "-bit")),)*
                    _ => None,
                }
            };
        }
        names!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32)
    }

    /// The summary of a filter that has these stages and then the `newer` ones.
    #[must_use]
    pub fn then(self, newer: Self) -> Self {
        Self {
            bytes: self.bytes + newer.bytes,
            cells: self.cells + newer.cells,
            stages: self.stages + newer.stages,
            cache_lines: self.cache_lines + newer.cache_lines,
            ..newer
        }
    }
}

/// A filter that can report on itself.
pub trait Describe {
    /// What holds for every filter of this type.
    const PROFILE: Profile;

    /// Its size and layout.
    fn summary(&self) -> Summary;

    /// The share of its cells that are in use. It may read the whole filter.
    fn fill(&self) -> f64;
}
