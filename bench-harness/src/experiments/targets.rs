//! maybeset's speed and space targets, measured beside the rivals that define them.

mod goals;
mod report;
mod space;
mod whole_filter;

use anyhow::Result;
use clap::Args;
use serde::{Deserialize, Serialize};

use self::goals::{Case, Goal, split_k};
use super::{Builtin, Plan, TIMINGS};
use crate::contender::{Call, Contender, Origin, Spec};
use crate::experiment::Lab;
use crate::settings::Preset;
use crate::timing::{
    Effort, Entrant, Level, Race, Task, Usual, before_growth, keys_that_fill, most_members,
};
use crate::workload::{KeyKind, Workload};
use crate::{adapters, format};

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

/// Rivals that trail another of their kind, and take long to fill. They get a filter in main memory
/// only if they are named.
const TRAILING: [&str; 7] = [
    "bloomcraft-blocked",
    "bloomcraft",
    "bloomfilter",
    "fastbloom-rs",
    "bloomcraft-counting",
    "growable-bloom-filter",
    "qfilter",
];

pub const TARGETS: Builtin = Builtin {
    name: "targets",
    about: "The project's own speed and space targets, each met or short; it runs only when named",
    follows: &[TIMINGS, "fpr"],
    options: Options::augment_args,
    plan,
    report: report::section,
};

#[derive(Args)]
struct Options {
    /// targets: where the filter lies [default: l2,memory]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "LIST")]
    levels: Option<Vec<Level>>,
    /// targets: also time making a filter, union, current_fpr and estimated_len
    #[arg(long)]
    whole_filter: bool,
    /// targets: default to every level, call and target rate, which takes many minutes
    #[arg(long)]
    matrix: bool,
}

/// What the report needs to know of the run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Build {
    /// Whether Rust was compiled for a CPU with wide vectors, as Boost always is.
    native: bool,
    /// Whether a slice was asked for, so that the terminal should show every timing.
    sliced: bool,
}

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let options: Options = lab.options()?;
    let sliced = options.levels.is_some()
        || options.whole_filter
        || options.matrix
        || settings.calls.is_some()
        || settings.operations.is_some()
        || settings.key_kinds.is_some();
    if sliced {
        // Someone who picks a slice is comparing runs, and needs steadier figures than a first look.
        plan.effort.patience = Effort::from(Preset::Paper).patience;
    }
    let usual: &[_] = if options.matrix {
        &[Level::L1, Level::L2, Level::L3, Level::Memory]
    } else {
        &[Level::L2, Level::Memory]
    };
    let cases = goals::cases();
    let is_in_a_case = |each: &Contender| {
        cases
            .iter()
            .flat_map(Case::names)
            .any(|name| split_k(name).0 == each.name)
    };
    lab.choose(
        |_| false,
        |each| (!is_in_a_case(each)).then_some("no target names it"),
    );
    for &seed in &settings.seeds {
        for case in &cases {
            let rates = match &settings.fpr {
                Some(given) => given
                    .iter()
                    .copied()
                    .filter(|&fpr| fpr < case.below)
                    .collect(),
                None if options.matrix && case.rates == [0.01] => vec![0.1, 0.01, 0.001, 1e-6],
                None => case.rates.clone(),
            };
            for &level in options
                .levels
                .as_deref()
                .unwrap_or(usual)
                .iter()
                .filter(|&&level| case.runs_at(level))
            {
                for &fpr in &rates {
                    race(lab, &options, case, level, Spec::rate(0, fpr, seed))
                        .into_iter()
                        .try_for_each(|race| plan.race(race))?;
                }
            }
        }
    }
    if plan.has_races() {
        plan.job(
            "the space limits".to_owned(),
            1 << 28,
            move |recorder, _| {
                recorder.row(
                    BUILD,
                    &Build {
                        native: cfg!(target_feature = "avx2"),
                        sliced,
                    },
                )?;
                space::measure(lab, recorder)
            },
        );
        if options.whole_filter || options.matrix || (settings.preset == Preset::Paper && !sliced) {
            plan.job(
                "calls on a whole filter".to_owned(),
                4 * Level::Memory.bytes(lab),
                |recorder, _| whole_filter::measure(lab, recorder),
            );
        }
    }
    Ok(())
}

/// Those of our filters that `--variants` wants, as a user gets them by asking for a rate.
fn ours(lab: &Lab) -> impl Iterator<Item = &Contender> {
    lab.contenders.iter().filter(|each| {
        each.origin == Origin::Ours
            && !each.is_guest
            && !each.is_fixed_layout()
            && lab.settings.wants(&each.name)
    })
}

