//! One filter's timed and checked passes on several threads.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::ThreadPool;

use super::{PASS, SHARED};
use crate::contender::{Call, Contender, Instance, Keys, Operation, SharedInstance, Spec};
use crate::timing::{Row, Task, before_growth, nanoseconds, turns};
use crate::workload::{Draws, Workload};

enum Form {
    Shared(Box<dyn SharedInstance>),
    Plain(Box<dyn Instance>),
}

/// A filter, which holds the keys numbered below `members`.
pub(super) struct Subject<'a> {
    contender: &'a Contender,
    spec: Spec,
    workload: Workload,
    sweep: &'a str,
    tasks: Vec<(Task, &'a ThreadPool)>,
    rounds: u64,
    filter: Form,
    members: u64,
    draws: Draws,
    times: Vec<Vec<f64>>,
}

/// An empty filter with its pages touched.
fn empty(contender: &Contender, spec: Spec, sweep: &str) -> Result<Form> {
    let spec = before_growth(contender, spec);
    if sweep == SHARED {
        return contender.build_shared(&spec).map(Form::Shared);
    }
    let mut filter = contender.build(&spec)?;
    filter.clear();
    Ok(Form::Plain(filter))
}

impl<'a> Subject<'a> {
    pub fn new(
        contender: &'a Contender,
        spec: Spec,
        workload: Workload,
        sweep: &'a str,
        tasks: Vec<(Task, &'a ThreadPool)>,
        rounds: u32,
    ) -> Result<Self> {
        Ok(Self {
            filter: empty(contender, spec, sweep)?,
            members: 0,
            draws: Draws::new(spec.seed),
            times: vec![Vec::new(); tasks.len()],
            rounds: rounds.into(),
            contender,
            spec,
            workload,
            sweep,
            tasks,
        })
    }

    /// Inserts or looks up the keys, timed on the pool's threads or else untimed on this one.
    /// Returns nanoseconds per key, and whether a member was answered "absent".
    fn run(
        &mut self,
        operation: Operation,
        call: Call,
        pool: Option<&ThreadPool>,
        numbers: Vec<u64>,
    ) -> (f64, bool) {
        // Written, not zeroed, so that its pages exist before the clock starts.
        let mut answers = vec![true; numbers.len()];
        let is_lookup = operation == Operation::Lookup;
        let time = self
            .workload
            .with_keys(numbers.clone(), |keys| match &mut self.filter {
                Form::Shared(filter) => split(
                    pool.map_or(1, ThreadPool::current_num_threads),
                    keys,
                    &mut answers,
                    &|keys, answers| {
                        filter.run(call, keys, is_lookup.then_some(answers));
                    },
                ),
                Form::Plain(filter) => {
                    let mut work = || {
                        nanoseconds(|| match is_lookup {
                            true => filter.lookup(call, keys, &mut answers),
                            false => _ = filter.insert_keys(call, keys),
                        })
                    };
                    let Some(pool) = pool else { return work() };
                    // Linux often wakes a pool's threads on one core, and a pass would be over before
                    // it moved them apart. So they are kept busy for a few scheduler ticks first.
                    let until = Instant::now() + Duration::from_millis(12);
                    pool.broadcast(|_| while Instant::now() < until {});
                    pool.install(work)
                }
            });
        let lost = numbers
            .iter()
            .zip(answers)
            .any(|(&number, found)| !found && number < self.members);
        (time / numbers.len() as f64, lost)
    }

    fn untimed(&mut self, operation: Operation, numbers: Range<u64>) -> bool {
        self.run(operation, Call::Batch, None, numbers.collect()).1
    }

    fn fill_to(&mut self, members: u64) {
        while self.members < members {
            let end = members.min(self.members + PASS);
            self.untimed(Operation::Insert, self.members..end);
            self.members = end;
        }
    }

    /// Times one pass of each of this operation's tasks. A pass of inserts fills a small filter
    /// from empty. In a large one, the passes are spread evenly along one fill.
    pub fn take_turn(&mut self, operation: Operation, round: u32) -> Result<()> {
        let capacity = self.spec.capacity;
        for index in turns(round, self.tasks.len()) {
            let (task, pool) = self.tasks[index];
            let checked = match operation {
                _ if task.operation != operation => continue,
                Operation::Lookup => {
                    self.fill_to(capacity);
                    // Brings a small filter back into cache after the others' turns.
                    self.untimed(operation, 0..capacity.min(PASS / 16));
                    0..0
                }
                _ if capacity <= PASS => {
                    self.filter = empty(self.contender, self.spec, self.sweep)?;
                    0..capacity
                }
                _ => {
                    self.fill_to(capacity / self.rounds * u64::from(round));
                    self.members
                        ..self.members
                            + (capacity / self.rounds / self.tasks.len() as u64).clamp(1, PASS)
                }
            };
            let numbers = if checked.is_empty() {
                self.draws
                    .next(&self.workload, self.members, task.hit_ratio, PASS as usize)
            } else {
                self.members = checked.end;
                checked.clone().collect()
            };
            let (time, lost) = self.run(operation, task.call, Some(pool), numbers);
            ensure!(
                !lost && (checked.is_empty() || !self.untimed(Operation::Lookup, checked)),
                "a false negative"
            );
            self.times[index].push(time);
        }
        Ok(())
    }

    pub fn rows(mut self) -> Result<Vec<Row>> {
        self.fill_to(self.spec.capacity);
        let (described, point) = (
            self.contender
                .build(&before_growth(self.contender, self.spec))?,
            self.spec.capacity.to_string(),
        );
        let bytes = match &self.filter {
            Form::Shared(filter) => filter.bytes(),
            Form::Plain(filter) => filter.size_in_bytes(),
        } as u64;
        let row = |((task, pool), times): (&(Task, &ThreadPool), _)| {
            let threads = if self.sweep == SHARED || task.call == Call::Rayon {
                pool.current_num_threads()
            } else {
                1
            };
            Row {
                threads,
                bytes,
                ..Row::new(
                    self.contender,
                    &self.spec,
                    &*described,
                    &self.workload,
                    task,
                )
            }
            .timed(self.sweep, &point, times)
        };
        Ok(self.tasks.iter().zip(self.times).map(row).collect())
    }
}

/// Gives each thread a share of the keys, and times from the first start to the last end.
fn split(
    threads: usize,
    keys: Keys<'_>,
    answers: &mut [bool],
    work: &(dyn Fn(Keys<'_>, &mut [bool]) + Sync),
) -> f64 {
    let share = keys.len().div_ceil(threads);
    let mut shares = answers.chunks_mut(share).enumerate();
    let absent = AtomicUsize::new(shares.len());
    let run = |(index, answers): (usize, &mut [bool])| {
        // Waking from a `Barrier` takes tens of microseconds, which would be timed.
        absent.fetch_sub(1, Ordering::Relaxed);
        while absent.load(Ordering::Relaxed) > 0 {
            thread::yield_now();
        }
        let start = Instant::now();
        work(
            keys.part(index * share..index * share + answers.len()),
            answers,
        );
        (start, Instant::now())
    };
    let (start, end) = thread::scope(|scope| {
        let own = shares.next().expect("a pass has keys");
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
