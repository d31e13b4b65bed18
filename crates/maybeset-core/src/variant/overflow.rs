//! An exact table for the few keys that a filter's own cells cannot take.

use alloc::alloc::{Layout, handle_alloc_error};

use crate::format::{LoadError, Section};
use crate::kernel::reduce;
use crate::split_mix;
use crate::variant::{LINE_BYTES, Lines};

/// A value and its count, each in 8 little-endian bytes. An empty entry is all zeros.
type Entry = [u8; 16];

const FEWEST_ENTRIES: usize = LINE_BYTES / size_of::<Entry>();

fn decode(entry: &Entry) -> (u64, u64) {
    let entry = u128::from_le_bytes(*entry);
    (entry as u64, (entry >> 64) as u64)
}

fn encode(value: u64, count: u64) -> Entry {
    (u128::from(count) << 64 | u128::from(value)).to_le_bytes()
}

fn home(entries: &[Entry], value: u64) -> usize {
    reduce(split_mix(value, 0), entries.len() as u64) as usize
}

/// The index of the entry that has `value`, or of the empty one that would.
fn find(entries: &[Entry], value: u64) -> usize {
    let mut index = home(entries, value);
    while let (found, 1..) = decode(&entries[index])
        && found != value
    {
        index = (index + 1) & (entries.len() - 1);
    }
    index
}

/// A multiset of 64-bit values: a hash table with linear probing, at most three quarters full. Its
/// bytes are a file's payload as they are, so a view reads it in place. While it is empty it takes
/// no memory and has no section.
#[derive(Clone, Debug)]
pub struct Overflow<S = Lines> {
    storage: Option<S>,
    distinct: usize,
    total: u64,
}

impl<S> Default for Overflow<S> {
    fn default() -> Self {
        Self {
            storage: None,
            distinct: 0,
            total: 0,
        }
    }
}

impl<S: AsRef<[u8]>> Overflow<S> {
    /// The table in `payload`, if there is one. The caller compares [`section`](Self::section) with
    /// the file's.
    ///
    /// # Errors
    /// If the table has an impossible size, or is empty or too full.
    pub fn from_payload(payload: Option<S>) -> Result<Self, LoadError> {
        let mut table = Self {
            storage: payload,
            ..Self::default()
        };
        (table.distinct, table.total) = table.iter().fold((0, 0), |(distinct, total), entry| {
            (distinct + 1, entry.1.saturating_add(total))
        });
        if let Some(bytes) = table.payload()
            && !(bytes.len().is_power_of_two() && (1..=table.room()).contains(&table.distinct))
        {
            return Err(LoadError::Impossible(
                "the overflow table's size does not fit its entries",
            ));
        }
        Ok(table)
    }

    /// Its record in a file, unless it is empty.
    pub fn section(&self) -> Option<Section> {
        self.payload().map(|bytes| Section {
            bytes: bytes.len() as u64,
            cells: self.entries().len() as u64,
            hashes: 1,
            ..Section::default()
        })
    }

    /// Its bytes in a file, unless it is empty.
    #[inline]
    pub fn payload(&self) -> Option<&[u8]> {
        self.storage.as_ref().map(S::as_ref)
    }

    /// The memory that it takes.
    pub fn size_in_bytes(&self) -> u64 {
        size_of_val(self.entries()) as u64
    }

    /// Whether it has no value.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.distinct == 0
    }

    /// The sum of the counts.
    #[inline]
    pub fn total(&self) -> u64 {
        self.total
    }

    /// Whether it has `value`.
    pub fn contains(&self, value: u64) -> bool {
        let entries = self.entries();
        !self.is_empty() && decode(&entries[find(entries, value)]).1 > 0
    }

    /// Each value with its count, in no useful order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let entries = self.entries().iter();
        entries.map(decode).filter(|&(_, count)| count > 0)
    }

    fn entries(&self) -> &[Entry] {
        self.payload().unwrap_or_default().as_chunks().0
    }

    /// The most values that fit before it grows.
    fn room(&self) -> usize {
        self.entries().len() / 4 * 3
    }
}

impl Overflow {
    /// Counts `value` once more. Like a `Vec`, it aborts the program if memory is refused.
    pub fn add(&mut self, value: u64) {
        if self.distinct == self.room() && !self.contains(value) {
            self.resize(FEWEST_ENTRIES.max(2 * self.entries().len()));
        }
        self.add_times(value, 1);
    }

    /// Counts `value` once less. False if it is absent.
    pub fn remove(&mut self, value: u64) -> bool {
        if !self.contains(value) {
            return false;
        }
        self.total = self.total.saturating_sub(1);
        let entries = self.entries_mut();
        let index = find(entries, value);
        if let (_, count @ 2..) = decode(&entries[index]) {
            entries[index] = encode(value, count - 1);
            return true;
        }
        close_gap(entries, index);
        let len = entries.len();
        self.distinct -= 1;
        if self.is_empty() {
            *self = Self::default();
        } else if self.distinct <= len / 8 {
            self.resize(len / 2);
        }
        true
    }

    fn entries_mut(&mut self) -> &mut [Entry] {
        let bytes = self.storage.as_mut().map(Lines::as_mut);
        bytes.unwrap_or_default().as_chunks_mut().0
    }

    fn add_times(&mut self, value: u64, times: u64) {
        let entries = self.entries_mut();
        let index = find(entries, value);
        let (_, count) = decode(&entries[index]);
        entries[index] = encode(value, count.saturating_add(times));
        self.distinct += usize::from(count == 0);
        self.total = self.total.saturating_add(times);
    }

    fn resize(&mut self, entries: usize) {
        let layout = Layout::array::<Entry>(entries).expect("half of it is in memory already");
        let storage = Lines::zeroed(layout.size() as u64);
        let old = core::mem::take(self);
        self.storage = Some(storage.unwrap_or_else(|_| handle_alloc_error(layout)));
        old.iter()
            .for_each(|(value, count)| self.add_times(value, count));
    }
}

/// Empties the entry at `gap`, and moves back each later one that a probe would no longer reach.
fn close_gap(entries: &mut [Entry], mut gap: usize) {
    let mask = entries.len() - 1;
    let mut index = (gap + 1) & mask;
    while let (value, 1..) = decode(&entries[index]) {
        if index.wrapping_sub(home(entries, value)) & mask >= index.wrapping_sub(gap) & mask {
            entries[gap] = entries[index];
            gap = index;
        }
        index = (index + 1) & mask;
    }
    entries[gap] = Entry::default();
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_counts_as_a_map_does_while_it_grows_and_shrinks() {
        let (mut table, mut model) = (Overflow::default(), BTreeMap::new());
        for step in 0..12_000 {
            let (value, adds_in_four) =
                (split_mix(1, step) % 300, [3, 0, 0][step as usize / 500 % 3]);
            let count: &mut u64 = model.entry(value).or_default();
            if split_mix(2, step) % 4 < adds_in_four {
                table.add(value);
                *count += 1;
            } else {
                assert_eq!(table.remove(value), *count > 0);
                *count = count.saturating_sub(1);
            }
            model.retain(|_, count| *count > 0);
            assert_eq!(table.total(), model.values().sum());
            assert!(table.size_in_bytes() <= 128 * model.len() as u64);
            if step % 20 == 0 {
                let view = Overflow::from_payload(table.payload()).unwrap();
                assert_eq!(BTreeMap::from_iter(view.iter()), model);
                assert!((0..300).all(|value| view.contains(value) == model.contains_key(&value)));
            }
        }
    }
}
