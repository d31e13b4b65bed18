//! Streams of queries: uniform, skewed or replayed from a file.

use std::hint::select_unpredictable;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Zipf;

use super::{Source, Workload};

/// Non-members are drawn from this many keys, which is far more than any cache or branch predictor
/// remembers, and few enough that names can still be short.
const NON_MEMBER_POOL: u64 = 1 << 23;

impl Workload {
    /// Whether its queries come from a file, which then decides the hit ratio.
    pub fn replays(&self) -> bool {
        matches!(&self.source, Source::File(file) if !file.queries.is_empty())
    }

    /// The numbers of up to `most` queries for non-members, repeats included, if queries repeat.
    pub(crate) fn repeated_misses(&self, members: u64, most: u64) -> Option<Vec<u64>> {
        match &self.source {
            Source::File(file) if self.replays() => {
                let numbers = file
                    .queries
                    .iter()
                    .map(|&place| file.number(self.salt, place));
                Some(
                    numbers
                        .filter(|&number| number >= members)
                        .take(most as usize)
                        .collect(),
                )
            }
            _ => self
                .zipf
                .map(|_| Draws::new(self.salt).next(self, members, 0.0, most as usize)),
        }
    }
}

/// A place in a stream of queries. The generator gives the same numbers on every platform.
#[derive(Clone, Debug)]
pub struct Draws {
    random: Xoshiro256PlusPlus,
    replayed: usize,
}

impl Draws {
    /// The start of a stream.
    pub fn new(seed: u64) -> Self {
        Self {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            replayed: 0,
        }
    }

    /// A seed for something else.
    pub fn seed(&mut self) -> u64 {
        self.random.random()
    }

    /// The numbers of the next `count` queries to a filter that holds the keys below `members`.
    /// Each is a member with probability `hit_ratio`, unless the workload replays a file.
    pub fn next(
        &mut self,
        workload: &Workload,
        members: u64,
        hit_ratio: f64,
        count: usize,
    ) -> Vec<u64> {
        if let Source::File(file) = &workload.source
            && workload.replays()
        {
            let start = self.replayed;
            self.replayed += count;
            let place = |index| file.queries[index % file.queries.len()];
            return (start..start + count)
                .map(|index| file.number(workload.salt, place(index)))
                .collect();
        }
        let others = (workload.available() - members).min(NON_MEMBER_POOL);
        let zipf = |keys: u64| Zipf::new(keys.max(1) as f64, workload.zipf?).ok();
        let ranks = zipf(members).zip(zipf(others));
        let draw = |_| {
            let is_hit = self.random.random::<f64>() < hit_ratio;
            let (first, keys) = select_unpredictable(is_hit, (0, members), (members, others));
            first
                + match ranks {
                    Some((hits, misses)) => (self.random.sample(if is_hit { hits } else { misses })
                        as u64)
                        .min(keys)
                        .saturating_sub(1),
                    None => self.random.random_range(0..keys.max(1)),
                }
        };
        (0..count).map(draw).collect()
    }
}
