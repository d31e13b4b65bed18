//! Bulk calls on rayon's threads.

use alloc::{vec, vec::Vec};

use rayon::prelude::*;

use super::shared::{Locks, Shared, SharedGeometry, storage::share};
use crate::kernel::pipeline::{check_lengths, hash_slice};
use crate::kernel::tuning::{COPIED_BYTES, KEYS_PER_PARALLEL_ROUND, KEYS_PER_TASK};
use crate::variant::{BitGeometry, Fixed, LINE_BYTES};
use crate::{Key, KeyHash, Lookup, LookupExt};

/// Looking keys up on all cores. Needs the `rayon` feature.
pub trait ParallelLookup: Lookup + Sync {
    /// [`contains_many`](LookupExt::contains_many), split over rayon's threads.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    fn par_contains_many<K: Key + Sync>(&self, keys: &[K], answers: &mut [bool]) {
        check_lengths(keys.len(), answers.len());
        keys.par_chunks(KEYS_PER_TASK)
            .zip(answers.par_chunks_mut(KEYS_PER_TASK))
            .for_each(|(keys, answers)| self.contains_many(keys, answers));
    }
}

impl<F: Lookup + Sync + ?Sized> ParallelLookup for F {}

/// Filling a filter of plain bits on all cores. Needs the `rayon` feature.
pub trait ParallelInsert {
    /// [`insert_many`](crate::FilterExt::insert_many), split over rayon's threads, with the same bits as
    /// the result. It takes up to 2 MiB per thread while it runs.
    fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]);
}

impl<G: BitGeometry + SharedGeometry> ParallelInsert for Fixed<G> {
    fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]) {
        let threads = rayon::current_num_threads().min(keys.len() / KEYS_PER_TASK);
        match self.size_in_bytes() {
            _ if threads <= 1 => self.insert_many(keys),
            ..=COPIED_BYTES => insert_into_copies(self, keys, threads),
            crate::kernel::tuning::L3_BYTES..
                if self.shape().geometry().part_alignment().is_none() =>
            {
                insert_atomically(self, keys);
            }
            _ => insert_by_parts(self, keys, threads),
        }
    }
}

/// All threads write all over the filter. Locked instructions cost several times an insert in
/// cache, but one for each line hides behind the wait for memory.
fn insert_atomically<G: SharedGeometry, K: Key + Sync>(filter: &mut Fixed<G>, keys: &[K]) {
    let (shape, words) = (*filter.shape(), share(filter.lines_mut()));
    let ((geometry, isa), locks) = (shape.kernels(), &Locks::default());
    keys.par_chunks(KEYS_PER_TASK).for_each(|keys| {
        hash_slice(shape.hasher(), keys, None, |hashes, _| {
            geometry.insert_many_shared(
                isa,
                Shared { words, locks },
                KeyHash::bits_of(hashes),
                None,
            );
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
        G::union(isa, filter.cells_mut(), copy.as_bytes());
    }
}

/// Each thread owns a part of the filter, and picks its share from all of the hashes.
fn insert_by_parts<G: BitGeometry, K: Key + Sync>(
    filter: &mut Fixed<G>,
    keys: &[K],
    threads: usize,
) {
    let (geometry, hasher) = (*filter.shape().geometry(), *filter.hasher());
    let bytes = filter.cells_mut();
    let part_len = bytes
        .len()
        .div_ceil(threads)
        .next_multiple_of(geometry.part_alignment().unwrap_or(LINE_BYTES));
    let insert = |index: usize, part: &mut [u8], hashes: &[KeyHash]| {
        let range = index * part_len..index * part_len + part.len();
        geometry.insert_part(hasher.isa(), part, range, KeyHash::bits_of(hashes));
    };
    // A number is hashed faster than its hash is fetched from another core.
    if K::IS_NUMBER && hasher.kind().has_xxh3_for_text() {
        let parts = bytes.par_chunks_mut(part_len).enumerate();
        return parts.for_each(|(index, part)| {
            hash_slice(&hasher, keys, None, |hashes, _| insert(index, part, hashes));
        });
    }
    let mut hashes = vec![KeyHash::default(); keys.len().min(KEYS_PER_PARALLEL_ROUND)];
    // Inside the pool, handing out a round wakes no sleeping caller.
    rayon::scope(|_| {
        for keys in keys.chunks(KEYS_PER_PARALLEL_ROUND) {
            let hashes = &mut hashes[..keys.len()];
            keys.par_chunks(KEYS_PER_TASK)
                .zip(hashes.par_chunks_mut(KEYS_PER_TASK))
                .for_each(|(keys, hashes)| hasher.hash_many(keys, hashes));
            let parts = bytes.par_chunks_mut(part_len).enumerate();
            parts.for_each(|(index, part)| insert(index, part, hashes));
        }
    });
}
