//! maybeset's speed and space targets, measured beside the peers that define them.

mod goals;
mod report;
mod space;
mod whole_filter;

use anyhow::Result;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use crate::adapters;
use crate::contender::{Call, Contender, Family, Origin, Spec};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::format;
use crate::records::{Recorder, Records, group_by};
use crate::section::Section;
use crate::settings::Preset;
use crate::timing::{
    self, Effort, Entrant, Level, Operation, Race, Slice, Task, keys_that_fill, most_members,
};
use crate::workload::{KeyKind, Workload};

const TIMINGS: &str = "targets";
const BUILD: &str = "targets-build";

const MAIN_CALLS: [Call; 2] = [Call::Single, Call::Batch];
const OTHER_CALLS: [Call; 6] = [
    Call::Iterator,
    Call::Dyn,
    Call::Avx2,
    Call::BatchesOf(1),
    Call::BatchesOf(8),
    Call::BatchesOf(64),
];

/// Peers that trail another of their kind, and take long to fill. Only the paper preset, or naming
/// them, gives them a filter in main memory.
const TRAILING: [&str; 5] = [
    "bloomcraft-blocked",
    "bloomcraft",
    "bloomfilter",
    "fastbloom-rs",
    "bloomcraft-counting",
];

/// This one would take a minute to fill, and gets a filter in main memory only if it is named.
const SLOWEST: &str = "growable-bloom-filter";

/// What the report needs to know of the run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Build {
    /// Whether Rust was compiled for a CPU with wide vectors, as Boost always is.
    native: bool,
    /// Whether a slice was asked for, so that the terminal should show every timing.
    sliced: bool,
}

/// The `targets` experiment.
#[derive(Clone, Copy, Debug)]
pub struct Targets;

impl Experiment for Targets {
    fn name(&self) -> &'static str {
        "targets"
    }

    fn about(&self) -> &'static str {
        "maybeset's speed over its peers, and its space, against the project's targets"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        let mut cells = timing::plan(&races(lab), lab)?;
        if !cells.is_empty() && times_whole_filters(lab) {
            cells.push(whole_filter::plan(lab));
        }
        Ok(cells)
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        let sliced = lab.settings.slice != Slice::default();
        recorder.row(
            BUILD,
            &Build {
                native: cfg!(target_feature = "avx2"),
                sliced,
            },
        )?;
        // Someone who picks a slice is comparing runs, and needs steadier figures than a first look.
        let patience = Effort::from(if sliced {
            Preset::Paper
        } else {
            lab.settings.preset
        })
        .patience;
        let effort = Effort {
            patience,
            ..lab.settings.preset.into()
        };
        timing::record(&races(lab), effort, lab, recorder, TIMINGS, progress)?;
        if times_whole_filters(lab) {
            whole_filter::measure(lab, recorder)?;
            progress.inc(1);
        }
        space::measure(lab, recorder)
    }

    fn report(&self, records: &Records) -> Result<Section> {
        let build: Build = records.rows(BUILD)?.pop().unwrap_or_default();
        let mut section = report::section(&timing::pooled(&records.rows(TIMINGS)?), build);
        whole_filter::report(records, build.sliced, &mut section)?;
        space::report(records, &mut section)?;
        Ok(section)
    }
}

fn times_whole_filters(lab: &Lab) -> bool {
    let slice = &lab.settings.slice;
    slice.whole_filter
        || slice.matrix
        || (lab.settings.preset == Preset::Paper && *slice == Slice::default())
}

/// Those of our filters that `--variants` wants, as a user gets them by asking for a rate.
fn ours(lab: &Lab) -> impl Iterator<Item = &Contender> {
    lab.contenders.iter().filter(|contender| {
        contender.origin == Origin::Ours
            && lab.settings.wants(&contender.name)
            && adapters::sizes_by_rate(contender)
    })
}

fn races(lab: &Lab) -> Vec<Race> {
    let (settings, slice) = (&lab.settings, &lab.settings.slice);
    let (levels, rates): (&[_], &[_]) = match slice.matrix {
        true => (&Level::ALL, &[0.1, 0.01, 0.001, 1e-6]),
        false => (&[Level::L2, Level::Memory], &[0.01]),
    };
    let families = group_by(ours(lab), |contender| contender.family);
    let mut races = Vec::new();
    for &seed in &settings.seeds {
        for &level in slice.levels.as_deref().unwrap_or(levels) {
            for &fpr in settings.fpr.as_deref().unwrap_or(rates) {
                races.extend(
                    families
                        .iter()
                        .filter_map(|(_, ours)| race(lab, ours, level, fpr, seed)),
                );
            }
        }
    }
    races
}

