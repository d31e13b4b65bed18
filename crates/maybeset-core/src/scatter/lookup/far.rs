//! Batch lookups in a filter that is in main memory.

use core::hint::{black_box, select_unpredictable};

use crate::pipeline::{distance, each_hash};
use crate::scatter::Scatter;
use crate::scatter::probes::advance_pair;
use crate::words::Words;
use crate::{Isa, reduce, with_simd};

/// Keys that wait for a line at a time.
const WAITING: usize = 64;

/// With one probe each, fewer keys would not keep memory busy.
const WORTH_QUEUEING: usize = 32;

/// Probes that a short batch prefetches. A key that passes them is likely to be present, so the CPU
/// guesses its way through the rest.
const PREFETCHED: u32 = 10;

/// A key whose next cell is on its way from memory.
#[derive(Clone, Copy, Default)]
struct Waiting {
    key: usize,
    terms: u64,
    probes_left: u32,
}

impl<const WIDTH: u64> Scatter<WIDTH> {
    pub(super) fn contains_many_far<W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        if hashes.len() >= WORTH_QUEUEING {
            return with_simd!(isa, _ => self.queue(words, hashes, answers));
        }
        let first = Self {
            hashes: self.hashes.min(PREFETCHED),
            ..self
        };
        each_hash(
            hashes,
            Some(answers),
            distance(words.byte_len(), first.hashes),
            |hash| first.prefetch(words.prefetcher(), hash),
            |hash| self.has_each_in_turn(words, hash),
        );
    }

    /// Each probe is a trip to memory, so none is made before it is needed. Keys queue for their
    /// next one, and a key that is settled gives its place to a new one, so memory is never idle.
    #[inline(always)]
    fn queue<W: Words + ?Sized>(self, words: &W, hashes: &[u64], answers: &mut [bool]) {
        let (prefetcher, mut queue) = (words.prefetcher(), [Waiting::default(); WAITING]);
        let fetch = |waiting: Waiting| {
            prefetcher.fetch(Self::byte_of(reduce(waiting.terms, self.cells)));
            waiting
        };
        // Past the last key, it makes an entry that is written but never joins the queue.
        let start = |key: usize| Waiting {
            key,
            terms: hashes[key.min(hashes.len() - 1)],
            probes_left: self.hashes,
        };
        let mut next = hashes.len().min(WAITING);
        for (key, place) in queue[..next].iter_mut().enumerate() {
            *place = fetch(start(key));
        }
        let (mut head, mut tail) = (0, next);
        while head < tail {
            let Waiting {
                key,
                terms,
                probes_left,
            } = queue[head % WAITING];
            let in_use = Self::value(words, reduce(terms, self.cells)) != 0;
            answers[key] = in_use;
            let (goes_on, fresh) = (in_use & (probes_left > 1), start(next));
            queue[tail % WAITING] = fetch(Waiting {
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
