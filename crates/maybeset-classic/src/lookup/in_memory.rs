//! Batch lookups in a filter that is in main memory.

use core::hint::{black_box, select_unpredictable};

use crate::sequence::advance_pair;
use crate::{Cell, Probes};
use maybeset_core::kernel::pipeline::{distance, each_hash};
use maybeset_core::kernel::tuning::{FEWEST_KEYS_TO_QUEUE, PREFETCHED_PROBES, QUEUE_LENGTH};
use maybeset_core::kernel::words::Words;
use maybeset_core::kernel::{Isa, reduce};
use maybeset_core::with_simd;

/// A key whose next cell is on its way from memory.
#[derive(Clone, Copy, Default)]
struct Waiting {
    key: usize,
    terms: u64,
    probes_left: u32,
}

impl<C: Cell> Probes<C> {
    pub(super) fn contains_many_in_memory<W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        if hashes.len() >= FEWEST_KEYS_TO_QUEUE {
            return with_simd!(isa, _ => self.queue(words, hashes, answers));
        }
        let first = Self {
            k: self.k.min(PREFETCHED_PROBES),
            ..self
        };
        each_hash(
            hashes,
            Some(answers),
            distance(words.byte_len(), first.k),
            |hash| first.prefetch(words.prefetcher(), hash),
            |hash| self.has_each_in_turn(words, hash),
        );
    }

    /// Each probe is a trip to memory, so none is made before it is needed. Keys queue for their
    /// next one, and a key that is settled gives its place to a new one, so memory is never idle.
    #[inline(always)]
    fn queue<W: Words + ?Sized>(self, words: &W, hashes: &[u64], answers: &mut [bool]) {
        let (prefetcher, mut queue) = (words.prefetcher(), [Waiting::default(); QUEUE_LENGTH]);
        let fetch = |waiting: Waiting| {
            prefetcher.fetch(Self::byte_of(reduce(waiting.terms, self.cells)));
            waiting
        };
        // Past the last key, it makes an entry that is written but never joins the queue.
        let start = |key: usize| Waiting {
            key,
            terms: hashes[key.min(hashes.len() - 1)],
            probes_left: self.k,
        };
        let mut next = hashes.len().min(QUEUE_LENGTH);
        for (key, place) in queue[..next].iter_mut().enumerate() {
            *place = fetch(start(key));
        }
        let (mut head, mut tail) = (0, next);
        while head < tail {
            let Waiting {
                key,
                terms,
                probes_left,
            } = queue[head % QUEUE_LENGTH];
            let in_use = Self::value(words, reduce(terms, self.cells)) != 0;
            answers[key] = in_use;
            let (goes_on, fresh) = (in_use & (probes_left > 1), start(next));
            queue[tail % QUEUE_LENGTH] = fetch(Waiting {
                key: select_unpredictable(goes_on, key, fresh.key),
                terms: select_unpredictable(goes_on, advance_pair(terms), fresh.terms),
                probes_left: select_unpredictable(goes_on, probes_left - 1, fresh.probes_left),
            });
            head += 1;
            // Kept a branch, so that until the keys run out no store's place hangs on a load.
            if next < hashes.len() {
                (tail, next) = (tail + 1, next + usize::from(!goes_on));
            } else {
                tail += usize::from(black_box(goes_on));
            }
        }
    }
}
