//! Why use a filter at all: "is this name taken?" in exact stores, alone and behind a filter.

mod heap;
mod kind;
mod passes;
mod report;
mod sqlite;
mod store;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use maybeset::prelude::*;
use maybeset::{Blocked, Shape};
use serde::{Deserialize, Serialize};

pub use self::heap::CountingAllocator;
pub use self::kind::{Choice, Kind};
use self::passes::Bench;
use self::store::{Names, Store};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::format;
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::settings::nearest;
use crate::timing::{FEWEST_NON_MEMBERS, most_members};
use crate::workload::{KeyKind, Workload};

const NAME: &str = "stores";
const SIZES: &str = "stores-sizes";

/// The filter in front of every store. Its rows with no store behind it go by this name too.
const FILTER: &str = "blocked";

/// A row of `stores.csv`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Timing {
    seed: u64,
    store: String,
    n: u64,
    target_fpr: f64,
    hit_ratio: f64,
    filtered: bool,
    weighted: bool,
    queries: u64,
    store_share: f64,
    ns: f64,
    ns_low: f64,
    ns_high: f64,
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

/// One set of names, and the stores that will hold it.
struct Cell {
    seed: u64,
    names: Names,
    fpr: f64,
    filter: Shape<Blocked>,
    kinds: Vec<Kind>,
}

/// The `stores` experiment.
#[derive(Clone, Copy, Debug)]
pub struct Stores;

impl Experiment for Stores {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "Exact stores alone and behind a filter, by --stores, --n and --hit-ratio"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        let mut planned = Vec::new();
        for cell in cells(lab)? {
            for &kind in &cell.kinds {
                let name = label(kind, &cell.names);
                let bytes = cell.names.footprint(kind);
                let bytes = bytes.saturating_add(cell.filter.size_in_bytes());
                if matches!(kind, Kind::SqliteScan | Kind::SqliteIndex) {
                    sqlite::check_room(&name, bytes, lab.settings.stores.sqlite_dir.as_deref())?;
                }
                planned.push(PlannedCell { name, bytes });
            }
        }
        Ok(planned)
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        cells(lab)?
            .iter()
            .try_for_each(|cell| measure(lab, cell, recorder, progress))
    }

    fn report(&self, records: &Records) -> Result<Section> {
        Ok(report::section(&records.rows(NAME)?, &records.rows(SIZES)?))
    }
}

fn label(kind: Kind, names: &Names) -> String {
    format!("{} of {} names", kind.name(), format::count(names.count))
}

fn cells(lab: &Lab) -> Result<Vec<Cell>> {
    let settings = &lab.settings;
    let mut cells = Vec::new();
    if !settings.wants(FILTER) {
        return Ok(cells);
    }
    let fpr = nearest(&settings.fpr, 0.01, |fpr| fpr);
    let usual = [1_000, 10_000, 100_000, 1_000_000, 10_000_000];
    for &seed in &settings.seeds {
        let workload = match lab.user_keys {
            Some(_) => lab.workload(seed),
            None => Workload::new(KeyKind::Names, seed),
        };
        let mut sizes = settings.axis(&settings.n, &usual[..4], &usual);
        if settings.n.is_none() {
            sizes.retain(|&n| n <= most_members(&workload));
        }
        for n in sizes {
            workload.require(n, FEWEST_NON_MEMBERS)?;
            let names = Names::new(workload.clone(), n);
            let filter = BlockedFilter::builder().capacity(n).fpr(fpr).seed(seed);
            let filter = filter
                .shape()
                .with_context(|| format!("no filter for {} names", format::count(n)))?;
            let mut kinds = settings.stores.kinds();
            if !names.fit_a_trie() {
                let is_named = settings.stores.stores.is_some() && kinds.contains(&Kind::Trie);
                ensure!(!is_named, "the trie takes no name longer than 64 KiB");
                kinds.retain(|&kind| kind != Kind::Trie);
            }
            cells.push(Cell {
                seed,
                names,
                fpr,
                filter,
                kinds,
            });
        }
    }
    Ok(cells)
}

fn measure(lab: &Lab, cell: &Cell, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
    let Cell { seed, names, .. } = cell;
    let size = |store: &str, bytes, seconds: Option<f64>| Size {
        seed: *seed,
        store: store.to_owned(),
        n: names.count,
        bytes,
        build_seconds: seconds.map(|seconds| format::rounded(seconds, 3)),
    };
    let start = Instant::now();
    let mut filter = cell.filter.build()?;
    names.load("filling the filter", progress, |slice| {
        filter.insert_many(slice);
        Ok(())
    })?;
    let seconds = Some(start.elapsed().as_secs_f64());
    recorder.row(SIZES, &size(FILTER, Some(filter.size_in_bytes()), seconds))?;

    let bench = Bench::new(&lab.settings, cell, &filter)?;
    for row in bench.filter_rows() {
        recorder.row(NAME, row)?;
    }
    let mut previous = None;
    for &kind in &cell.kinds {
        let label = label(kind, names);
        let sqlite_dir = lab.settings.stores.sqlite_dir.as_deref();
        let store = Store::build(kind, names, previous.take(), sqlite_dir, progress);
        let store = store.with_context(|| format!("cannot build {label}"))?;
        recorder.row(SIZES, &size(kind.name(), store.bytes, store.seconds))?;
        progress.set_message(format!("timing {label}"));
        for row in bench.time(kind, &store).context(label)? {
            recorder.row(NAME, &row)?;
        }
        previous = Some(store);
        progress.inc(1);
    }
    Ok(())
}
