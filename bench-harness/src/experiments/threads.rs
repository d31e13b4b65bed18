//! Filters that threads share, and parallel bulk calls.

mod filters;
mod report;

use std::ops::Range;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use crate::contender::Spec;
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::format;
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::timing::{Effort, Level, Operation, interleave};
use crate::workload::{below, split_mix};
use filters::{Job, KINDS, Kind, Threaded, Way};

const NAME: &str = "threads";

/// The keys of one pass. A filter for no more than this is filled from empty in every pass.
const PASS: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Row {
    seed: u64,
    contender: String,
    n: u64,
    target_fpr: f64,
    operation: Operation,
    call: Way,
    threads: usize,
    ns: f64,
    ns_low: f64,
    ns_high: f64,
}

/// The `threads` experiment.
#[derive(Clone, Copy, Debug)]
pub struct Threads;

impl Experiment for Threads {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "Filters that threads share, and parallel bulk calls, by --threads"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        let planned = |spec: Spec| PlannedCell {
            name: format!("threads with {spec}"),
            bytes: (spec.bits_and_hashes().0 / 7).saturating_mul(kinds(lab).len() as u64),
        };
        Ok(specs(lab).into_iter().map(planned).collect())
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        let doublings = (0..)
            .map(|power| 1 << power)
            .take_while(|&threads| threads < lab.machine.threads);
        let usual: Vec<usize> = doublings.chain([lab.machine.threads]).collect();
        let counts = lab.settings.axis(&lab.settings.threads, &usual, &usual);
        let pools = counts
            .into_iter()
            .map(|threads| ThreadPoolBuilder::new().num_threads(threads).build());
        let pools = pools.collect::<Result<Vec<_>, _>>()?;
        for spec in specs(lab) {
            progress.set_message(format!("{} keys", format::count(spec.capacity)));
            measure(lab, spec, &pools, recorder)?;
            progress.inc(1);
        }
        Ok(())
    }

    fn report(&self, records: &Records) -> Result<Section> {
        Ok(report::section(&records.rows(NAME)?))
    }
}

/// Those that `--variants` names. fastbloom, the one peer, always comes along.
fn kinds(lab: &Lab) -> Vec<&'static Kind> {
    KINDS
        .iter()
        .filter(|kind| kind.name == report::PEER || lab.settings.wants(kind.name))
        .collect()
}

fn specs(lab: &Lab) -> Vec<Spec> {
    let settings = &lab.settings;
    if lab.user_keys.is_some() || !KINDS.iter().any(|kind| settings.wants(kind.name)) {
        return Vec::new();
    }
    let mut specs = Vec::new();
    for &seed in &settings.seeds {
        for fpr in settings.axis(&settings.fpr, &[0.01], &[0.01]) {
            let bits_per_key = Spec::rate(PASS, fpr, 0).bits_and_hashes().0 as f64 / PASS as f64;
            let millions =
                Level::Memory.bytes(&lab.machine.caches) as f64 * 8.0 / bits_per_key / 1e6;
            let sizes = settings.axis(
                &settings.n,
                &[1_000_000],
                &[1_000_000, millions.ceil() as u64 * 1_000_000],
            );
            specs.extend(sizes.into_iter().map(|keys| Spec::rate(keys, fpr, seed)));
        }
    }
    specs
}

