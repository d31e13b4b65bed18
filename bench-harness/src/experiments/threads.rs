//! Filters that threads share, and parallel bulk calls.

mod report;
mod subject;

use anyhow::Result;
use clap::Args;
use rayon::ThreadPoolBuilder;

use self::subject::Subject;
use super::{Builtin, Plan, TIMINGS};
use crate::contender::{Call, Contender, Operation, Spec};
use crate::experiment::{Lab, PlannedCell};
use crate::records::Recorder;
use crate::settings::{List, Step, merged, within};
use crate::timing::{self, Effort, Level, Task, Usual, before_growth, turns};

/// The keys of one pass. A filter for no more than this is filled from empty in every pass.
const PASS: u64 = 1 << 20;

/// The two parts of the experiment: threads that share a filter, and one call on a plain filter.
const SHARED: &str = "shared";
const PLAIN: &str = "plain";

pub const THREADS: Builtin = Builtin {
    name: "threads",
    about: "Filters that threads share, and parallel bulk calls",
    follows: &[TIMINGS, "n fpr"],
    options: Options::augment_args,
    plan,
    report: report::section,
};

#[derive(Args)]
struct Options {
    /// threads: the numbers of threads
    #[arg(long, value_name = "LIST", value_parser = within(1_u32..=1024, Step::Add(1.0)))]
    threads: Vec<List<u32>>,
}

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let cores = lab.machine.threads as u32;
    let usual: Vec<u32> = (0..)
        .map(|power| 1 << power)
        .take_while(|&threads| threads < cores)
        .chain([cores])
        .collect();
    let counts = settings.axis(&merged(&lab.options::<Options>()?.threads), &usual, &usual);
    let mut contenders = lab.choose(
        |_| true,
        |each| (!each.can_be_shared()).then_some("threads cannot share it"),
    );
    // The one peer with an atomic filter is the yardstick, so it always comes along.
    if !contenders.is_empty() && !settings.wants(report::PEER) {
        contenders.push(lab.contender(report::PEER)?);
    }
    let small = timing::most_members(&lab.workload(0)).min(1_000_000);
    let large = (Level::Memory.bytes(lab) * 8 / 20).next_multiple_of(1_000_000);
    let paper = if lab.user_keys.is_some() {
        vec![small]
    } else {
        vec![small, large]
    };
    for keys in settings.axis(&settings.n, &[small], &paper) {
        for fpr in settings.axis(&settings.fpr, &[0.01], &[0.01]) {
            let (spec, counts, mut contenders) =
                (Spec::rate(keys, fpr, 0), counts.clone(), contenders.clone());
            let bytes = contenders.iter().fold(0_u64, |all, each| {
                all.saturating_add(each.estimated_bytes(&spec).saturating_mul(2))
            });
            let name = format!("threads with {spec}");
            lab.check_fits(&PlannedCell {
                name: name.clone(),
                bytes,
            })?;
            contenders.retain(|each| {
                lab.attempt(each, "", || each.build(&before_growth(each, spec)))
                    .is_some()
            });
            if contenders.iter().any(|each| {
                each.name != report::PEER
                    || settings.variants.is_some() && settings.wants(report::PEER)
            }) {
                lab.one_workload(0)
                    .require(keys, timing::FEWEST_NON_MEMBERS)?;
                plan.job(name, bytes, move |recorder, _| {
                    settings.seeds.iter().try_for_each(|&seed| {
                        measure(lab, &contenders, Spec { seed, ..spec }, &counts, recorder)
                    })
                });
            }
        }
    }
    Ok(())
}

fn measure(
    lab: &Lab,
    contenders: &[&Contender],
    spec: Spec,
    counts: &[u32],
    recorder: &mut Recorder,
) -> Result<()> {
    let pools = counts.iter().map(|&threads| {
        ThreadPoolBuilder::new()
            .num_threads(threads as usize)
            .build()
    });
    let pools = pools.collect::<Result<Vec<_>, _>>()?;
    let rounds = Effort::from(lab.settings.preset).rounds;
    let mut subjects = Vec::new();
    for &contender in contenders {
        let usual = Usual {
            calls: &[Call::Single, Call::Batch, Call::Rayon],
            ..Usual::NO_REMOVALS
        };
        let mut tasks = Task::asked(lab, contender, usual, &[0]);
        if tasks
            .extract_if(.., |task| {
                task.operation == Operation::Remove || !usual.calls.contains(&task.call)
            })
            .count()
            > 0
        {
            lab.leave_out("removals, and calls other than single, batch and rayon".to_owned());
        }
        let (parallel, shared): (Vec<Task>, Vec<Task>) =
            tasks.into_iter().partition(|task| task.call == Call::Rayon);
        let on_each_pool = |tasks: &[Task]| {
            Vec::from_iter(
                tasks
                    .iter()
                    .flat_map(|&task| pools.iter().map(move |pool| (task, pool))),
            )
        };
        // A parallel call is set against the ordinary batch call that it replaces.
        let ordinary = parallel.iter().map(|&task| {
            (
                Task {
                    call: Call::Batch,
                    ..task
                },
                &pools[0],
            )
        });
        for (sweep, tasks) in [
            (SHARED, on_each_pool(&shared)),
            (
                PLAIN,
                on_each_pool(&parallel)
                    .into_iter()
                    .chain(ordinary)
                    .collect(),
            ),
        ] {
            let name = format!("{} on threads ({spec})", contender.name);
            let start = || {
                Subject::new(
                    contender,
                    spec,
                    lab.workload(spec.seed),
                    sweep,
                    tasks.clone(),
                    rounds,
                )
            };
            subjects.push((
                contender,
                if tasks.is_empty() {
                    None
                } else {
                    lab.attempt(contender, &name, start)
                },
                name,
            ));
        }
    }
    for operation in [Operation::Insert, Operation::Lookup] {
        for round in 0..rounds {
            for turn in turns(round, subjects.len()) {
                let (contender, slot, name) = &mut subjects[turn];
                *slot = slot.take().and_then(|mut subject| {
                    lab.attempt(contender, name, || {
                        subject.take_turn(operation, round).map(|()| subject)
                    })
                });
            }
        }
    }
    for subject in subjects.into_iter().filter_map(|subject| subject.1) {
        subject
            .rows()?
            .iter()
            .try_for_each(|row| recorder.row(THREADS.name, row))?;
    }
    Ok(())
}
