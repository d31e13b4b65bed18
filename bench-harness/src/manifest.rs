//! What a run was: enough to repeat it, and to redraw it from its CSV files.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::adapters;
use crate::experiment::{Lab, Remark};
use crate::machine::Machine;
use crate::plot::Looks;

/// The contents of `manifest.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub harness: String,
    pub program: String,
    pub arguments: Vec<String>,
    pub seeds: Vec<u64>,
    /// The number of distinct keys in the file of `--keys`.
    pub distinct_keys: Option<u64>,
    pub compiler: String,
    pub build: String,
    pub crates: Vec<String>,
    pub machine: Machine,
    pub looks: Looks,
    pub planned: Vec<String>,
    /// The experiments that the arguments left nothing to measure.
    pub skipped: Vec<String>,
    pub finished: Vec<Finished>,
    /// The files that belong to the run. The harness replaces or deletes no others.
    pub files: BTreeSet<String>,
}

/// An experiment whose tables are all on disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {
    pub experiment: String,
    pub seconds: f64,
    /// The number of lines in each table, by which one that was cut short is noticed.
    pub tables: BTreeMap<String, usize>,
    pub remarks: Vec<Remark>,
}

impl Manifest {
    pub fn new(program: String, arguments: Vec<String>, lab: &Lab) -> Self {
        let crates = env!("BENCH_CRATES")
            .split_terminator(',')
            .map(str::to_owned);
        Self {
            harness: concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION")).to_owned(),
            program,
            arguments,
            seeds: lab.settings.seeds.clone(),
            distinct_keys: lab.user_keys.as_ref().map(|keys| keys.available()),
            compiler: env!("BENCH_COMPILER").to_owned(),
            build: env!("BENCH_BUILD").to_owned(),
            crates: crates.chain(adapters::boost_version()).collect(),
            machine: lab.machine.clone(),
            looks: lab
                .contenders
                .iter()
                .filter_map(|each| Some((each.name.clone(), each.look?)))
                .collect(),
            planned: Vec::new(),
            skipped: Vec::new(),
            finished: Vec::new(),
            files: BTreeSet::new(),
        }
    }

    /// The command, quoted for a POSIX shell.
    pub fn command(&self) -> String {
        let words = [&self.program]
            .into_iter()
            .chain(&self.arguments)
            .map(String::as_str);
        shlex::Quoter::new()
            .allow_nul(true)
            .join(words)
            .unwrap_or_default()
    }

    /// What a reader of any part of the report has to know.
    pub fn warnings(&self) -> Vec<String> {
        let mut lacking = self.planned.clone();
        lacking.retain(|name| self.finished.iter().all(|done| done.experiment != *name));
        let warnings = [
            (!lacking.is_empty()).then(|| {
                format!(
                    "This run has not finished. It lacks: {}.",
                    lacking.join(", ")
                )
            }),
            (!self.skipped.is_empty()).then(|| {
                format!(
                    "These arguments leave nothing to measure in: {}.",
                    self.skipped.join(", ")
                )
            }),
            (!self.build.contains("opt-level 3")).then(|| {
                "This is not a release build, so its timings say little. Run with --release."
                    .to_owned()
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}
