//! Filling the table. With the hashes, it takes 8 bytes for each key and 13 for each slot.

use bytemuck::cast_slice_mut;
use maybeset_core::Error;
use maybeset_core::variant::Lines;

use crate::layout::{Layout, scrambled, word_at};

/// The slots that the sweep moves at a time. It decides the order of peeling, and so the table.
pub(crate) const SLOTS_PER_SWEEP: usize = 2048;

/// The table for these distinct hashes, or `None` if they do not peel at this attempt.
pub(crate) fn solve(layout: Layout, hashes: &[u64], attempt: u64) -> Result<Option<Lines>, Error> {
    // A slot lists its keys as their number and the exclusive or of their hashes. With one key left,
    // that is its hash.
    let slots = layout.slots();
    let (mut counts, mut xors) = (Lines::zeroed(slots)?, Lines::zeroed(8 * slots)?);
    let xors: &mut [u64] = cast_slice_mut(xors.as_mut());
    let keys = hashes.iter().map(|&hash| scrambled(hash, attempt));
    if !list_keys(layout, keys, counts.as_mut(), xors) {
        return Ok(None);
    }
    let mut queue = Lines::zeroed(4 * (slots + 1))?;
    let order = peel(
        layout,
        counts.as_mut(),
        xors,
        cast_slice_mut(queue.as_mut()),
    );
    if order.len() < hashes.len() {
        return Ok(None);
    }
    drop(counts);

    let mut table = Lines::zeroed(layout.size_in_bytes())?;
    let bytes = table.as_mut();
    for &slot in order.iter().rev() {
        let (byte, shift) = layout.start(slot as usize);
        let word = word_at(bytes, byte) | layout.mismatch(bytes, xors[slot as usize]) << shift;
        bytes[byte..byte + 8].copy_from_slice(&word.to_le_bytes());
    }
    Ok(Some(table))
}

/// False if a slot has more keys than its count can tell, which takes hashes that are not random.
fn list_keys(
    layout: Layout,
    hashes: impl Iterator<Item = u64>,
    counts: &mut [u8],
    xors: &mut [u64],
) -> bool {
    let xors = &mut xors[..counts.len()];
    for hash in hashes {
        for slot in layout.slots_of(hash) {
            let Some(count) = counts[slot].checked_add(1) else {
                return false;
            };
            counts[slot] = count;
            xors[slot] ^= hash;
        }
    }
    true
}

/// Returns the slots that were left to keys, in order. Each keeps its key's hash in `xors`.
///
/// A sweep moves along the table and queues the slots that have one key. Peeling queues more, but
/// only behind the sweep, so the work stays within a few segments that are in cache. The queue is
/// first in, first out, so that one step need not wait for the loads of the step before.
fn peel<'a>(
    layout: Layout,
    counts: &mut [u8],
    xors: &mut [u64],
    queue: &'a mut [u32],
) -> &'a [u32] {
    let xors = &mut xors[..counts.len()];
    // The result overwrites the part of the queue that has been read.
    let (mut peeled, mut head, mut tail) = (0, 0, 0);
    for start in (0..counts.len()).step_by(SLOTS_PER_SWEEP) {
        let swept = counts.len().min(start + SLOTS_PER_SWEEP);
        for (slot, &count) in (start..).zip(&counts[start..swept]) {
            // Written always and kept sometimes, since a branch would be mispredicted.
            queue[tail] = slot as u32;
            tail += usize::from(count == 1);
        }
        while head < tail {
            let own = queue[head] as usize;
            head += 1;
            if counts[own] == 0 {
                continue;
            }
            let hash = xors[own];
            for slot in layout.slots_of(hash) {
                let count = counts[slot] - 1;
                counts[slot] = count;
                xors[slot] ^= hash;
                queue[tail] = slot as u32;
                tail += usize::from((count == 1) & (slot < swept));
            }
            (xors[own], queue[peeled]) = (hash, own as u32);
            peeled += 1;
        }
    }
    &queue[..peeled]
}
