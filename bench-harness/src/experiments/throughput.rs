//! Time for each key across k, m, hit ratio, kind of key and kind of call.

mod report;

use std::f64::consts::LN_2;

use anyhow::Result;
use indicatif::ProgressBar;

use crate::adapters;
use crate::contender::{Call, Contender, Family, Origin, Spec};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::format;
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::timing::{self, Entrant, Level, Operation, Race, Task, keys_that_fill, most_members};
use crate::workload::{KeyKind, Workload};

const TIMINGS: &str = "throughput";
const CACHES: &str = "throughput-caches";

/// What runs unless `--variants` says otherwise, besides Boost and the user's own filters.
const USUAL: [&str; 6] = [
    "classic",
    "counting",
    "scalable",
    "blocked",
    "fastbloom",
    "sbbf-rs-safe",
];

/// Ends the name of the second copy of a filter, whose distance from the first is the noise floor.
const TWIN: &str = " again";

const CALLS: [Call; 3] = [Call::Chain, Call::Single, Call::Batch];

/// The `throughput` experiment.
#[derive(Clone, Copy, Debug)]
pub struct Throughput;

impl Experiment for Throughput {
    fn name(&self) -> &'static str {
        "throughput"
    }

    fn about(&self) -> &'static str {
        "Time a key across k, m, hit ratio, kind of key and kind of call"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        lab.check_hashes(&contenders(lab))?;
        timing::plan(&races(lab), lab)
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        recorder.row(CACHES, &lab.machine.caches)?;
        timing::record(
            &races(lab),
            lab.settings.preset.into(),
            lab,
            recorder,
            TIMINGS,
            progress,
        )
    }

    fn report(&self, records: &Records) -> Result<Section> {
        Ok(report::section(
            &timing::pooled(&records.rows(TIMINGS)?),
            &records.rows(CACHES)?,
        ))
    }
}

fn contenders(lab: &Lab) -> Vec<&Contender> {
    let takes_part = |contender: &&Contender| match lab.settings.variants {
        Some(_) => lab.settings.wants(&contender.name),
        None => {
            USUAL.contains(&&*contender.name)
                || contender.origin == Origin::Boost
                || contender.is_guest
        }
    };
    lab.contenders.iter().filter(takes_part).collect()
}

fn races(lab: &Lab) -> Vec<Race> {
    let contenders = contenders(lab);
    let mut races = Vec::new();
    for &seed in &lab.settings.seeds {
        let sweeps = Sweeps {
            lab,
            contenders: &contenders,
            seed,
            workload: lab.workload(seed),
        };
        races.extend(sweeps.across_k());
        races.extend(sweeps.across_m());
        races.extend([sweeps.across_hits(), sweeps.across_keys()]);
    }
    races.retain(|race| {
        race.entrants
            .iter()
            .any(|entrant| entrant.contender.origin != Origin::Floor)
    });
    races
}

struct Sweeps<'a> {
    lab: &'a Lab,
    contenders: &'a [&'a Contender],
    seed: u64,
    workload: Workload,
}

