//! The batch pipeline that every variant rides: hash a chunk of keys in a loop of its own, then
//! visit the filter with the memory for later keys already on its way.

use super::tuning::{CHUNK, DRAWN, L2_BYTES, LINES_AHEAD, SHORT_BATCHES};
use crate::{Key, KeyHash, KeyHasher};

/// How many keys ahead to prefetch in a filter of `bytes`, if each touches `lines` cache lines.
/// Zero means not at all.
#[inline]
pub fn distance(bytes: usize, lines: u32) -> usize {
    if bytes <= L2_BYTES {
        0
    } else {
        LINES_AHEAD.div_ceil(lines as usize)
    }
}

/// Calls `visit` on `0..len` in order, and `fetch` on each index `distance` steps earlier.
#[inline(always)]
fn run_ahead(len: usize, distance: usize, fetch: impl Fn(usize), mut visit: impl FnMut(usize)) {
    let mut fetching = 0;
    if distance > 0 {
        for index in 0..distance.min(len) {
            fetch(index);
        }
        fetching = len.saturating_sub(distance);
        for index in 0..fetching {
            fetch(index + distance);
            visit(index);
        }
    }
    for index in fetching..len {
        visit(index);
    }
}

/// Calls `step` on each hash in order, with `fetch` running `distance` hashes ahead, and stores the
/// results in `answers` if given. Without them the compiler drops the work that only they need.
///
/// # Panics
/// If `answers` is not as long as `hashes`.
#[inline(always)]
pub fn each_hash(
    hashes: &[u64],
    answers: Option<&mut [bool]>,
    distance: usize,
    fetch: impl Fn(u64),
    mut step: impl FnMut(u64) -> bool,
) {
    each_index(
        hashes.len(),
        answers,
        distance,
        #[inline(always)]
        |index| fetch(hashes[index]),
        #[inline(always)]
        |index| step(hashes[index]),
    );
}

/// [`each_hash`] for a kernel that has worked out its positions beforehand, in columns of `len` rows.
#[inline(always)]
pub fn each_index(
    len: usize,
    answers: Option<&mut [bool]>,
    distance: usize,
    fetch: impl Fn(usize),
    mut step: impl FnMut(usize) -> bool,
) {
    if let Some(answers) = answers {
        check_lengths(len, answers.len());
        run_ahead(
            len,
            distance,
            fetch,
            #[inline(always)]
            |index| answers[index] = step(index),
        );
    } else {
        run_ahead(
            len,
            distance,
            fetch,
            #[inline(always)]
            |index| _ = step(index),
        );
    }
}

const ONE_ANSWER_EACH: &str = "there must be one answer for each key";

/// Panics unless there is one answer for each key.
#[inline(always)]
#[track_caller]
pub fn check_lengths(keys: usize, answers: usize) {
    assert_eq!(keys, answers, "{ONE_ANSWER_EACH}");
}

/// [`check_lengths`] for answers that need not be asked for.
#[inline(always)]
#[track_caller]
pub fn check_answers(keys: usize, answers: Option<&[bool]>) {
    check_lengths(keys, answers.map_or(keys, <[bool]>::len));
}

/// Lends `work` `COLUMNS` zeroed stack buffers of `len` items, or of [`CHUNK`] if that is less.
#[inline(always)]
pub fn with_columns<T: Copy + Default, const COLUMNS: usize, R>(
    len: usize,
    work: impl FnOnce([&mut [T]; COLUMNS]) -> R,
) -> R {
    /// On a cache line, so that no vector load or store is split.
    #[repr(align(64))]
    struct Aligned<T, const N: usize, const COLUMNS: usize>([[T; N]; COLUMNS]);

    const SHORT: usize = SHORT_BATCHES[0];
    const MEDIUM: usize = SHORT_BATCHES[1];

    let (mut short, mut medium, mut full);
    let len = len.min(CHUNK);
    work(if len <= SHORT {
        short = Aligned([[T::default(); SHORT]; COLUMNS]);
        short.0.each_mut().map(|column| &mut column[..len])
    } else if len <= MEDIUM {
        medium = Aligned([[T::default(); MEDIUM]; COLUMNS]);
        medium.0.each_mut().map(|column| &mut column[..len])
    } else {
        full = Aligned([[T::default(); CHUNK]; COLUMNS]);
        full.0.each_mut().map(|column| &mut column[..len])
    })
}

/// [`with_columns`] for one buffer.
#[inline(always)]
pub fn with_scratch<T: Copy + Default, R>(len: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    with_columns(len, |[column]| work(column))
}

/// Hashes `keys` a chunk at a time, and hands `consume` each chunk's hashes with its share of
/// `answers`.
///
/// # Panics
/// If `answers` is not as long as `keys`.
#[inline]
#[track_caller]
pub fn hash_slice<K: Key>(
    hasher: &KeyHasher,
    keys: &[K],
    answers: Option<&mut [bool]>,
    consume: impl FnMut(&[KeyHash], Option<&mut [bool]>),
) {
    hash_slice_by(
        |keys, hashes| hasher.hash_many(keys, hashes),
        keys,
        answers,
        consume,
    );
}

/// [`hash_slice`] for a filter that has a hash of its own.
#[inline]
#[track_caller]
pub fn hash_slice_by<K, H: Copy + Default>(
    hash_many: impl Fn(&[K], &mut [H]),
    keys: &[K],
    mut answers: Option<&mut [bool]>,
    mut consume: impl FnMut(&[H], Option<&mut [bool]>),
) {
    check_answers(keys.len(), answers.as_deref());
    with_scratch(keys.len(), |scratch| {
        for keys in keys.chunks(CHUNK) {
            let hashes = &mut scratch[..keys.len()];
            hash_many(keys, hashes);
            consume(hashes, take_answers(&mut answers, keys.len()));
        }
    });
}

/// Splits the first `len` answers off.
///
/// # Panics
/// If there are fewer.
#[inline(always)]
pub fn take_answers<'a>(
    answers: &mut Option<&'a mut [bool]>,
    len: usize,
) -> Option<&'a mut [bool]> {
    answers
        .as_mut()
        .map(|answers| answers.split_off_mut(..len).expect(ONE_ANSWER_EACH))
}

/// Draws up to [`DRAWN`] keys and hashes them. Returns how many there were.
///
/// Numbers and references are gathered first, so that they are hashed as a slice is. Keys that own
/// memory are hashed as they come, so that only one is alive at a time.
#[inline]
pub(crate) fn hash_drawn<K: Key>(
    hasher: &KeyHasher,
    keys: &mut impl Iterator<Item = K>,
    hashes: &mut [KeyHash; DRAWN],
) -> usize {
    if core::mem::needs_drop::<K>() || size_of::<K>() > 16 {
        return hashes
            .iter_mut()
            .zip(keys)
            .map(|(hash, key)| *hash = hasher.hash(&key))
            .count();
    }
    let drawn: arrayvec::ArrayVec<K, DRAWN> = keys.take(DRAWN).collect();
    hasher.hash_many(&drawn, &mut hashes[..drawn.len()]);
    drawn.len()
}

/// Hashes every key of an iterator, and hands `consume` a chunk at a time.
#[inline]
pub fn hash_iter<K: Key>(
    hasher: &KeyHasher,
    keys: impl IntoIterator<Item = K>,
    mut consume: impl FnMut(&[KeyHash]),
) {
    let (mut keys, mut hashes) = (keys.into_iter(), [KeyHash::default(); DRAWN]);
    loop {
        let len = hash_drawn(hasher, &mut keys, &mut hashes);
        consume(&hashes[..len]);
        if len < DRAWN {
            return;
        }
    }
}
