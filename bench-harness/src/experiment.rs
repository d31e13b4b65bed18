//! What an experiment is: a plan, a measurement that writes CSV, and a report made from that CSV.

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;

use crate::contender::{Contender, Spec};
use crate::format;
use crate::machine::Machine;
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::settings::Settings;
use crate::workload::{KeyKind, Workload};

/// One subcommand of the harness, and one section of its report.
pub trait Experiment {
    /// The subcommand, such as `fpr`. Its tables and figures take it as their prefix.
    fn name(&self) -> &'static str;

    /// One line for `--help`.
    fn about(&self) -> &'static str;

    /// Lists the cells that [`measure`](Self::measure) would run, without allocating them.
    ///
    /// Every experiment of a run is planned before any starts. An impossible cell is an error
    /// that names it. An empty plan means that the arguments leave nothing to measure here.
    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>>;

    /// Measures, and records raw rows. `progress` has one step for each planned cell.
    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()>;

    /// Computes findings, tables and figures from the recorded rows alone.
    fn report(&self, records: &Records) -> Result<Section>;
}

/// Everything that an experiment may measure with.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lab {
    /// The arguments of the run.
    pub settings: Settings,
    /// Every filter that can take part, whether or not `--variants` names it.
    pub contenders: Vec<Contender>,
    /// The keys of `--keys`.
    pub user_keys: Option<Workload>,
    /// The hardware.
    pub machine: Machine,
}

impl Lab {
    /// Reads the user's keys, if there are any, and describes the machine.
    pub(crate) fn new(settings: Settings, contenders: Vec<Contender>) -> Result<Self> {
        let user_keys = settings
            .keys
            .as_deref()
            .map(|path| Workload::from_file(path, 0));
        let (user_keys, machine) = (user_keys.transpose()?, Machine::detect());
        Ok(Self {
            settings,
            contenders,
            user_keys,
            machine,
        })
    }

    /// The contender of this name.
    pub fn contender(&self, name: &str) -> Result<&Contender> {
        let found = self.contenders.iter().find(|each| each.name == name);
        found.with_context(|| format!("there is no contender named {name}"))
    }

    /// The most keys that a default sweep puts in a filter: half of a key file, so that the other
    /// half can be asked about.
    pub fn most_members(&self) -> u64 {
        self.workload(0).available() / 2
    }

    /// An error that names the cell, unless it fits in memory.
    pub fn check_fits(&self, cell: &PlannedCell) -> Result<()> {
        let [needed, free] =
            [cell.bytes, self.machine.available_bytes].map(|bytes| format::bytes(bytes as f64));
        let fits = cell.bytes <= self.machine.available_bytes;
        ensure!(
            fits,
            "{} needs {needed} of memory, and {free} is available",
            cell.name
        );
        Ok(())
    }

    /// A contender sits out a value of `--k` that it lacks, but one that all of them lack is an error.
    pub(crate) fn check_hashes(&self, contenders: &[&Contender]) -> Result<()> {
        let Some(first) = contenders.iter().find(|each| each.hashes.is_some()) else {
            return Ok(());
        };
        for &k in self.settings.k.iter().flatten() {
            if !contenders.iter().any(|each| each.takes_hashes(k)) {
                // Its own error gives the range.
                first.build(&Spec::shape(1 << 12, k, 1, 0))?;
                bail!("no chosen variant takes k = {k}");
            }
        }
        Ok(())
    }

    /// A thread for each core, or as many as have room for so many bytes each.
    pub fn thread_pool(&self, bytes: u64) -> Result<rayon::ThreadPool> {
        let room = self.machine.available_bytes / bytes.max(1);
        let threads = room.clamp(1, self.machine.threads as u64) as usize;
        Ok(rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?)
    }

    /// The user's keys if there are any, and otherwise random integers.
    pub fn workload(&self, seed: u64) -> Workload {
        match &self.user_keys {
            Some(keys) => keys.reseeded(seed),
            None => Workload::new(KeyKind::Random, seed),
        }
    }
}

/// One point of a sweep, as far as the harness needs to know it beforehand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedCell {
    /// How a refusal names the cell, such as `classic, m = 2^40, k = 7`.
    pub name: String,
    /// The most memory that the cell holds at once, in bytes.
    pub bytes: u64,
}
