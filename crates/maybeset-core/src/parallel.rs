//! Bulk calls on rayon's threads.

use alloc::{vec, vec::Vec};

use rayon::prelude::*;

use crate::pipeline::{CHUNK, check_lengths, hash_slice};
use crate::{BitGeometry, FilterExt, Fixed, HashKind, Key, LINE_BYTES, Lookup, LookupExt};

/// Keys in one task: tens of microseconds of work, against about one to hand it over.
const TASK: usize = 16 * CHUNK;

/// Keys hashed between two rounds of inserts. Their hashes take 2 MiB.
const ROUND: usize = 16 * TASK;

/// A filter up to this size is copied for each thread.
const COPIED_BYTES: u64 = 2 << 20;

/// From this size on, a filter whose keys touch many lines is shared between the threads.
#[cfg(target_has_atomic = "64")]
const ATOMIC_BYTES: u64 = crate::scatter::probes::NEAR_BITS / 8;

/// Looking keys up on all cores. Needs the `rayon` feature.
pub trait ParallelLookup: Lookup + Sync {
    /// [`contains_many`](LookupExt::contains_many), split over rayon's threads.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    fn par_contains_many<K: Key + Sync>(&self, keys: &[K], answers: &mut [bool]) {
        check_lengths(keys.len(), answers.len());
        keys.par_chunks(TASK)
            .zip(answers.par_chunks_mut(TASK))
            .for_each(|(keys, answers)| self.contains_many(keys, answers));
    }
}

impl<F: Lookup + Sync + ?Sized> ParallelLookup for F {}

/// Filling a classic or blocked filter on all cores. Needs the `rayon` feature.
pub trait ParallelInsert {
    /// [`insert_many`](FilterExt::insert_many), split over rayon's threads, with the same bits as
    /// the result. It takes up to 2 MiB a thread while it runs.
    fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]);
}

impl<G: BitGeometry> ParallelInsert for Fixed<G> {
    fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]) {
        let threads = rayon::current_num_threads().min(keys.len() / TASK);
        match self.size_in_bytes() {
            _ if threads <= 1 => self.insert_many(keys),
            ..=COPIED_BYTES => insert_into_copies(self, keys, threads),
            #[cfg(target_has_atomic = "64")]
            ATOMIC_BYTES.. if self.shape().geometry().lines_per_key() > 1 => {
                insert_atomically(self, keys);
            }
            _ => insert_by_parts(self, keys, threads),
        }
    }
}

/// All threads write all over the filter. Locked instructions cost several times an insert in
/// cache, but one for each line hides behind the wait for memory.
#[cfg(target_has_atomic = "64")]
fn insert_atomically<G: BitGeometry, K: Key + Sync>(filter: &mut Fixed<G>, keys: &[K]) {
    use crate::concurrent::{insert::insert_many, storage::share};

    let (shape, words) = (*filter.shape(), share(filter.lines_mut()));
    keys.par_chunks(TASK).for_each(|keys| {
        hash_slice(shape.hasher(), keys, None, |hashes, _| {
            insert_many(&shape, words, hashes, None)
        });
    });
}

/// Each thread fills a copy of the filter with its share of the keys.
fn insert_into_copies<G: BitGeometry, K: Key + Sync>(
    filter: &mut Fixed<G>,
    keys: &[K],
    threads: usize,
) {
    let (isa, original) = (filter.hasher().isa(), &*filter);
    let filled = keys.par_chunks(keys.len().div_ceil(threads)).map(|keys| {
        let mut copy = original.clone();
        copy.insert_many(keys);
        copy
    });
    for copy in filled.collect::<Vec<_>>() {
        G::union(isa, filter.as_bytes_mut(), copy.as_bytes());
    }
}

/// Each thread owns a part of the filter, and picks its share from all of the hashes.
fn insert_by_parts<G: BitGeometry, K: Key + Sync>(
    filter: &mut Fixed<G>,
    keys: &[K],
    threads: usize,
) {
    let (geometry, hasher) = (*filter.shape().geometry(), *filter.hasher());
    let bytes = filter.as_bytes_mut();
    let part_len = bytes.len().div_ceil(threads).next_multiple_of(LINE_BYTES);
    let insert = |index: usize, part: &mut [u8], hashes: &[u64]| {
        let range = index * part_len..index * part_len + part.len();
        geometry.insert_part(hasher.isa(), part, range, hashes);
    };
    // A number is hashed faster than its hash is fetched from another core.
    if K::IS_NUMBER && hasher.kind() == HashKind::Xxh3 {
        let parts = bytes.par_chunks_mut(part_len).enumerate();
        return parts.for_each(|(index, part)| {
            hash_slice(&hasher, keys, None, |hashes, _| insert(index, part, hashes));
        });
    }
    let mut hashes = vec![0; keys.len().min(ROUND)];
    // Inside the pool, handing out a round wakes no sleeping caller.
    rayon::scope(|_| {
        for keys in keys.chunks(ROUND) {
            let hashes = &mut hashes[..keys.len()];
            keys.par_chunks(TASK)
                .zip(hashes.par_chunks_mut(TASK))
                .for_each(|(keys, hashes)| hasher.hash_many(keys, hashes));
            let parts = bytes.par_chunks_mut(part_len).enumerate();
            parts.for_each(|(index, part)| insert(index, part, hashes));
        }
    });
}