fn measure(lab: &Lab, spec: Spec, pools: &[ThreadPool], recorder: &mut Recorder) -> Result<()> {
    let (n, target_fpr, seed) = (spec.capacity, spec.fpr()?, spec.seed);
    let rounds = Effort::from(lab.settings.preset).rounds;
    let (mut subjects, mut tasks) = (Vec::new(), Vec::new());
    for (index, kind) in kinds(lab).into_iter().enumerate() {
        let mut filter = (kind.build)(n, target_fpr, seed)?;
        filter.clear();
        subjects.push(Subject {
            kind,
            filter,
            spec,
            members: 0,
            draws: 0,
            widest: &pools[pools.len() - 1],
        });
        for &way in kind.ways {
            let pools = if way == Way::Plain {
                &pools[..1]
            } else {
                pools
            };
            tasks.extend(pools.iter().map(|pool| (index, way, pool)));
        }
    }
    for operation in [Operation::Insert, Operation::Lookup] {
        let mut passes = 0;
        let spreads = interleave(rounds, tasks.len(), |task| {
            let (index, way, pool) = tasks[task];
            let round = passes / tasks.len() as u64;
            passes += 1;
            match operation {
                Operation::Lookup => subjects[index].look_up(way, pool),
                _ => subjects[index].insert(
                    way,
                    pool,
                    n / u64::from(rounds) * round,
                    n / u64::from(rounds) / tasks.len() as u64,
                ),
            }
        })?;
        for (&(index, call, pool), spread) in tasks.iter().zip(spreads) {
            let (contender, ns, ns_low, ns_high) = (
                subjects[index].kind.name.to_owned(),
                spread.median,
                spread.low,
                spread.high,
            );
            let threads = if call == Way::Plain {
                1
            } else {
                pool.current_num_threads()
            };
            recorder.row(
                NAME,
                &Row {
                    seed,
                    contender,
                    n,
                    target_fpr,
                    operation,
                    call,
                    threads,
                    ns,
                    ns_low,
                    ns_high,
                },
            )?;
        }
    }
    Ok(())
}

/// A filter, which holds the keys numbered below `members`.
struct Subject<'a> {
    kind: &'static Kind,
    filter: Box<dyn Threaded>,
    spec: Spec,
    members: u64,
    draws: u64,
    widest: &'a ThreadPool,
}

impl Subject<'_> {
    /// Returns nanoseconds a key, and the answers.
    fn run(
        &mut self,
        operation: Operation,
        way: Way,
        pool: &ThreadPool,
        numbers: impl Iterator<Item = u64>,
    ) -> (f64, Vec<bool>) {
        let keys: Vec<u64> = numbers
            .map(|number| split_mix(self.spec.seed, number))
            .collect();
        // Written, not zeroed, so that its pages exist before the clock starts.
        let mut answers = vec![true; keys.len()];
        let time = self.filter.run(Job {
            operation,
            way,
            pool,
            keys: &keys,
            answers: &mut answers,
        });
        (time / keys.len() as f64, answers)
    }

    fn untimed(&mut self, operation: Operation, numbers: Range<u64>) -> Vec<bool> {
        self.run(operation, self.kind.ways[0], self.widest, numbers)
            .1
    }

    fn fill_to(&mut self, members: u64) {
        while self.members < members {
            let end = members.min(self.members + PASS);
            self.untimed(Operation::Insert, self.members..end);
            self.members = end;
        }
    }

    /// Times a whole fill of a small filter, or up to `quota` more keys in a large one at `load`.
    fn insert(&mut self, way: Way, pool: &ThreadPool, load: u64, quota: u64) -> Result<f64> {
        let numbers = if self.spec.capacity <= PASS {
            self.filter.clear();
            0..self.spec.capacity
        } else {
            self.fill_to(load);
            self.members..self.members + quota.clamp(1, PASS)
        };
        self.members = numbers.end;
        let (time, _) = self.run(Operation::Insert, way, pool, numbers.clone());
        ensure!(
            !self.untimed(Operation::Lookup, numbers).contains(&false),
            "{} lost a key",
            self.kind.name
        );
        Ok(time)
    }

    fn look_up(&mut self, way: Way, pool: &ThreadPool) -> Result<f64> {
        self.fill_to(self.spec.capacity);
        self.draws += 1;
        let (members, seed) = (self.members, split_mix(!self.spec.seed, self.draws));
        let number = |index| match split_mix(seed, index) {
            random if random.is_multiple_of(2) => below(random, members),
            random => members + (random >> 2),
        };
        let (time, answers) = self.run(Operation::Lookup, way, pool, (0..PASS).map(number));
        let (mut lost, mut rejected) = (false, false);
        for (index, found) in (0..).zip(answers) {
            lost |= !found & split_mix(seed, index).is_multiple_of(2);
            rejected |= !found;
        }
        ensure!(!lost, "{} gave a false negative", self.kind.name);
        ensure!(
            rejected || self.spec.fpr()? > 0.5,
            "{} found every key, members or not",
            self.kind.name
        );
        Ok(time)
    }
}
