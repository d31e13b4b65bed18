//! Filling one kind of filter, again and again, with timed stops on the way.

use anyhow::{Result, ensure};

use super::Limit;
use crate::contender::{Call, Contender, Instance, Operation, Origin, SLICE, Spec};
use crate::experiment::Lab;
use crate::timing::{Row, Task, Usual, nanoseconds, turns};
use crate::workload::{Draws, Workload};

/// One task at one occupancy.
struct Stop {
    occupancy: f64,
    keys: u64,
    task: Task,
    row: Option<Row>,
    times: Vec<f64>,
}

pub(super) struct Climber<'a> {
    contender: &'a Contender,
    spec: Spec,
    workload: Workload,
    tasks: Vec<Task>,
    draws: Draws,
    /// The keys of one timed change: half a percent of the slots.
    step: u64,
    stops: Vec<Stop>,
}

impl<'a> Climber<'a> {
    pub fn new(lab: &Lab, contender: &'a Contender, spec: Spec, workload: Workload) -> Self {
        let mut tasks = Task::asked(lab, contender, Usual::ALL, &[0]);
        if tasks.extract_if(.., |task| task.call == Call::Avx2).count() > 0 {
            lab.leave_out("the avx2 call, which needs a second filter".to_owned());
        }
        Self {
            contender,
            spec,
            workload,
            tasks,
            draws: Draws::new(spec.seed),
            step: 1,
            stops: Vec::new(),
        }
    }

    /// An empty filter with its pages touched, and keys for it, both under a new seed.
    fn start(&mut self) -> Result<(Box<dyn Instance>, Workload)> {
        let mut filter = self.contender.build(&Spec {
            seed: self.draws.seed(),
            ..self.spec
        })?;
        filter.clear();
        Ok((filter, self.workload.reseeded(self.draws.seed())))
    }

    /// Fills a filter until it refuses a key, or has taken half as many again as it has slots.
    pub fn limit(&mut self) -> Result<Limit> {
        let (mut filter, workload) = self.start()?;
        let slots = filter.slots().unwrap_or(self.spec.capacity);
        let (mut n, mut refused) = (0, false);
        workload.slices(
            0..(slots + slots.div_ceil(2)).min(workload.available() - 1),
            |keys| {
                if !refused {
                    let taken = filter.insert_keys(Call::Chain, keys);
                    (n, refused) = (n + taken as u64, taken < keys.len());
                }
            },
        );
        let false_negatives = n - workload.found(&*filter, 0..n);
        ensure!(
            false_negatives == 0 || self.contender.origin != Origin::Ours,
            "it lost {false_negatives} keys"
        );
        Ok(Limit {
            contender: self.contender.name.clone(),
            seed: self.spec.seed,
            capacity: self.spec.capacity,
            target_fpr: self.spec.fpr()?,
            bytes: filter.size_in_bytes() as u64,
            slots,
            n,
            refused,
            false_negatives,
        })
    }

    /// Sets the stops: the occupancies that every one of these filters reached.
    pub fn up_to(mut self, limits: &[Limit], occupancies: &[f64]) -> Self {
        self.step = limits[0].slots.div_ceil(200);
        for &occupancy in occupancies {
            let keys = (occupancy * limits[0].slots as f64).ceil() as u64;
            if limits.iter().all(|limit| keys <= limit.n) {
                self.stops.extend(self.tasks.iter().map(|&task| Stop {
                    occupancy,
                    keys,
                    task,
                    row: None,
                    times: Vec::new(),
                }));
            }
        }
        self
    }

    /// Fills a new filter through every stop, or until it refuses a key.
    pub fn climb(&mut self, round: u32) -> Result<()> {
        let (mut filter, workload) = self.start()?;
        let (filter, mut held) = (&mut *filter, 0);
        for stops in self.stops.chunk_by_mut(|a, b| a.occupancy == b.occupancy) {
            let mut order: Vec<usize> = turns(round, stops.len()).collect();
            order.sort_by_key(|&index| stops[index].task.operation != Operation::Insert);
            let inserts = stops
                .iter()
                .filter(|stop| stop.task.operation == Operation::Insert)
                .count() as u64;
            let before = stops[0].keys.saturating_sub(inserts * self.step).max(held);
            if workload.fill(filter, Call::Single, held..before).is_err() {
                return Ok(());
            }
            held = before;
            for index in order {
                let (stop, mut has_room) = (&mut stops[index], true);
                let Task {
                    operation,
                    call,
                    hit_ratio,
                    ..
                } = stop.task;
                let numbers: Vec<u64> = match operation {
                    Operation::Insert => (held..held + self.step).collect(),
                    Operation::Lookup => self.draws.next(&workload, held, hit_ratio, 4 * SLICE),
                    Operation::Remove => (0..held)
                        .step_by(held.div_ceil(self.step) as usize)
                        .collect(),
                };
                let mut answers = vec![true; numbers.len()];
                let time = workload.with_keys(numbers.clone(), |keys| {
                    let time = nanoseconds(|| match operation {
                        Operation::Insert => {
                            has_room = filter.insert_keys(call, keys) == keys.len()
                        }
                        Operation::Lookup => filter.lookup(call, keys, &mut answers),
                        Operation::Remove => filter.remove_keys(call, keys),
                    });
                    if operation == Operation::Remove {
                        has_room = filter.insert_all(Call::Single, keys).is_ok();
                    }
                    time
                });
                if !has_room {
                    return Ok(());
                }
                held += if operation == Operation::Insert {
                    self.step
                } else {
                    0
                };
                ensure!(
                    numbers
                        .iter()
                        .zip(answers)
                        .all(|(&number, found)| found || number >= held),
                    "a false negative"
                );
                stop.times.push(time / numbers.len() as f64);
                let spec = Spec {
                    capacity: stop.keys,
                    ..self.spec
                };
                stop.row.get_or_insert_with(|| {
                    Row::new(self.contender, &spec, filter, &workload, &stop.task)
                });
            }
        }
        ensure!(workload.found(filter, 0..held) == held, "it lost keys");
        Ok(())
    }

    pub fn rows(self, sweep: &str) -> Vec<Row> {
        let row = |stop: Stop| {
            Some(
                stop.row?
                    .timed(sweep, &stop.occupancy.to_string(), stop.times),
            )
        };
        self.stops.into_iter().filter_map(row).collect()
    }
}
