//! Bulk calls on rayon's threads.

use alloc::vec;

use rayon::prelude::*;

use crate::pipeline::{CHUNK, check_lengths};
use crate::{BitGeometry, FilterExt, Fixed, Key, LINE_BYTES, Lookup, LookupExt};

/// Keys in one task: tens of microseconds of work, against about one to hand it over.
const TASK: usize = 16 * CHUNK;

/// Keys hashed between two rounds of inserts. Their hashes take 2 MiB.
const ROUND: usize = 16 * TASK;

/// Looking keys up on all cores.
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

/// Filling a classic or blocked filter on all cores.
pub trait ParallelInsert {
    /// [`insert_many`](FilterExt::insert_many), split over rayon's threads, with the same bits as
    /// the result. It takes up to 2 MiB while it runs.
    fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]);
}

impl<G: BitGeometry> ParallelInsert for Fixed<G> {
    // Each thread owns a part of the filter and picks its own share from all of the hashes.
    // Atomics would spare that scan, but cost several times the insert itself.
    fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]) {
        let threads = rayon::current_num_threads();
        if threads == 1 || keys.len() <= TASK {
            return self.insert_many(keys);
        }
        let (geometry, hasher) = (*self.shape().geometry(), *self.hasher());
        let bytes = self.as_bytes_mut();
        let part_len = bytes.len().div_ceil(threads).next_multiple_of(LINE_BYTES);
        let mut hashes = vec![0; keys.len().min(ROUND)];
        // Inside the pool, handing out a round wakes no sleeping caller.
        rayon::scope(|_| {
            for keys in keys.chunks(ROUND) {
                let hashes = &mut hashes[..keys.len()];
                keys.par_chunks(TASK)
                    .zip(hashes.par_chunks_mut(TASK))
                    .for_each(|(keys, hashes)| hasher.hash_many(keys, hashes));
                bytes
                    .par_chunks_mut(part_len)
                    .enumerate()
                    .for_each(|(index, part)| {
                        let range = index * part_len..index * part_len + part.len();
                        geometry.insert_part(hasher.isa(), part, range, hashes);
                    });
            }
        });
    }
}
