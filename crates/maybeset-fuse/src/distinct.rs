//! Readying hashes to be peeled. Two equal hashes share all three slots and would never peel, so
//! repeats go. The rest are put roughly in order, so that the table is filled from cache.

use alloc::vec;

use bytemuck::{cast_slice, cast_slice_mut};
use maybeset_core::Error;
use maybeset_core::kernel::tuning::{GROUP_BITS, HASHES_PER_GROUP};
use maybeset_core::variant::Lines;

use crate::layout::MULTIPLIER;

/// Hashes without repeats, in the order of their top bits.
pub(crate) struct Distinct {
    storage: Lines,
    len: usize,
}

impl Distinct {
    pub fn new(hashes: &[u64]) -> Result<Self, Error> {
        let group_bits = (hashes.len() / HASHES_PER_GROUP).max(1).ilog2();
        let group_bits = group_bits.clamp(GROUP_BITS[0], GROUP_BITS[1]);
        let group_of = |hash: u64| (hash >> (64 - group_bits)) as usize;

        // A counting sort. Each cursor moves from the start of its group to the end.
        let mut cursors = vec![0; 1 << group_bits];
        hashes.iter().for_each(|&hash| cursors[group_of(hash)] += 1);
        let mut start = 0;
        for cursor in &mut cursors {
            (*cursor, start) = (start, start + *cursor);
        }
        let mut storage = Lines::zeroed(size_of_val(hashes) as u64)?;
        let grouped: &mut [u64] = cast_slice_mut(storage.as_mut());
        for &hash in hashes {
            let cursor = &mut cursors[group_of(hash)];
            grouped[*cursor] = hash;
            *cursor += 1;
        }

        let mut seen = vec![0; (4 * (hashes.len() >> group_bits) + 16).next_power_of_two()];
        let (mut start, mut len) = (0, 0);
        for end in cursors {
            let kept = drop_repeats(&mut grouped[start..end], &mut seen);
            if len < start {
                grouped.copy_within(start..start + kept, len);
            }
            (start, len) = (end, len + kept);
        }
        Ok(Self { storage, len })
    }

    pub fn hashes(&self) -> &[u64] {
        &cast_slice(self.storage.as_ref())[..self.len]
    }
}

/// Moves one of each hash of a group to the front, and counts them. `seen` is scratch space for a
/// hash table.
fn drop_repeats(group: &mut [u64], seen: &mut [u64]) -> usize {
    let Some(&first) = group.first() else {
        return 0;
    };
    // Only repeats make a group this long, and they sort quickly.
    if group.len() > seen.len() / 2 {
        group.sort_unstable();
        let mut last = !first;
        return retain(group, |hash| core::mem::replace(&mut last, hash) != hash);
    }
    // No hash of the group has these top bits.
    let empty = !first;
    seen.fill(empty);
    let (shift, mask) = (64 - seen.len().ilog2(), seen.len() - 1);
    retain(group, |hash| {
        let mut index = (hash.wrapping_mul(MULTIPLIER) >> shift) as usize;
        while seen[index] != empty && seen[index] != hash {
            index = (index + 1) & mask;
        }
        core::mem::replace(&mut seen[index], hash) != hash
    })
}

#[inline(always)]
fn retain(group: &mut [u64], mut keep: impl FnMut(u64) -> bool) -> usize {
    let mut kept = 0;
    for index in 0..group.len() {
        let hash = group[index];
        if keep(hash) {
            group[kept] = hash;
            kept += 1;
        }
    }
    kept
}
