//! What an experiment measures with, and what it says of the cells that it leaves out.

use std::sync::Mutex;

use anyhow::{Context, Error, Result, bail, ensure};
use clap::{ArgMatches, FromArgMatches};
use serde::{Deserialize, Serialize};

use super::PlannedCell;
use crate::contender::{Contender, Origin, Spec, Unbuildable, guarded};
use crate::format;
use crate::machine::Machine;
use crate::settings::{Settings, nearest};
use crate::workload::{KeyKind, Workload};

/// Something that an experiment did not measure, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Remark {
    pub severity: Severity,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Severity {
    LeftOut,
    FailedCell,
    /// A failed cell of a filter whose faults fail the run.
    Fault,
}

/// Everything that an experiment may measure with.
#[derive(Debug)]
pub struct Lab {
    /// The options that experiments share.
    pub settings: Settings,
    /// Every filter that can take part, whether or not `--variants` names it.
    pub contenders: Vec<Contender>,
    /// The keys of `--keys`.
    pub user_keys: Option<Workload>,
    /// The hardware.
    pub machine: Machine,
    matches: ArgMatches,
    remarks: Mutex<Vec<Remark>>,
}

impl Lab {
    /// Reads the settings and the user's keys, sweeps the filters' parameters and describes the machine.
    pub(crate) fn new(matches: &ArgMatches, declared: &[Contender]) -> Result<Self> {
        let settings = Settings::read(matches)?;
        let names: Vec<&str> = declared.iter().map(|each| &*each.name).collect();
        for (index, name) in names.iter().enumerate() {
            ensure!(
                !names[..index].contains(name),
                "two contenders are named {name}"
            );
        }
        for name in settings.variants.iter().flatten() {
            ensure!(
                names.contains(&&**name),
                "no variant is named {name:?}; there are {}",
                names.join(", ")
            );
        }
        let chosen = || declared.iter().filter(|each| settings.wants(&each.name));
        for (name, _) in &settings.set {
            let is_declared = chosen()
                .flat_map(|each| &each.parameters)
                .any(|own| own.0 == *name);
            ensure!(
                is_declared,
                "no chosen filter has a parameter named {name:?}"
            );
        }
        let contenders = declared.iter().map(|each| each.combinations(&settings.set));
        let read =
            |keys| Workload::from_files(keys, settings.query_keys.as_deref(), settings.key_format);
        Ok(Self {
            contenders: contenders.collect::<Result<Vec<_>>>()?.concat(),
            user_keys: settings.keys.as_deref().map(read).transpose()?,
            settings,
            machine: Machine::detect(),
            matches: matches.clone(),
            remarks: Mutex::default(),
        })
    }

    /// The options that an experiment declared in [`Experiment::options`](super::Experiment::options).
    pub fn options<T: FromArgMatches>(&self) -> Result<T> {
        Ok(T::from_arg_matches(&self.matches)?)
    }

    /// The contender of this name.
    pub fn contender(&self, name: &str) -> Result<&Contender> {
        let found = self.contenders.iter().find(|each| each.name == name);
        found.with_context(|| format!("there is no contender named {name}"))
    }

    /// The contenders that `--variants` names, or else the `usual` ones and the program's own.
    /// One that `lacks` something is left out, and the report says so unless it was only usual.
    pub fn choose(
        &self,
        usual: impl Fn(&Contender) -> bool,
        lacks: impl Fn(&Contender) -> Option<&'static str>,
    ) -> Vec<&Contender> {
        let is_named = self.settings.variants.is_some();
        let takes_part = |each: &&Contender| {
            let is_asked_for = if is_named {
                self.settings.wants(&each.name)
            } else {
                each.is_guest
            };
            if let Some(reason) = lacks(each) {
                if is_asked_for {
                    self.leave_out(format!("{}, since {reason}", each.name));
                }
                return false;
            }
            is_asked_for || (!is_named && usual(each))
        };
        self.contenders.iter().filter(takes_part).collect()
    }

