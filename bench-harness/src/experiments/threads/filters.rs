//! The filters that take part in `threads`, and how their work is split.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use fastbloom::AtomicBloomFilter;
use foldhash::fast::FixedState;
use maybeset::variant::{Atomic, BitGeometry, Fixed};
use maybeset::{BlockedFilter, ClassicFilter, Filter, ParallelInsert, ParallelLookup};
use rayon::ThreadPool;
use serde::{Deserialize, Serialize};

use crate::adapters;
use crate::contender::Key;
use crate::timing::{Operation, nanoseconds};

/// How the keys reach the filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Way {
    /// Each thread makes single calls on one atomic filter.
    Single,
    /// Each thread makes a batch call on one atomic filter.
    Batch,
    /// One parallel bulk call on a plain filter.
    Rayon,
    /// One ordinary batch call on a plain filter, on one thread.
    Plain,
}

/// One pass. `answers` is as long as `keys`, and only lookups write to it.
pub(super) struct Job<'a> {
    pub operation: Operation,
    pub way: Way,
    pub pool: &'a ThreadPool,
    pub keys: &'a [u64],
    pub answers: &'a mut [bool],
}

pub(super) trait Threaded {
    /// Does the job, and returns its wall time in nanoseconds.
    fn run(&mut self, job: Job<'_>) -> f64;
    fn clear(&mut self);
}

pub(super) struct Kind {
    pub name: &'static str,
    /// Its ways, of which the first is the quickest to fill it with.
    pub ways: &'static [Way],
    pub build: fn(keys: u64, fpr: f64, seed: u64) -> Result<Box<dyn Threaded>>,
}

const OUR_WAYS: &[Way] = &[Way::Rayon, Way::Plain, Way::Batch, Way::Single];

pub(super) const KINDS: [Kind; 3] = [
    Kind {
        name: "blocked",
        ways: OUR_WAYS,
        build: |keys, fpr, seed| {
            Ok(Box::new(Some(
                BlockedFilter::builder()
                    .capacity(keys)
                    .fpr(fpr)
                    .seed(seed)
                    .build()?,
            )))
        },
    },
    Kind {
        name: "classic",
        ways: OUR_WAYS,
        build: |keys, fpr, seed| {
            Ok(Box::new(Some(
                ClassicFilter::builder()
                    .capacity(keys)
                    .fpr(fpr)
                    .seed(seed)
                    .build()?,
            )))
        },
    },
    Kind {
        name: "fastbloom",
        ways: &[Way::Single],
        build: |keys, fpr, seed| {
            let filter = AtomicBloomFilter::with_false_pos(fpr).expected_items(keys.try_into()?);
            Ok(Box::new(Fastbloom {
                filter,
                hasher: adapters::foldhash(seed),
            }))
        },
    },
];

/// One filter serves every way, since it turns atomic and back without a copy. It is `None` only
/// during a job.
impl<G: BitGeometry> Threaded for Option<Fixed<G>> {
    fn run(&mut self, job: Job<'_>) -> f64 {
        let mut filter = self.take().expect("every job puts the filter back");
        let (way, is_lookup) = (job.way, job.operation == Operation::Lookup);
        let time = if matches!(way, Way::Rayon | Way::Plain) {
            job.pool.install(|| {
                spread_over_cores();
                nanoseconds(|| match (way, is_lookup) {
                    (Way::Rayon, true) => filter.par_contains_many(job.keys, job.answers),
                    (Way::Rayon, false) => filter.par_insert_many(job.keys),
                    (_, true) => filter.contains_many(job.keys, job.answers),
                    (_, false) => filter.insert_many(job.keys),
                })
            })
        } else {
            let shared = Atomic::from(filter);
            let time = split(job, &|keys, answers| match (way, is_lookup) {
                (Way::Batch, true) => shared.contains_many(keys, answers),
                (Way::Batch, false) => shared.insert_many(keys),
                (_, true) => keys
                    .iter()
                    .zip(answers)
                    .for_each(|(key, answer)| *answer = shared.contains(key)),
                (_, false) => keys.iter().for_each(|key| _ = shared.insert(key)),
            });
            filter = shared.into();
            time
        };
        *self = Some(filter);
        time
    }

    fn clear(&mut self) {
        self.iter_mut().for_each(Filter::clear);
    }
}

struct Fastbloom {
    filter: AtomicBloomFilter,
    hasher: FixedState,
}

impl Threaded for Fastbloom {
    fn run(&mut self, job: Job<'_>) -> f64 {
        let (Self { filter, hasher }, is_lookup) = (&*self, job.operation == Operation::Lookup);
        split(job, &|keys, answers| {
            let hashes = keys.iter().map(|key| key.hash_by(hasher));
            if is_lookup {
                hashes
                    .zip(answers)
                    .for_each(|(hash, answer)| *answer = filter.contains_hash(hash));
            } else {
                hashes.for_each(|hash| _ = filter.insert_hash(hash));
            }
        })
    }

    fn clear(&mut self) {
        self.filter.clear();
    }
}

/// Keeps the current pool's threads busy for a few scheduler ticks. Linux often wakes them on one
/// core, and a pass would be over before it moved them apart.
fn spread_over_cores() {
    let until = Instant::now() + Duration::from_millis(12);
    rayon::broadcast(|_| while Instant::now() < until {});
}

/// Gives each thread a share of the keys, and times from the first start to the last end.
fn split(job: Job<'_>, work: &(dyn Fn(&[u64], &mut [bool]) + Sync)) -> f64 {
    let share = job.keys.len().div_ceil(job.pool.current_num_threads());
    let mut shares = job.keys.chunks(share).zip(job.answers.chunks_mut(share));
    let absent = AtomicUsize::new(shares.len());
    let run = |(keys, answers)| {
        // Waking from a `Barrier` takes tens of microseconds, which would be timed.
        absent.fetch_sub(1, Ordering::Relaxed);
        while absent.load(Ordering::Relaxed) > 0 {
            thread::yield_now();
        }
        let start = Instant::now();
        work(keys, answers);
        (start, Instant::now())
    };
    let (start, end) = thread::scope(|scope| {
        let own = shares.next().expect("a job has keys");
        let others: Vec<_> = shares
            .map(|share| scope.spawn(move || run(share)))
            .collect();
        let own = run(own);
        let others = others
            .into_iter()
            .map(|other| other.join().expect("a filter call panicked"));
        others.fold(own, |all, one| (all.0.min(one.0), all.1.max(one.1)))
    });
    (end - start).as_nanos() as f64
}
