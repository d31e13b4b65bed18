//! Why use a filter at all: "is this name taken?" in exact stores, alone and behind a filter.

mod heap;
mod passes;
mod report;
#[cfg(feature = "sqlite")]
mod sqlite;
mod store;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

pub use self::heap::CountingAllocator;
use self::passes::Bench;
use self::store::{Kind, Names, Store};
use super::{Builtin, Plan};
use crate::contender::{Contender, Spec};
use crate::experiment::Lab;
use crate::format;
use crate::records::Recorder;
use crate::timing::{FEWEST_NON_MEMBERS, most_members};
use crate::workload::KeyKind;

const SIZES: &str = "stores-sizes";

pub(super) const STORES: Builtin = Builtin {
    name: "stores",
    about: "Why use a filter: exact stores alone and behind one",
    follows: &["variants set keys key-kinds zipf n fpr hit-ratio"],
    options: Options::augment_args,
    plan,
    report: report::section,
};

#[derive(Args)]
struct Options {
    /// stores: the exact stores to time [default: all]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "LIST")]
    stores: Option<Vec<Kind>>,
    /// stores: keep SQLite's databases in this directory, and use those that an earlier run left there
    #[arg(long, value_name = "DIR", hide = cfg!(not(feature = "sqlite")))]
    sqlite_dir: Option<std::path::PathBuf>,
}

/// A row of `stores.csv`. A filter with nothing behind it has its own name as the store's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Timing {
    seed: u64,
    contender: String,
    store: String,
    n: u64,
    target_fpr: f64,
    hit_ratio: f64,
    filtered: bool,
    weighted: bool,
    store_share: f64,
    ns: f64,
    ns_low: f64,
    ns_high: f64,
    round_ns: String,
}

/// A row of `stores-sizes.csv`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Size {
    seed: u64,
    store: String,
    n: u64,
    bytes: Option<u64>,
    build_seconds: Option<f64>,
}

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let Options { stores, sqlite_dir } = lab.options()?;
    ensure!(
        cfg!(feature = "sqlite") || sqlite_dir.is_none(),
        "--sqlite-dir needs the sqlite feature"
    );
    let contenders = lab.choose(|each| each.name == "blocked", |_| None);
    let fpr = lab.one("fpr", &settings.fpr, 0.01, |fpr| fpr);
    let usual = [1_000, 10_000, 100_000, 1_000_000, 10_000_000];
    for &seed in &settings.seeds {
        let mut workloads = lab.workloads(seed, &[KeyKind::Names]).into_iter();
        let Some(workload) = workloads.find(|each| each.is_text() && !each.replays()) else {
            lab.leave_out(
                "everything, since its stores hold text and it draws its own queries".to_owned(),
            );
            return Ok(());
        };
        if settings
            .key_kinds
            .as_ref()
            .is_some_and(|kinds| kinds.len() > 1)
        {
            lab.leave_out(format!("the kinds of key other than {workload}"));
        }
        for n in settings
            .axis(&settings.n, &usual[..4], &usual)
            .into_iter()
            .filter(|&n| settings.n.is_some() || n <= most_members(&workload))
        {
            workload.require(n, FEWEST_NON_MEMBERS)?;
            let (names, spec, contenders) = (
                Names::new(workload.clone(), n),
                Spec::rate(n, fpr, seed),
                contenders.clone(),
            );
            let mut kinds = Kind::value_variants().to_vec();
            kinds.retain(|kind| stores.as_ref().is_none_or(|chosen| chosen.contains(kind)));
            if !names.fit_a_trie() && kinds.extract_if(.., |kind| *kind == Kind::Trie).count() > 0 {
                ensure!(
                    stores.is_none(),
                    "the trie takes no name longer than 64 KiB"
                );
                lab.leave_out("the trie, which takes no name longer than 64 KiB".to_owned());
            }
            let Some(&largest) = kinds.iter().max_by_key(|&&kind| names.footprint(kind)) else {
                continue;
            };
            let bytes = contenders
                .iter()
                .fold(names.footprint(largest), |all, each| {
                    all.saturating_add(each.estimated_bytes(&spec))
                });
            #[cfg(feature = "sqlite")]
            for &kind in kinds
                .iter()
                .filter(|kind| matches!(kind, Kind::SqliteScan | Kind::SqliteIndex))
            {
                sqlite::check_room(
                    &label(kind, &names),
                    names.footprint(kind),
                    sqlite_dir.as_deref(),
                )?;
            }
            plan.job(label(largest, &names), bytes, move |recorder, progress| {
                measure(lab, &names, &contenders, spec, &kinds, recorder, progress)
            });
        }
    }
    Ok(())
}

fn label(kind: Kind, names: &Names) -> String {
    format!("{} of {} names", kind.name(), format::count(names.count))
}

fn measure(
    lab: &Lab,
    names: &Names,
    contenders: &[&Contender],
    spec: Spec,
    kinds: &[Kind],
    recorder: &mut Recorder,
    progress: &ProgressBar,
) -> Result<()> {
    let size = |store: &str, bytes, seconds: Option<f64>| Size {
        seed: spec.seed,
        store: store.to_owned(),
        n: names.count,
        bytes,
        build_seconds: seconds.map(|seconds| format::rounded(seconds, 3)),
    };
    let mut benches = Vec::new();
    for &contender in contenders {
        let (name, start) = (
            format!("{} before a store ({spec})", contender.name),
            Instant::now(),
        );
        let Some(filter) = lab.attempt(contender, &name, || {
            passes::full_filter(contender, spec, names)
        }) else {
            continue;
        };
        recorder.row(
            SIZES,
            &size(
                &contender.name,
                Some(filter.size_in_bytes() as u64),
                Some(start.elapsed().as_secs_f64()),
            ),
        )?;
        if let Some(bench) = lab.attempt(contender, &name, || {
            Bench::new(&lab.settings, &contender.name, spec, names, filter)
        }) {
            bench
                .filter_rows
                .iter()
                .try_for_each(|row| recorder.row(STORES.name, row))?;
            benches.push((contender, name, bench));
        }
    }
    let (mut previous, sqlite_dir) = (None, lab.options::<Options>()?.sqlite_dir);
    for &kind in kinds {
        let store = Store::build(
            kind,
            names,
            previous.take(),
            sqlite_dir.as_deref(),
            progress,
        );
        let store = store.with_context(|| format!("cannot build {}", label(kind, names)))?;
        recorder.row(SIZES, &size(&kind.name(), store.bytes, store.seconds))?;
        progress.set_message(format!("timing {}", label(kind, names)));
        for (contender, name, bench) in &benches {
            let rows = lab.attempt(contender, name, || {
                bench.time(kind, &store).context(kind.name())
            });
            rows.iter()
                .flatten()
                .try_for_each(|row| recorder.row(STORES.name, row))?;
        }
        previous = Some(store);
    }
    Ok(())
}
