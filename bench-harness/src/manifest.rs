//! What a run was: enough to repeat it, and to redraw it from its CSV files.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::adapters;
use crate::experiment::Lab;
use crate::machine::Machine;
use crate::settings::Settings;

/// The contents of `manifest.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub harness: String,
    pub arguments: Vec<String>,
    pub settings: Settings,
    /// The number of distinct keys in the file of `--keys`.
    pub distinct_keys: Option<u64>,
    pub compiler: String,
    pub build: String,
    pub crates: Vec<String>,
    pub machine: Machine,
    pub planned: Vec<String>,
    pub finished: Vec<Finished>,
    /// The files that belong to the run. The harness replaces or deletes no others.
    pub files: BTreeSet<String>,
}

/// An experiment whose tables are all on disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {
    pub experiment: String,
    pub seconds: f64,
    pub tables: Vec<String>,
}

impl Manifest {
    pub fn new(arguments: Vec<String>, lab: &Lab, planned: Vec<String>) -> Self {
        Self {
            harness: concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION")).to_owned(),
            arguments,
            settings: lab.settings.clone(),
            distinct_keys: lab.user_keys.as_ref().map(|keys| keys.available()),
            compiler: env!("BENCH_COMPILER").to_owned(),
            build: env!("BENCH_BUILD").to_owned(),
            crates: env!("BENCH_CRATES")
                .split_terminator(',')
                .map(str::to_owned)
                .chain(adapters::boost_version())
                .collect(),
            machine: lab.machine.clone(),
            planned,
            finished: Vec::new(),
            files: BTreeSet::new(),
        }
    }

    /// The experiments that were planned and have not finished.
    pub fn unfinished(&self) -> Vec<&str> {
        let planned = self.planned.iter().map(String::as_str);
        let lacks = |&name: &&str| self.finished.iter().all(|done| done.experiment != name);
        planned.filter(lacks).collect()
    }
}
