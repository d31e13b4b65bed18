//! Filters that threads share, and parallel bulk calls.

mod filters;
mod report;
mod subject;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use crate::contender::Spec;
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::format;
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::timing::{Effort, Level, Operation, interleave};
use filters::{KINDS, Kind, Way};
use subject::Subject;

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
        let planned = |spec: Spec| {
            let cell = PlannedCell {
                name: format!("threads with {spec}"),
                bytes: (spec.bits_and_hashes().0 / 7).saturating_mul(kinds(lab).len() as u64),
            };
            lab.check_fits(&cell)?;
            for kind in kinds(lab)
                .into_iter()
                .filter(|kind| kind.name != report::PEER)
            {
                (kind.build)(spec.capacity, spec.fpr()?, spec.seed)
                    .with_context(|| format!("cannot build {} with {spec}", kind.name))?;
            }
            Ok(cell)
        };
        specs(lab).into_iter().map(planned).collect()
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
            let millions = Level::Memory.bytes(lab) as f64 * 8.0 / bits_per_key / 1e6;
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
    // Two threads meet twice the noise, and a small filter has room for any number of rounds.
    let rounds = Effort::from(lab.settings.preset).rounds
        * if n <= PASS {
            lab.settings.preset.pick(1, 3)
        } else {
            1
        };
    let (mut subjects, mut tasks) = (Vec::new(), Vec::new());
    for (index, kind) in kinds(lab).into_iter().enumerate() {
        subjects.push(Subject::new(kind, spec, &pools[pools.len() - 1])?);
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