/// Our filters of one family, that family's peers and its floor, all holding the same keys.
fn race(lab: &Lab, ours: &[&Contender], level: Level, fpr: f64, seed: u64) -> Option<Race> {
    let slice = &lab.settings.slice;
    let (workloads, timed) = workloads(lab, seed);
    let mut keys = keys_that_fill(ours[0], level.bytes(lab), fpr);
    // A short key file makes a cached filter smaller. It cannot stand in for a large one, which is
    // refused if it was asked for, and otherwise left out.
    if matches!(level, Level::L1 | Level::L2) {
        keys = keys.min(most_members(&workloads[0]));
    } else if slice.levels.is_none() && keys > most_members(&workloads[0]) {
        return None;
    }
    // Filling the peers of these two to the size of main memory would take half of a quick run.
    let is_slow = matches!(ours[0].family, Family::Counting | Family::Scalable);
    let is_default_quick =
        lab.settings.preset == Preset::Quick && slice.levels.is_none() && !slice.matrix;
    if is_default_quick && level == Level::Memory && is_slow {
        return None;
    }
    let operations = slice.operations.as_deref().unwrap_or(&Operation::ALL);
    let entrant = |contender: &Contender, calls: &[Call]| Entrant {
        contender: contender.clone(),
        spec: Spec::rate(keys, fpr, seed),
        tasks: Task::grid(contender, operations, calls, &timed),
    };
    let calls = our_calls(lab);
    let (avx2, calls): (Vec<Call>, Vec<Call>) =
        calls.into_iter().partition(|&call| call == Call::Avx2);
    let held = ours
        .iter()
        .filter_map(|contender| adapters::held_to_avx2(contender));
    let mut entrants: Vec<_> = ours
        .iter()
        .map(|contender| entrant(contender, &calls))
        .collect();
    entrants.extend(held.map(|contender| entrant(&contender, &avx2)));
    entrants.retain(|entrant| !entrant.tasks.is_empty());
    let family = entrants.first()?.contender.family;
    let floor = adapters::floor(family, lab.machine.caches);
    let rivals = peers(lab, level)
        .filter(|peer| peer.family == family)
        .chain(&floor);
    entrants.extend(rivals.map(|rival| entrant(rival, &MAIN_CALLS)));
    let sweep = format!("{}, target {}", ours[0].name, format::rate(fpr));
    Some(Race {
        sweep,
        cell: level.name().to_owned(),
        seed,
        workloads,
        entrants,
    })
}

/// The workloads, and which of them are timed. Integers come first, being the quickest to fill with.
fn workloads(lab: &Lab, seed: u64) -> (Vec<Workload>, Vec<usize>) {
    let mut workloads = vec![lab.workload(seed)];
    if lab.user_keys.is_some() {
        return (workloads, vec![0]);
    }
    let kinds = lab.settings.slice.key_kinds.as_deref().unwrap_or(&[
        KeyKind::Random,
        KeyKind::Names,
        KeyKind::Urls,
    ]);
    for &kind in kinds {
        if workloads
            .iter()
            .all(|workload| workload.kind() != Some(kind))
        {
            workloads.push(Workload::new(kind, seed));
        }
    }
    let timed = (usize::from(!kinds.contains(&KeyKind::Random))..workloads.len()).collect();
    (workloads, timed)
}

fn our_calls(lab: &Lab) -> Vec<Call> {
    let slice = &lab.settings.slice;
    let mut calls = match &slice.calls {
        Some(calls) => calls.clone(),
        None if slice.matrix || lab.settings.preset == Preset::Paper => {
            [&MAIN_CALLS[..], &OTHER_CALLS].concat()
        }
        None => MAIN_CALLS.to_vec(),
    };
    // A short batch is judged against the loop that it replaces.
    if calls.iter().any(|call| matches!(call, Call::BatchesOf(_))) {
        calls.push(Call::Single);
    }
    calls.sort_unstable();
    calls.dedup();
    calls
}

/// The peers that `--variants` names, or all of them if it names none.
fn peers(lab: &Lab, level: Level) -> impl Iterator<Item = &Contender> {
    let settings = &lab.settings;
    let all = || {
        lab.contenders
            .iter()
            .filter(|contender| contender.origin != Origin::Ours)
    };
    let some_are_named =
        settings.variants.is_some() && all().any(|peer| settings.wants(&peer.name));
    let leaders_only = settings.preset == Preset::Quick;
    all().filter(move |peer| match some_are_named {
        true => settings.wants(&peer.name),
        false if level != Level::Memory => true,
        false => peer.name != SLOWEST && !(leaders_only && TRAILING.contains(&&*peer.name)),
    })
}
