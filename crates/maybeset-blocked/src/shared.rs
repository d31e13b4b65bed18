//! Inserts from many threads.
//!
//! All of a key's bits are in one line or one region, so one lock can guard them. Its holder writes
//! with plain loads and stores, where a locked instruction for each word would take eight times as
//! long. Lookups take no lock.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::Simd;
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::pipeline::{take_answers, with_columns};
use maybeset_core::kernel::tuning::{CHUNK, LOCKED_KEYS_AHEAD, WRITER_LOCKS};
use maybeset_core::kernel::words::Words;
pub(crate) use maybeset_core::variant::shared::Shared;
use maybeset_core::with_simd;

use crate::kernel::Kernels;

/// Sets the key's bits, for the holder of its lock. True if one was clear.
#[inline(always)]
fn set<const BYTES: usize>(
    kernels: impl Kernels<BYTES>,
    simd: impl Simd,
    words: &[AtomicU64],
    hash: u64,
) -> bool {
    let mut missing = 0;
    kernels.for_each_word(
        simd,
        hash,
        words.byte_len(),
        #[inline(always)]
        |index, bits| {
            let before = words[index].load(Relaxed);
            words[index].store(before | bits, Relaxed);
            missing |= bits & !before;
        },
    );
    missing != 0
}

#[inline(always)]
fn fetch<const BYTES: usize>(
    kernels: impl Kernels<BYTES>,
    isa: Isa,
    words: &[AtomicU64],
    hash: u64,
) {
    kernels.for_each_line(
        hash,
        words.byte_len(),
        #[inline(always)]
        |offset| words.prefetcher().fetch_to_write(isa, offset),
    );
}

#[inline(always)]
pub(crate) fn insert<const BYTES: usize>(
    kernels: impl Kernels<BYTES>,
    isa: Isa,
    Shared { words, locks }: Shared<'_>,
    hash: u64,
) -> bool {
    with_simd!(isa, simd, isa => {
        // The line travels while the lock does.
        let lock = kernels.unit(hash, words.byte_len());
        locks.fetch(isa, lock);
        fetch(kernels, isa, words, hash);
        let _held = locks.hold(lock);
        set(kernels, simd, words, hash)
    })
}

/// Sorts each chunk of keys by lock, so that a lock is taken once for all of its keys. Keys under
/// different locks share no bit, so the answers are those of inserts in order.
pub(crate) fn insert_many<const BYTES: usize>(
    kernels: impl Kernels<BYTES>,
    isa: Isa,
    Shared { words, locks }: Shared<'_>,
    hashes: &[u64],
    mut was_new: Option<&mut [bool]>,
) {
    with_columns(hashes.len(), |[lock_of, order]: [&mut [u16]; 2]| {
        with_simd!(isa, simd, isa => for hashes in hashes.chunks(CHUNK) {
            let (lock_of, order) = (&mut lock_of[..hashes.len()], &mut order[..hashes.len()]);
            // Threads start at different locks, or they would queue behind one another.
            let first_lock = hashes[0] as usize % WRITER_LOCKS;
            for (lock, &hash) in lock_of.iter_mut().zip(hashes) {
                *lock = (kernels.unit(hash, words.byte_len()).wrapping_sub(first_lock) % WRITER_LOCKS) as u16;
            }
            let ends = sort_by_lock(lock_of, order);

            let hash_at = |place: usize| hashes[usize::from(order[place])];
            for place in 0..LOCKED_KEYS_AHEAD.min(hashes.len()) {
                fetch(kernels, isa, words, hash_at(place));
            }
            let (mut answers, mut start) = (take_answers(&mut was_new, hashes.len()), 0);
            for (lock, end) in ends.into_iter().map(usize::from).enumerate() {
                let _held = (start < end).then(|| locks.hold(first_lock + lock));
                for place in start..end {
                    fetch(kernels, isa, words, hash_at((place + LOCKED_KEYS_AHEAD).min(hashes.len() - 1)));
                    match &mut answers {
                        Some(answers) => answers[usize::from(order[place])] = set(kernels, simd, words, hash_at(place)),
                        None => _ = set(kernels, simd, words, hash_at(place)),
                    }
                }
                start = end;
            }
        });
    });
}

/// A stable counting sort. It writes the keys' indices to `order`, and returns where each lock's end.
#[inline(always)]
fn sort_by_lock(lock_of: &[u16], order: &mut [u16]) -> [u16; WRITER_LOCKS] {
    let mut places = [0_u16; WRITER_LOCKS];
    for &lock in lock_of {
        places[usize::from(lock) % WRITER_LOCKS] += 1;
    }
    let mut total = 0;
    for place in &mut places {
        (*place, total) = (total, total + *place);
    }
    for (key, &lock) in (0..).zip(lock_of) {
        let place = &mut places[usize::from(lock) % WRITER_LOCKS];
        order[usize::from(*place)] = key;
        *place += 1;
    }
    places
}
