//! The floor: hashing each key as maybeset does, and touching the memory that a filter must.

use maybeset_core::kernel::Prefetcher;
use maybeset_core::variant::{LINE_BYTES, Lines};
use maybeset_core::{HashKind, KeyHasher};

use crate::contender::{Call, Candidate, Contender, Family, Key, Origin};
use crate::machine::Caches;

/// Lines that are requested together, in a buffer that has outgrown L2. Spread out between the
/// touches, they come more slowly.
const BURST: usize = 8;

/// Bursts that are requested ahead of their use.
const WAITING: usize = 12;

/// Keys that are hashed at a time.
const CHUNK: usize = 256;

struct Floor {
    lines: Lines,
    hasher: KeyHasher,
    prefetches: bool,
    /// Lines for an insert and for the average lookup, in halves.
    half_touches: [usize; 2],
}

/// The floor under a family of filters, if it has one.
pub(crate) fn floor(family: Family, caches: Caches) -> Option<Contender> {
    let like = Contender::of_instances("", family, |_| anyhow::bail!("only its size is wanted"));
    let floor = Contender::new("floor", family, move |spec| {
        let bytes = like
            .estimated_bytes(spec)
            .next_multiple_of(LINE_BYTES as u64);
        // In cache a gather could beat separate loads, so one line is all that is safely a floor.
        let scatters = family != Family::Blocked && bytes > caches.l3;
        let k = if scatters {
            spec.bits_and_hashes().1 as usize
        } else {
            1
        };
        Ok(Floor {
            lines: Lines::zeroed(bytes)?,
            hasher: KeyHasher::new(HashKind::default(), spec.seed),
            prefetches: bytes > caches.l2,
            // A member takes k probes, and a non-member two of a half-full filter.
            half_touches: [2 * k, k + k.min(2)],
        })
    });
    let floor = if family == Family::Counting {
        floor.removes()
    } else {
        floor
    };
    matches!(family, Family::Blocked | Family::Classic | Family::Counting)
        .then(|| floor.batches().origin(Origin::Floor))
}

/// Calls `touch` with the index of each line that the keys land on.
#[inline(always)]
fn walk<K: Key>(
    hasher: &KeyHasher,
    keys: &[K],
    (lines, half_touches, prefetcher): (usize, usize, Option<Prefetcher>),
    mut touch: impl FnMut(usize),
) {
    let line = |hash: u64| maybeset_core::kernel::reduce(hash, lines as u64) as usize;
    let (mut hashes, mut waiting, mut requested) = (
        [maybeset::KeyHash::default(); CHUNK],
        [[0; BURST]; WAITING],
        0,
    );
    for keys in keys.chunks(CHUNK) {
        let hashes = &mut hashes[..keys.len()];
        hasher.hash_many(keys, hashes);
        let hashes = maybeset::KeyHash::bits_of(hashes);
        let Some(prefetcher) = prefetcher else {
            hashes.iter().for_each(|&hash| touch(line(hash)));
            continue;
        };
        for pass in 0..half_touches.div_ceil(2) {
            let share = if 2 * pass + 1 == half_touches {
                hashes.len() / 2
            } else {
                hashes.len()
            };
            let next = |hash: u64| line(hash.rotate_left(11 * pass as u32));
            let (bursts, rest) = hashes[..share].as_chunks::<BURST>();
            for burst in bursts {
                let lines = burst.map(next);
                lines
                    .iter()
                    .for_each(|line| prefetcher.fetch(line * LINE_BYTES));
                std::mem::replace(&mut waiting[requested % WAITING], lines)
                    .into_iter()
                    .for_each(&mut touch);
                requested += 1;
            }
            rest.iter().for_each(|&hash| touch(next(hash)));
        }
    }
    waiting[..requested.min(WAITING)]
        .iter()
        .flatten()
        .copied()
        .for_each(touch);
}

impl Floor {
    fn route(&self, half_touches: usize) -> (usize, usize, Option<Prefetcher>) {
        let bytes = self.lines.as_ref();
        (
            bytes.len() / LINE_BYTES,
            half_touches,
            self.prefetches.then(|| Prefetcher::new(bytes)),
        )
    }
}

impl Candidate for Floor {
    fn insert<K: Key>(&mut self, key: K) {
        self.insert_many(Call::Batch, &[key]);
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        let mut answer = [false];
        self.contains_many(Call::Batch, &[key], &mut answer);
        answer[0]
    }

    fn insert_many<K: Key>(&mut self, _: Call, keys: &[K]) {
        let route = self.route(self.half_touches[0]);
        let lines = self.lines.as_mut().as_chunks_mut::<LINE_BYTES>().0;
        walk(&self.hasher, keys, route, |line| lines[line][0] |= 1);
    }

    fn contains_many<K: Key>(&self, _: Call, keys: &[K], answers: &mut [bool]) {
        let (lines, mut seen) = (self.lines.as_ref().as_chunks::<LINE_BYTES>().0, 0);
        walk(
            &self.hasher,
            keys,
            self.route(self.half_touches[1]),
            |line| seen ^= lines[line][0],
        );
        answers.fill(seen != 0);
    }

    fn remove_many<K: Key>(&mut self, call: Call, keys: &[K]) {
        self.insert_many(call, keys);
    }

    fn clear(&mut self) {
        self.lines.as_mut().fill(0);
    }

    fn size_in_bytes(&self) -> usize {
        self.lines.as_ref().len()
    }
}
