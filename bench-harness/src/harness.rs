//! A run from start to end: plan everything, then measure, store and report each experiment.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::args::{Args, Command};
use crate::contender::Contender;
use crate::experiment::{Experiment, Lab};
use crate::manifest::Manifest;
use crate::records::{Recorder, Records};
use crate::report;
use crate::run_dir::RunDir;
use crate::section::Section;
use crate::{adapters, experiments, format};

/// The `maybeset-bench` command, to which a program can add its own filters and experiments.
pub struct Harness {
    contenders: Vec<Contender>,
    experiments: Vec<Box<dyn Experiment>>,
}

/// What a run found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Each finished experiment's part of the report.
    pub sections: Vec<Section>,
    /// The text that the command prints at the end.
    pub summary: String,
}

impl Outcome {
    fn new(dir: &RunDir, sections: Vec<Section>) -> Self {
        let summary = report::summary(dir, &sections);
        Self { sections, summary }
    }

    /// Whether no experiment found a fault.
    pub fn passed(&self) -> bool {
        self.sections
            .iter()
            .all(|section| section.failures.is_empty())
    }
}

impl Harness {
    /// The harness with all its own contenders and experiments.
    pub fn new() -> Self {
        Self {
            contenders: adapters::all(),
            experiments: experiments::all(),
        }
    }

    /// Its filters: ours, the peers, and any that were added.
    pub fn contenders(&self) -> &[Contender] {
        &self.contenders
    }

    /// Adds a filter to every experiment that it can take part in.
    #[must_use]
    pub fn contender(mut self, mut contender: Contender) -> Self {
        contender.is_guest = true;
        self.contenders.push(contender);
        self
    }

    /// Adds an experiment, which runs last.
    #[must_use]
    pub fn experiment(mut self, experiment: impl Experiment + 'static) -> Self {
        self.experiments.push(Box::new(experiment));
        self
    }

    /// Runs on the process's arguments and prints the summary. The exit code is 1 if an
    /// experiment found a fault, and 2 if the run was refused or could not finish.
    pub fn main(&self) -> ExitCode {
        match self.run(std::env::args_os().skip(1)) {
            Ok(outcome) => {
                // The results are on disk, so a closed pipe loses nothing.
                let _ = std::io::stdout().write_all(outcome.summary.as_bytes());
                ExitCode::from(u8::from(!outcome.passed()))
            }
            Err(error) => match error.downcast::<clap::Error>() {
                Ok(usage) => usage.exit(),
                Err(error) => {
                    eprintln!("error: {error:#}");
                    ExitCode::from(2)
                }
            },
        }
    }

    /// Runs on these arguments, which do not include the program's name.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Outcome> {
        let words: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
        let args = Args::read(&words, &self.experiments)?;
        match &args.command {
            Some(Command::Plot { dir }) => self.redraw(dir),
            None => self.measure(
                &args,
                words
                    .iter()
                    .map(|word| word.to_string_lossy().into_owned())
                    .collect(),
            ),
        }
    }

    fn measure(&self, args: &Args, words: Vec<String>) -> Result<Outcome> {
        let settings = args.settings();
        self.check_names(settings.variants.as_deref().unwrap_or_default())?;
        let lab = Lab::new(settings, self.contenders.clone())?;
        let plans = self.plan(&args.experiments, &lab)?;
        let names = plans
            .iter()
            .map(|(experiment, _)| experiment.name().to_owned())
            .collect();
        let mut dir = RunDir::create(&args.out, Manifest::new(words, &lab, names))?;

        let (mut sections, mut stopped) = (Vec::new(), Vec::new());
        for (index, &(experiment, cells)) in plans.iter().enumerate() {
            let name = experiment.name();
            let heading = format!("[{}/{}] {name:<10}", index + 1, plans.len());
            let (start, progress) = (Instant::now(), progress_bar(&heading, cells)?);
            let mut recorder = Recorder::default();
            let measured = experiment.measure(&lab, &mut recorder, &progress);
            progress.finish_and_clear();
            // The experiments are independent, and those that remain may be most of a long run.
            if let Err(error) = measured {
                eprintln!("{heading} stopped: {error:#}");
                stopped.push(format!("{name} stopped: {error:#}"));
                continue;
            }
            let (records, seconds) = (recorder.finish()?, start.elapsed().as_secs_f64());
            dir.finish(name, format::rounded(seconds, 3), &records)?;
            sections.push(section(experiment, &records)?);
            report::write(&mut dir, &sections)?;
            eprintln!("{heading} {cells:>5} cells in {seconds:.1} s");
        }
        ensure!(stopped.is_empty(), "{}", stopped.join("; "));
        Ok(Outcome::new(&dir, sections))
    }

    fn check_names(&self, variants: &[String]) -> Result<()> {
        let known: Vec<&str> = self
            .contenders
            .iter()
            .map(|contender| &*contender.name)
            .collect();
        for (index, name) in known.iter().enumerate() {
            ensure!(
                !known[..index].contains(name),
                "two contenders are named {name}"
            );
        }
        for name in variants {
            ensure!(
                known.contains(&&**name),
                "no variant is named {name:?}; there are {}",
                known.join(", ")
            );
        }
        Ok(())
    }

    /// The experiments to run, each with its number of cells.
    fn plan(&self, named: &[String], lab: &Lab) -> Result<Vec<(&dyn Experiment, usize)>> {
        let mut plans = Vec::new();
        for experiment in &self.experiments {
            let name = experiment.name();
            let is_named = named.iter().any(|other| other == name);
            if !(is_named || named.is_empty()) {
                continue;
            }
            let cells = experiment
                .plan(lab)
                .with_context(|| format!("{name} cannot run"))?;
            for cell in &cells {
                lab.check_fits(cell)
                    .with_context(|| format!("{name} cannot run"))?;
            }
            if cells.is_empty() {
                ensure!(
                    !is_named,
                    "{name} has nothing to measure with these arguments"
                );
            } else {
                plans.push((&**experiment, cells.len()));
            }
        }
        ensure!(
            !plans.is_empty(),
            "no experiment has anything to measure with these arguments"
        );
        Ok(plans)
    }

    fn redraw(&self, path: &Path) -> Result<Outcome> {
        let mut dir = RunDir::open(path)?;
        let mut sections = Vec::new();
        for finished in &dir.manifest.finished {
            let name = &finished.experiment;
            let experiment = self
                .experiments
                .iter()
                .find(|experiment| experiment.name() == name);
            let experiment = experiment
                .with_context(|| format!("this harness has no experiment named {name}"))?;
            sections.push(section(&**experiment, &dir.records(finished)?)?);
        }
        report::write(&mut dir, &sections)?;
        Ok(Outcome::new(&dir, sections))
    }
}

fn section(experiment: &dyn Experiment, records: &Records) -> Result<Section> {
    let section = experiment.report(records);
    section.with_context(|| format!("cannot report {}", experiment.name()))
}

fn progress_bar(heading: &str, cells: usize) -> Result<ProgressBar> {
    let style =
        ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} cells, {elapsed} {wide_msg}")?;
    let bar = ProgressBar::new(cells as u64)
        .with_style(style)
        .with_prefix(heading.to_owned());
    bar.enable_steady_tick(Duration::from_secs(1));
    Ok(bar.with_finish(ProgressFinish::AndClear))
}

impl Default for Harness {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Harness {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Harness")
            .field("contenders", &self.contenders)
            .finish_non_exhaustive()
    }
}
