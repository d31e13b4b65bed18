//! Filling the table. With the hashes, it takes 8 bytes for each key and 13 for each slot.

use bytemuck::cast_slice_mut;
use fearless_simd::{Simd, u32x8};
use maybeset_core::kernel::packed::word_at;
use maybeset_core::kernel::survivors::retain;
use maybeset_core::kernel::tuning::{BUILD_KEYS_AHEAD, KEYS_PER_PEEL};
use maybeset_core::kernel::{Isa, Prefetcher};
use maybeset_core::variant::Lines;
use maybeset_core::{Error, with_simd};

use crate::layout::{Layout, scrambled};

/// The slots that the sweep moves at a time. It decides the order of peeling, and so the table.
pub(crate) const SLOTS_PER_SWEEP: usize = 2048;

/// Room at the end of the queue for the slots of a round, rounded up to a vector.
const SPARE: usize = 3 * KEYS_PER_PEEL + 8;

/// The table for these distinct hashes, or `None` if they do not peel at this attempt.
pub(crate) fn solve(
    isa: Isa,
    layout: Layout,
    hashes: &[u64],
    attempt: u64,
) -> Result<Option<Lines>, Error> {
    // A slot lists its keys as their number and the exclusive or of their hashes. With one key left,
    // that is its hash.
    let slots = layout.slots();
    let (mut counts, mut xors) = (Lines::zeroed(slots)?, Lines::zeroed(8 * slots)?);
    let xors: &mut [u64] = cast_slice_mut(xors.as_mut());
    if !list_keys(layout, hashes, attempt, counts.as_mut(), xors) {
        return Ok(None);
    }
    let mut queue = Lines::zeroed(4 * (slots + slots.min(SLOTS_PER_SWEEP as u64) + SPARE as u64))?;
    let (lists, order) = (
        (counts.as_mut(), &mut *xors),
        cast_slice_mut(queue.as_mut()),
    );
    let order = with_simd!(isa, simd => peel(simd, layout, lists, order));
    if order.len() < hashes.len() {
        return Ok(None);
    }
    drop(counts);

    let mut table = Lines::zeroed(layout.size_in_bytes())?;
    let bytes = table.as_mut();
    with_simd!(isa, _ => for (index, &slot) in order.iter().enumerate().rev() {
        Prefetcher::new(xors).fetch(8 * order[index.saturating_sub(BUILD_KEYS_AHEAD)] as usize);
        let position = layout.position(slot.into());
        let (byte, value) = ((position / 8) as usize, layout.mismatch(bytes, xors[slot as usize]));
        let word = word_at(bytes, byte) | value << (position % 8);
        bytes[byte..byte + 8].copy_from_slice(&word.to_le_bytes());
    });
    Ok(Some(table))
}

/// False if a slot has more keys than its count can tell, which takes hashes that are not random.
fn list_keys(
    layout: Layout,
    hashes: &[u64],
    attempt: u64,
    counts: &mut [u8],
    xors: &mut [u64],
) -> bool {
    let xors = &mut xors[..counts.len()];
    for (index, &hash) in hashes.iter().enumerate() {
        // The hashes are roughly in order, so only a key's last slot is new to the cache.
        if let Some(&later) = hashes.get(index + BUILD_KEYS_AHEAD) {
            Prefetcher::new(xors).fetch(8 * layout.slots_of(scrambled(later, attempt))[2]);
        }
        let hash = scrambled(hash, attempt);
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
/// only behind the sweep, so the work stays within a few segments that are in cache.
///
/// Whether a slot joins the queue is a branch that would be mispredicted. So each candidate is written
/// there, as its number plus one or as zero, and [`retain`] drops the zeros afterwards.
#[inline(always)]
fn peel<'a, S: Simd>(
    simd: S,
    layout: Layout,
    (counts, xors): (&mut [u8], &mut [u64]),
    queue: &'a mut [u32],
) -> &'a [u32] {
    let xors = &mut xors[..counts.len()];
    let entry = |slot: usize, is_ready: bool| (slot as u32 + 1) * u32::from(is_ready);
    // The result overwrites the part of the queue that has been read.
    let (mut peeled, mut head, mut tail) = (0, 0, 0);
    let mut round = [(0, [0; 3]); KEYS_PER_PEEL];
    for start in (0..counts.len()).step_by(SLOTS_PER_SWEEP) {
        let swept = counts.len().min(start + SLOTS_PER_SWEEP);
        for (index, (queued, &count)) in queue[tail..]
            .iter_mut()
            .zip(&counts[start..swept])
            .enumerate()
        {
            *queued = entry(start + index, count == 1);
        }
        tail += retain::<S, u32x8<S>, 1>(simd, swept - start, [&mut queue[tail..]]);
        while head < tail {
            // The keys of a round are all read before any is peeled, so that the loads overlap.
            let round = &mut round[..KEYS_PER_PEEL.min(tail - head)];
            for (key, &queued) in round.iter_mut().zip(&queue[head..]) {
                let hash = xors[queued as usize - 1];
                *key = (hash, layout.slots_of(hash));
                for slot in key.1 {
                    Prefetcher::new(xors).fetch(8 * slot);
                    Prefetcher::new(counts).fetch(slot);
                }
            }
            let mut end = tail;
            for &(hash, slots) in &*round {
                let own = queue[head] as usize - 1;
                head += 1;
                if counts[own] == 0 {
                    continue;
                }
                for slot in slots {
                    let count = counts[slot] - 1;
                    counts[slot] = count;
                    xors[slot] ^= hash;
                    queue[end] = entry(slot, (count == 1) & (slot < swept));
                    end += 1;
                }
                (xors[own], queue[peeled]) = (hash, own as u32);
                peeled += 1;
            }
            tail += retain::<S, u32x8<S>, 1>(simd, end - tail, [&mut queue[tail..]]);
        }
    }
    &queue[..peeled]
}
