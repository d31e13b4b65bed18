//! A run from start to end: plan everything, then measure, store and report each experiment.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::args::{self, Args, Command};
use crate::contender::{Contender, Look, guarded, is_named};
use crate::experiment::{Experiment, Lab, Remark};
use crate::manifest::Manifest;
use crate::records::Recorder;
use crate::report::{self, Part, paper, terminal};
use crate::run_dir::{self, RunDir};
use crate::section::Section;
use crate::{adapters, compare, experiments, format};

/// The `maybeset-bench` command, to which a program can add its own filters and experiments.
pub struct Harness {
    contenders: Vec<Contender>,
    experiments: Vec<Box<dyn Experiment>>,
}

/// An experiment to run, its number of cells, and what it leaves out.
type Planned<'a> = (&'a dyn Experiment, usize, Vec<Remark>);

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
    fn new(parts: Vec<Part>, warnings: &[String], report: &Path) -> Self {
        let summary = terminal::summary(&parts, warnings, report);
        Self {
            sections: parts.into_iter().map(|part| part.section).collect(),
            summary,
        }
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
        let guests = self.contenders.iter().filter(|each| each.is_guest).count();
        contender.look.get_or_insert(Look {
            rgb: 0,
            ..Look::numbered(guests)
        });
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
            Some(Command::Plot { dir, paper, only }) => self.redraw(dir, *paper, only),
            Some(Command::Compare { before, after }) => {
                let section = compare::section(before, after)?;
                let summary = format!(
                    "{}\n\n{}\n",
                    terminal::table(&section.tables[0]),
                    section.findings[0]
                );
                Ok(Outcome {
                    sections: vec![section],
                    summary,
                })
            }
            None => self.measure(&args, &words),
        }
    }

    fn measure(&self, args: &Args, words: &[OsString]) -> Result<Outcome> {
        let lab = Lab::new(&args.matches, &self.contenders)?;
        let words = words.iter().map(|word| word.to_string_lossy().into_owned());
        let mut manifest = Manifest::new(args::program(), words.collect(), &lab);
        let plans = self.plan(args, &lab, &mut manifest)?;
        let mut dir = RunDir::create(&args.out, manifest)?;

        let (mut parts, mut stopped, total) = (Vec::new(), Vec::new(), plans.len());
        for (index, (experiment, cells, mut remarks)) in plans.into_iter().enumerate() {
            let name = experiment.name();
            let heading = format!("[{}/{total}] {name:<10}", index + 1);
            let (start, progress) = (Instant::now(), progress_bar(&heading, cells)?);
            let mut recorder = Recorder::default();
            let measured = guarded(|| experiment.measure(&lab, &mut recorder, &progress));
            progress.finish_and_clear();
            let later: Vec<_> = lab
                .take_remarks()
                .into_iter()
                .filter(|remark| !remarks.contains(remark))
                .collect();
            remarks.extend(later);
            // The experiments are independent, and those that remain may be most of a long run.
            if let Err(error) = measured {
                eprintln!("{heading} stopped: {error:#}");
                stopped.push(format!("{name} stopped: {error:#}"));
                continue;
            }
            let (records, seconds) = (
                recorder.finish()?,
                format::rounded(start.elapsed().as_secs_f64(), 3),
            );
            let finished = dir.finish(name, seconds, &records, remarks)?;
            parts.push(Part::new(experiment, &finished, &records, &dir.manifest)?);
            report::write_results(&mut dir, &parts)?;
            let warnings = dir.manifest.warnings();
            report::write(&mut dir, &parts, &warnings)?;
            eprintln!("{heading} {cells:>5} cells in {seconds:.1} s");
        }
        ensure!(stopped.is_empty(), "{}", stopped.join("; "));
        Ok(Outcome::new(
            parts,
            &dir.manifest.warnings(),
            &args.out.join(report::HTML),
        ))
    }

    fn plan(&self, args: &Args, lab: &Lab, manifest: &mut Manifest) -> Result<Vec<Planned<'_>>> {
        let is_chosen = |each: &&dyn Experiment| match &args.experiments[..] {
            [] => each.runs_by_default(),
            named => named.iter().any(|name| name == each.name()),
        };
        let chosen: Vec<_> = self
            .experiments
            .iter()
            .map(|each| &**each)
            .filter(is_chosen)
            .collect();
        args.check_obeyed(&chosen, &self.experiments)?;
        let mut plans = Vec::new();
        for experiment in chosen {
            let name = experiment.name();
            let fitting = |cells: Vec<_>| {
                cells
                    .iter()
                    .try_for_each(|cell| lab.check_fits(cell))
                    .map(|()| cells.len())
            };
            let cells = experiment
                .plan(lab)
                .and_then(fitting)
                .with_context(|| format!("{name} cannot run"))?;
            let remarks = lab.take_remarks();
            if cells > 0 {
                manifest.planned.push(name.to_owned());
                plans.push((experiment, cells, remarks));
            } else {
                let reason = format::maybe(remarks.first(), |remark| {
                    format!(" (left out: {})", remark.text)
                });
                ensure!(
                    args.experiments.is_empty(),
                    "{name} has nothing to measure with these arguments{reason}"
                );
                manifest.skipped.push(format!("{name}{reason}"));
            }
        }
        ensure!(
            !plans.is_empty(),
            "no experiment has anything to measure with these arguments"
        );
        args.check_obeyed(
            &Vec::from_iter(plans.iter().map(|plan| plan.0)),
            &self.experiments,
        )?;
        Ok(plans)
    }

    fn redraw(&self, path: &Path, for_paper: bool, only: &[String]) -> Result<Outcome> {
        let (mut dir, mut parts) = (RunDir::open(path)?, Vec::new());
        let mut unseen = only.to_vec();
        for finished in &dir.manifest.finished {
            let name = &finished.experiment;
            let experiment = self.experiments.iter().find(|each| each.name() == name);
            let experiment = experiment
                .with_context(|| format!("this harness has no experiment named {name}"))?;
            let records = run_dir::read_records(path, finished)?;
            let measured = records.contenders()?;
            unseen.retain(|wanted| {
                !measured
                    .iter()
                    .any(|each| is_named(each, std::slice::from_ref(wanted)))
            });
            if only.is_empty() {
                parts.push(Part::new(&**experiment, finished, &records, &dir.manifest)?);
            } else if measured.iter().any(|each| is_named(each, only)) {
                parts.push(Part::new(
                    &**experiment,
                    finished,
                    &records.only(only)?,
                    &dir.manifest,
                )?);
            }
        }
        ensure!(
            unseen.is_empty(),
            "this run measured no filter named {}",
            unseen.join(" or ")
        );
        let mut warnings = dir.manifest.warnings();
        if for_paper {
            paper::write(&mut dir, &parts)?;
            return Ok(Outcome::new(parts, &warnings, &path.join(paper::FOLDER)));
        }
        match only {
            [] => report::write_results(&mut dir, &parts)?,
            _ => warnings.push(format!("This report shows only: {}.", only.join(", "))),
        }
        report::write(&mut dir, &parts, &warnings)?;
        Ok(Outcome::new(parts, &warnings, &path.join(report::HTML)))
    }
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