    /// The value of an axis that a sweep does not vary: the given one nearest to its usual one.
    /// The report says that the others are left out.
    pub fn one<T: Copy>(
        &self,
        option: &str,
        given: &Option<Vec<T>>,
        usual: T,
        size: impl Fn(T) -> f64,
    ) -> T {
        let value = nearest(given, usual, &size);
        if given.as_ref().is_some_and(|given| given.len() > 1) {
            self.leave_out(format!(
                "the values of --{option} other than {}, where it takes only one",
                format::short(size(value))
            ));
        }
        value
    }

    /// Says in the report that something was not measured, and why.
    pub fn leave_out(&self, text: String) {
        self.remark(Severity::LeftOut, text);
    }

    /// Runs a contender's part of a cell. An error or a panic fails that cell and no other.
    pub fn attempt<T>(
        &self,
        contender: &Contender,
        cell: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Option<T> {
        guarded(work)
            .map_err(|error| self.fail(contender, cell, &error))
            .ok()
    }

    fn fail(&self, contender: &Contender, cell: &str, error: &Error) {
        match contender.origin {
            _ if error.is::<Unbuildable>() => self.leave_out(format!("{error:#}")),
            Origin::Ours => self.remark(Severity::Fault, format!("{cell}: {error:#}")),
            _ => self.remark(Severity::FailedCell, format!("{cell}: {error:#}")),
        }
    }

    fn remark(&self, severity: Severity, text: String) {
        let (mut remarks, remark) = (
            self.remarks.lock().expect("no holder panics"),
            Remark { severity, text },
        );
        if !remarks.contains(&remark) {
            remarks.push(remark);
        }
    }

    pub(crate) fn take_remarks(&self) -> Vec<Remark> {
        std::mem::take(&mut self.remarks.lock().expect("no holder panics"))
    }

    /// The most keys that a default sweep puts in a filter: half of a key file, so that the other
    /// half can be asked about.
    pub fn most_members(&self) -> u64 {
        self.workload(0).available() / 2
    }

    /// An error that names the cell, unless it fits in memory.
    pub fn check_fits(&self, cell: &PlannedCell) -> Result<()> {
        let free = self.machine.available_bytes;
        let [needed, available] = [cell.bytes, free].map(|bytes| format::bytes(bytes as f64));
        ensure!(
            cell.bytes <= free,
            "{} needs {needed} of memory, and {available} is available",
            cell.name
        );
        Ok(())
    }

    /// A contender sits out a value of `--k` that it lacks, but one that all of them lack is an error.
    pub(crate) fn check_hashes(&self, contenders: &[&Contender]) -> Result<()> {
        let shaped = || contenders.iter().filter(|each| each.hashes.is_some());
        for &k in self.settings.k.iter().flatten() {
            if let Some(first) = shaped().next()
                && !shaped().any(|each| each.takes_hashes(k))
            {
                // Its own error gives the range.
                first.build(&Spec::shape(1 << 12, k, 1, 0))?;
                bail!("no chosen variant takes k = {k}");
            }
            for each in shaped().filter(|each| !each.takes_hashes(k) && !each.is_fixed_layout()) {
                self.leave_out(format!(
                    "{} at the values of --k that it does not take",
                    each.name
                ));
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

    /// The user's keys, or else each kind of `--key-kinds`, or else the `usual` kinds.
    pub fn workloads(&self, seed: u64, usual: &[KeyKind]) -> Vec<Workload> {
        let kinds = self.settings.key_kinds.as_deref().unwrap_or(usual);
        let all = match &self.user_keys {
            Some(keys) => vec![keys.reseeded(seed)],
            None => kinds
                .iter()
                .map(|&kind| Workload::new(kind, seed))
                .collect(),
        };
        all.into_iter()
            .map(|keys| keys.skewed(self.settings.zipf))
            .collect()
    }

    /// The first of [`workloads`](Self::workloads), which by default is random integers.
    pub fn workload(&self, seed: u64) -> Workload {
        self.workloads(seed, &[KeyKind::Random]).swap_remove(0)
    }

    /// [`workload`](Self::workload) for a sweep that takes only one kind of key, and says so.
    pub(crate) fn one_workload(&self, seed: u64) -> Workload {
        let workload = self.workload(seed);
        if self
            .settings
            .key_kinds
            .as_ref()
            .is_some_and(|kinds| kinds.len() > 1)
        {
            self.leave_out(format!(
                "the kinds of key other than {workload}, where it takes only one"
            ));
        }
        workload
    }
}
