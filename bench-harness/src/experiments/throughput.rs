//! Time per key across k, m, hit ratio, kind of key and kind of call.

mod report;

use std::f64::consts::LN_2;

use anyhow::Result;

use super::{Builtin, Plan, TIMINGS};
use crate::contender::{Call, Contender, Family, Operation, Origin, Spec};
use crate::timing::{Level, Race, Usual, keys_that_fill, most_members};
use crate::workload::KeyKind;
use crate::{adapters, format};

const CACHES: &str = "throughput-caches";

/// Ends the name of the second copy of a filter, whose distance from the first is the noise floor.
const TWIN: &str = " again";

const WITH_CHAINS: Usual<'_> = Usual {
    calls: &[Call::Chain, Call::Single, Call::Batch],
    ..Usual::ALL
};

pub const THROUGHPUT: Builtin = Builtin {
    name: "throughput",
    about: "Time per key across k, m, hit ratio, kind of key and kind of call",
    follows: &[TIMINGS, "k m bits-per-key fpr"],
    options: |command| command,
    plan,
    report: report::section,
};

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let is_usual = |each: &Contender| match each.origin {
        Origin::Peer => ["fastbloom", "sbbf-rs-safe"].contains(&&*each.name),
        _ => each.name != "scalable-classic",
    };
    let mut contenders = lab.choose(is_usual, |_| None);
    lab.check_hashes(&contenders)?;
    let with_layouts = contenders.clone();
    contenders.retain(|each| settings.variants.is_some() || !each.is_fixed_layout());
    for &seed in &settings.seeds {
        across_k(plan, &with_layouts, seed)?;
        for fpr in settings.axis(&settings.fpr, &[0.01], &[0.01]) {
            across_m(plan, &contenders, fpr, seed)?;
            in_cache(plan, &contenders, fpr, seed)?;
        }
    }
    if plan.has_races() {
        plan.job("the caches".to_owned(), 0, |recorder, _| {
            recorder.row(CACHES, &lab.machine.caches)
        });
    }
    Ok(())
}

/// One m for every k, so that only the probes change.
fn across_k(plan: &mut Plan<'_>, contenders: &[&Contender], seed: u64) -> Result<()> {
    let (lab, settings, workload) = (plan.lab, &plan.lab.settings, plan.lab.one_workload(seed));
    let hashes = settings.axis(&settings.k, &[1, 2, 4, 8, 12, 16], &Vec::from_iter(1..=16));
    for load in settings
        .bits_per_key
        .as_ref()
        .map_or(vec![None], |all| all.iter().copied().map(Some).collect())
    {
        let bits_per_key = |k: u32| load.unwrap_or(f64::from(k) / LN_2);
        let bits = match settings.m.as_deref() {
            Some(&[bits]) => bits,
            // So many four-bit counters fit L2, unless a key file is too short to fill them.
            _ => (2 * Level::L2.bytes(lab))
                .min((most_members(&workload) as f64 * bits_per_key(hashes[0])) as u64),
        };
        let fill = load.map_or("half full".to_owned(), |load| {
            format!("{} bits per key", format::short(load))
        });
        for &k in &hashes {
            let keys = ((bits as f64 / bits_per_key(k)) as u64).max(1);
            let mut race = Race::new(
                format!("k: m = {}, {fill}", format::count(bits)),
                k,
                seed,
                &workload,
            );
            for contender in contenders {
                // The rate at which a classic filter of the best size has k probes.
                let by_rate =
                    contender.hashes.is_none() && contender.origin != Origin::Boost && k <= 30;
                if contender.takes_hashes(k) {
                    race.enter(lab, contender, Spec::shape(bits, k, keys, seed), Usual::ALL);
                } else if by_rate && (settings.variants.is_some() || contender.is_guest) {
                    race.enter(
                        lab,
                        contender,
                        Spec::rate(keys, 0.5_f64.powi(k as i32), seed),
                        Usual::ALL,
                    );
                }
            }
            plan.race(race)?;
        }
    }
    Ok(())
}

fn across_m(plan: &mut Plan<'_>, contenders: &[&Contender], fpr: f64, seed: u64) -> Result<()> {
    let (lab, settings, workload) = (plan.lab, &plan.lab.settings, plan.lab.one_workload(seed));
    let memory = Level::Memory.bytes(lab) * 8;
    let paper: Vec<u64> = (15..24)
        .chain((24..64).step_by(2))
        .map(|power| 1 << power)
        .take_while(|&bits| bits <= memory)
        .collect();
    let first = contenders.iter().min_by_key(|each| each.family);
    let twin = first.map(|&first| first.clone().renamed(&format!("{}{TWIN}", first.name)));
    let floor = adapters::floor(Family::Blocked, lab.machine.caches);
    for bits in settings.axis(
        &settings.m,
        &[1 << 16, 1 << 19, 1 << 22, 1 << 25, memory],
        &paper,
    ) {
        let mut race = Race::new(
            format!("m: target {}", format::rate(fpr)),
            bits,
            seed,
            &workload,
        );
        for contender in contenders.iter().copied().chain(&twin).chain(&floor) {
            let counts = settings.m.is_some() && contender.family == Family::Counting;
            let keys = keys_that_fill(contender, if counts { bits / 2 } else { bits / 8 }, fpr);
            // A size that was asked for is refused if keys run short; a default is left out.
            if settings.m.is_some() || keys <= most_members(&workload) {
                race.enter(lab, contender, Spec::rate(keys, fpr, seed), WITH_CHAINS);
            } else {
                lab.leave_out("the sizes that the key file cannot fill".to_owned());
            }
        }
        plan.race(race)?;
    }
    Ok(())
}

/// The sweeps over hit ratio and kind of key, in filters that fit L2.
fn in_cache(plan: &mut Plan<'_>, contenders: &[&Contender], fpr: f64, seed: u64) -> Result<()> {
    let (lab, workload) = (plan.lab, plan.lab.one_workload(seed));
    let race = |sweep| {
        Race::new(
            format!("{sweep}: target {}", format::rate(fpr)),
            Level::L2.name(),
            seed,
            &workload,
        )
    };
    let workloads = lab.workloads(seed, &[KeyKind::Random, KeyKind::Names, KeyKind::Urls]);
    let (mut hits, mut kinds) = (
        race("hits"),
        Race {
            workloads,
            ..race("keys")
        },
    );
    let steps = lab.settings.preset.pick(4, 10);
    let hit_ratios: Vec<f64> = (0..=steps)
        .map(|step| f64::from(step) / f64::from(steps))
        .collect();
    for contender in contenders {
        let spec = Spec::rate(
            keys_that_fill(contender, Level::L2.bytes(lab), fpr).min(most_members(&workload)),
            fpr,
            seed,
        );
        hits.enter(
            lab,
            contender,
            spec,
            Usual {
                hit_ratios: &hit_ratios,
                ..Usual::ALL
            },
        );
        kinds.enter(lab, contender, spec, WITH_CHAINS);
    }
    for entrant in &mut hits.entrants {
        entrant
            .tasks
            .retain(|task| task.operation == Operation::Lookup && !workload.replays());
    }
    plan.race(hits)?;
    plan.race(kinds)
}