/// The filters of one case that are wanted, their rivals and their floor, all holding the same keys.
fn race(lab: &Lab, options: &Options, case: &Case, level: Level, spec: Spec) -> Option<Race> {
    let (settings, fpr) = (&lab.settings, spec.fpr().ok()?);
    let contender = |name| lab.contender(split_k(name).0).ok();
    let peers_are_named = settings.variants.is_some()
        && lab
            .contenders
            .iter()
            .any(|each| each.origin != Origin::Ours && settings.wants(&each.name));
    let is_wanted = |goal: &&Goal| {
        let has_rival = !peers_are_named || goal.against.iter().any(|rival| settings.wants(rival));
        has_rival && settings.wants(split_k(goal.ours).0)
    };
    let goals: Vec<_> = case.goals.iter().filter(is_wanted).collect();
    let first = contender(goals.first()?.ours)?;
    // Integers come first, being the quickest to fill with, even if they are not timed.
    let mut workloads = lab.workloads(spec.seed, case.key_kinds());
    let is_filler = lab.user_keys.is_none() && workloads[0].kind() != Some(KeyKind::Random);
    if is_filler {
        workloads.insert(0, Workload::new(KeyKind::Random, spec.seed));
    }
    let timed = Vec::from_iter(usize::from(is_filler)..workloads.len());
    let mut keys = keys_that_fill(first, level.bytes(lab), fpr);
    // A short key file makes a cached filter smaller. It cannot stand in for a large one, which is
    // refused if it was asked for, and otherwise left out.
    if matches!(level, Level::L1 | Level::L2) {
        keys = keys.min(most_members(&workloads[0]));
    } else if options.levels.is_none() && keys > most_members(&workloads[0]) {
        lab.leave_out(format!(
            "the level {}, which the key file cannot fill",
            level.name()
        ));
        return None;
    }
    let spec = Spec {
        capacity: keys,
        ..spec
    };
    lab.attempt(first, case.name, || {
        first.build(&before_growth(first, spec))
    })?;
    let sweep = format!("{}, target {}", case.name, format::rate(fpr));
    let mut race = Race {
        workloads,
        ..Race::new(sweep, level.name(), spec.seed, &lab.workload(spec.seed))
    };

    let all_calls = [&MAIN_CALLS[..], &OTHER_CALLS].concat();
    let is_thorough = options.matrix
        || (settings.preset == Preset::Paper && case.has_text() && level != Level::Memory);
    let usual = Usual {
        calls: if is_thorough { &all_calls } else { &MAIN_CALLS },
        ..Usual::ALL
    };
    let mut names: Vec<&str> = goals
        .iter()
        .flat_map(|goal| goal.against.iter().copied().chain([goal.ours]))
        .collect();
    names.sort_unstable();
    names.dedup();
    let floor =
        adapters::floor(first.family, lab.machine.caches).filter(|_| split_k(names[0]).1.is_none());
    let named = names
        .into_iter()
        .filter_map(|name| Some(contender(name)?.clone().renamed(name)));
    for each in named.chain(floor) {
        let is_judged = goals.iter().any(|goal| goal.ours == each.name);
        let takes_part = match each.origin {
            Origin::Ours | Origin::Floor => true,
            _ if peers_are_named => settings.wants(&each.name),
            _ => level != Level::Memory || !TRAILING.contains(&&*each.name),
        };
        // Filters that are given k all have the same m, and are half full.
        let bits = spec.bits_and_hashes().0;
        let shaped = |k: u32| {
            Spec::shape(
                bits,
                k,
                (bits as f64 * std::f64::consts::LN_2 / f64::from(k)) as u64,
                spec.seed,
            )
        };
        let spec = split_k(&each.name).1.map_or(spec, shaped);
        let mut tasks = Task::asked(
            lab,
            &each,
            usual,
            &timed[..usize::from(is_judged) * timed.len()],
        );
        // A rival makes both of its calls, and a short batch is judged against the loop that it replaces.
        if !is_judged
            || tasks
                .iter()
                .any(|task| matches!(task.call, Call::BatchesOf(_)))
        {
            let calls = if is_judged {
                &[Call::Single][..]
            } else {
                &[Call::Chain, Call::Single, Call::Batch][..]
            };
            let has_chains = settings
                .calls
                .as_ref()
                .is_some_and(|calls| calls.contains(&Call::Chain));
            let more = Task::with_calls(lab, &each, usual, calls, &timed);
            let more: Vec<_> = more
                .into_iter()
                .filter(|task| !tasks.contains(task) && (has_chains || task.call != Call::Chain))
                .collect();
            tasks.splice(0..0, more);
        }
        if takes_part {
            race.admit(Entrant {
                contender: each,
                spec,
                tasks,
            });
        }
    }
    Some(race)
}