impl Sweeps<'_> {
    fn race(&self, sweep: String, cell: String, entrants: Vec<Entrant>) -> Race {
        Race {
            sweep,
            cell,
            seed: self.seed,
            workloads: vec![self.workload.clone()],
            entrants,
        }
    }

    fn rates(&self) -> Vec<f64> {
        self.lab
            .settings
            .axis(&self.lab.settings.fpr, &[0.01], &[0.01])
    }

    /// One m for every k, so that only the probes change.
    fn across_k(&self) -> Vec<Race> {
        let settings = &self.lab.settings;
        let all: Vec<u32> = (1..=16).collect();
        let hashes = settings.axis(&settings.k, &[1, 2, 4, 6, 8, 12, 16], &all);
        let loads = settings
            .bits_per_key
            .as_ref()
            .map_or(vec![None], |all| all.iter().copied().map(Some).collect());
        // Given m and k, `blocked` sets free bits. The lane layouts that a rate gets join it here.
        let lanes = self
            .lab
            .contenders
            .iter()
            .filter(|each| settings.variants.is_none() && !adapters::sizes_by_rate(each));
        let contenders: Vec<&Contender> = self.contenders.iter().copied().chain(lanes).collect();
        let mut races = Vec::new();
        for load in loads {
            let bits_per_key = |k: u32| load.unwrap_or(f64::from(k) / LN_2);
            let bits = match settings.m.as_deref() {
                Some(&[bits]) => bits,
                // So many four-bit counters fit L2, unless a key file is too short to fill them.
                _ => (2 * Level::L2.bytes(self.lab))
                    .min((most_members(&self.workload) as f64 * bits_per_key(hashes[0])) as u64),
            };
            let fill = load.map_or("half full".to_owned(), |load| {
                format!("{} bits a key", format::short(load))
            });
            for &k in &hashes {
                let keys = ((bits as f64 / bits_per_key(k)) as u64).max(1);
                let entrant = |contender: &&Contender| {
                    let spec = match contender.hashes {
                        Some(_) => contender
                            .takes_hashes(k)
                            .then(|| Spec::shape(bits, k, keys, self.seed))?,
                        // The rate at which a classic filter of the best size has k probes.
                        None if contender.origin != Origin::Boost && k <= 30 => {
                            Spec::rate(keys, 0.5_f64.powi(k as i32), self.seed)
                        }
                        None => return None,
                    };
                    Some(entrant(contender, spec, &CALLS[1..]))
                };
                let sweep = format!("k: m = {}, {fill}", format::count(bits));
                races.push(self.race(
                    sweep,
                    k.to_string(),
                    contenders.iter().filter_map(entrant).collect(),
                ));
            }
        }
        races
    }

    fn across_m(&self) -> Vec<Race> {
        let settings = &self.lab.settings;
        let memory = Level::Memory.bytes(self.lab) * 8;
        let quick = [1 << 16, 1 << 19, 1 << 21, 1 << 24, 1 << 26, memory];
        let paper: Vec<u64> = (15..64)
            .map(|power| 1 << power)
            .take_while(|&bits| bits <= 2 * memory)
            .collect();
        let twin = self
            .contenders
            .iter()
            .min_by_key(|contender| contender.family);
        let twin = twin.map(|&contender| {
            contender
                .clone()
                .renamed(&format!("{}{TWIN}", contender.name))
        });
        let floor = adapters::floor(Family::Blocked, self.lab.machine.caches);
        let mut races = Vec::new();
        for fpr in self.rates() {
            for bits in settings.axis(&settings.m, &quick, &paper) {
                let entrant = |contender: &Contender| {
                    let counts = settings.m.is_some() && contender.family == Family::Counting;
                    let keys =
                        keys_that_fill(contender, if counts { bits / 2 } else { bits / 8 }, fpr);
                    // A size that was asked for is refused if keys run short; a default is left out.
                    let is_possible = settings.m.is_some() || keys <= most_members(&self.workload);
                    is_possible
                        .then(|| entrant(contender, Spec::rate(keys, fpr, self.seed), &CALLS))
                };
                let entrants = self
                    .contenders
                    .iter()
                    .copied()
                    .chain(&twin)
                    .chain(&floor)
                    .filter_map(entrant);
                let sweep = format!("m: target {}", format::rate(fpr));
                races.push(self.race(sweep, bits.to_string(), entrants.collect()));
            }
        }
        races
    }

    fn in_cache(&self, sweep: &str, tasks: impl Fn(&Contender) -> Vec<Task>) -> Race {
        let (bytes, fpr) = (Level::L2.bytes(self.lab), self.rates()[0]);
        let entrant = |&contender: &&Contender| {
            let keys = keys_that_fill(contender, bytes, fpr).min(most_members(&self.workload));
            Entrant {
                contender: contender.clone(),
                spec: Spec::rate(keys, fpr, self.seed),
                tasks: tasks(contender),
            }
        };
        let sweep = format!("{sweep}: target {}", format::rate(fpr));
        self.race(
            sweep,
            Level::L2.name().to_owned(),
            self.contenders.iter().map(entrant).collect(),
        )
    }

    fn across_hits(&self) -> Race {
        let tenths: Vec<f64> = (0..=10).map(|tenths| f64::from(tenths) / 10.0).collect();
        let ratios = self.lab.settings.axis(
            &self.lab.settings.hit_ratio,
            &[0.0, 0.25, 0.5, 0.75, 1.0],
            &tenths,
        );
        self.in_cache("hits", |contender| {
            let tasks = Task::grid(contender, &[Operation::Lookup], &CALLS[1..], &[0]);
            let at = |task: Task| {
                ratios
                    .iter()
                    .map(move |&hit_ratio| Task { hit_ratio, ..task })
            };
            tasks.into_iter().flat_map(at).collect()
        })
    }

    fn across_keys(&self) -> Race {
        let mut workloads = vec![self.workload.clone()];
        if self.lab.user_keys.is_none() {
            workloads
                .extend([KeyKind::Names, KeyKind::Urls].map(|kind| Workload::new(kind, self.seed)));
        }
        let all: Vec<usize> = (0..workloads.len()).collect();
        let race = self.in_cache("keys", |contender| {
            Task::grid(contender, &Operation::ALL, &CALLS, &all)
        });
        Race { workloads, ..race }
    }
}

fn entrant(contender: &Contender, spec: Spec, calls: &[Call]) -> Entrant {
    Entrant {
        contender: contender.clone(),
        spec,
        tasks: Task::grid(contender, &Operation::ALL, calls, &[0]),
    }
}
