//! What the built-in experiments share: each lists its work, and one loop measures it.

use anyhow::{Result, ensure};
use indicatif::ProgressBar;

use crate::contender::{Origin, Unbuildable};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::rates::{self, Cell};
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::timing::{self, Effort, Entrant, Race, before_growth};

/// The most rate cells that one experiment may have.
const MOST_CELLS: usize = 100_000;

/// The shared options that every rate cell obeys.
pub const RATES: &str =
    "variants set keys query-keys key-format key-kinds zipf filters queries every-filter";
/// The shared options that every race obeys.
pub const TIMINGS: &str =
    "variants set keys query-keys key-format key-kinds zipf hit-ratio operations calls";

/// An experiment of the harness's own. Its fields are the methods of [`Experiment`].
pub struct Builtin {
    pub name: &'static str,
    pub about: &'static str,
    /// The shared options that it obeys, with spaces between.
    pub follows: &'static [&'static str],
    pub options: fn(clap::Command) -> clap::Command,
    pub plan: fn(&mut Plan<'_>) -> Result<()>,
    pub report: fn(&Records) -> Result<Section>,
}

type Work<'a> = Box<dyn FnOnce(&mut Recorder, &ProgressBar) -> Result<()> + 'a>;

/// An experiment's work: rate cells, races, and jobs that are neither.
pub struct Plan<'a> {
    pub lab: &'a Lab,
    pub effort: Effort,
    cells: Vec<Cell>,
    races: Vec<Race>,
    jobs: Vec<(PlannedCell, Work<'a>)>,
}

impl<'a> Plan<'a> {
    /// Adds a rate cell. One whose filter cannot be built is left out, and any other error stands.
    pub fn cell(&mut self, cell: Result<Cell>) -> Result<()> {
        ensure!(
            self.cells.len() < MOST_CELLS,
            "the sweep has more than {MOST_CELLS} cells"
        );
        match cell {
            Err(error) if error.is::<Unbuildable>() => self.lab.leave_out(format!("{error:#}")),
            cell => self.cells.push(cell?),
        }
        Ok(())
    }

    /// Adds a race, without the entrants that have no task or cannot be built.
    pub fn race(&mut self, mut race: Race) -> Result<()> {
        let lab = self.lab;
        race.entrants.retain(|entrant| !entrant.tasks.is_empty());
        lab.check_fits(&race.plan()?)?;
        race.entrants.retain(
            |Entrant {
                 contender, spec, ..
             }| {
                // Ours touch no memory when they are built. Peers may, so large ones are taken on trust.
                let is_cheap = contender.origin == Origin::Ours
                    || contender.estimated_bytes(spec) <= lab.machine.caches.l3;
                !is_cheap
                    || lab
                        .attempt(contender, "", || {
                            contender.build(&before_growth(contender, *spec))
                        })
                        .is_some()
            },
        );
        if race
            .entrants
            .iter()
            .any(|entrant| entrant.contender.origin != Origin::Floor)
        {
            self.races.push(race);
        }
        Ok(())
    }

    pub fn has_races(&self) -> bool {
        !self.races.is_empty()
    }

    /// Adds other work, which holds at most so many bytes.
    pub fn job(
        &mut self,
        name: String,
        bytes: u64,
        work: impl FnOnce(&mut Recorder, &ProgressBar) -> Result<()> + 'a,
    ) {
        self.jobs
            .push((PlannedCell { name, bytes }, Box::new(work)));
    }
}

impl Builtin {
    fn planned<'a>(&self, lab: &'a Lab) -> Result<Plan<'a>> {
        let mut plan = Plan {
            lab,
            effort: lab.settings.preset.into(),
            cells: Vec::new(),
            races: Vec::new(),
            jobs: Vec::new(),
        };
        (self.plan)(&mut plan).map(|()| plan)
    }
}

impl Experiment for Builtin {
    fn name(&self) -> &'static str {
        self.name
    }

    fn about(&self) -> &'static str {
        self.about
    }

    fn options(&self, command: clap::Command) -> clap::Command {
        (self.options)(command)
    }

    fn follows(&self, option: &str) -> bool {
        self.follows
            .iter()
            .flat_map(|list| list.split(' '))
            .any(|each| each == option)
    }

    fn runs_by_default(&self) -> bool {
        self.name != super::targets::TARGETS.name
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        let plan = self.planned(lab)?;
        let jobs = plan.jobs.into_iter().map(|job| job.0).collect();
        Ok([
            rates::planned(&plan.cells),
            timing::plan(&plan.races, lab)?,
            jobs,
        ]
        .concat())
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        let plan = self.planned(lab)?;
        rates::measure(lab, self.name, &plan.cells, recorder, progress)?;
        timing::record(&plan.races, plan.effort, lab, recorder, self.name, progress)?;
        for (cell, work) in plan.jobs {
            progress.set_message(cell.name);
            work(recorder, progress)?;
            progress.inc(1);
        }
        Ok(())
    }

    fn report(&self, records: &Records) -> Result<Section> {
        (self.report)(records)
    }
}
