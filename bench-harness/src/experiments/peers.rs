//! Every library side by side: the rate it delivers, its space and its time.

mod report;

use anyhow::Result;
use indicatif::ProgressBar;

use crate::contender::{Call, Contender, Spec};
use crate::experiment::{Experiment, Lab, PlannedCell};
use crate::rates::{self, Cell};
use crate::records::{Recorder, Records};
use crate::section::Section;
use crate::timing::{self, Entrant, Operation, Race, Task, before_growth};
use crate::{adapters, format};

const NAME: &str = "peers";

/// The `peers` experiment.
#[derive(Clone, Copy, Debug)]
pub struct Peers;

impl Experiment for Peers {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> &'static str {
        "Asked against delivered rate, and rate, space and time beside other libraries"
    }

    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>> {
        let races = races(lab);
        let mut cells = timing::plan(&races, lab)?;
        cells.extend(rates::planned(&rate_cells(lab, &races)?));
        Ok(cells)
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()> {
        let races = races(lab);
        rates::measure(lab, NAME, &rate_cells(lab, &races)?, recorder, progress)?;
        timing::record(
            &races,
            lab.settings.preset.into(),
            lab,
            recorder,
            NAME,
            progress,
        )
    }

    fn report(&self, records: &Records) -> Result<Section> {
        report::section(
            &rates::outcomes(records, NAME)?,
            &timing::pooled(&records.rows(NAME)?),
        )
    }
}

fn races(lab: &Lab) -> Vec<Race> {
    let settings = &lab.settings;
    let takes_part =
        |each: &&Contender| settings.wants(&each.name) && adapters::sizes_by_rate(each);
    let mut races = Vec::new();
    for &seed in &settings.seeds {
        let workload = lab.workload(seed);
        let usual = [lab
            .most_members()
            .clamp(timing::FEWEST_NON_MEMBERS, 100_000)];
        for keys in settings.axis(&settings.n, &usual, &usual) {
            for fpr in settings.axis(
                &settings.fpr,
                &[1e-4, 1e-3, 1e-2, 1e-1],
                &[1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1],
            ) {
                let entrant = |contender: &Contender| Entrant {
                    contender: contender.clone(),
                    spec: Spec::rate(keys, fpr, seed),
                    tasks: Task::grid(
                        contender,
                        &[Operation::Lookup, Operation::Insert],
                        &[Call::Single, Call::Batch],
                        &[0],
                    ),
                };
                races.push(Race {
                    sweep: format!("n = {}", format::count(keys)),
                    cell: format!("target {}", format::rate(fpr)),
                    seed,
                    workloads: vec![workload.clone()],
                    entrants: lab
                        .contenders
                        .iter()
                        .filter(takes_part)
                        .map(entrant)
                        .collect(),
                });
            }
        }
    }
    races.retain(|race| !race.entrants.is_empty());
    races
}

/// A rate cell for each filter that is timed. The rate engine repeats it for every seed itself.
fn rate_cells(lab: &Lab, races: &[Race]) -> Result<Vec<Cell>> {
    let (settings, preset) = (&lab.settings, lab.settings.preset);
    let cell = |entrant: &Entrant| {
        let (contender, spec) = (&entrant.contender, &entrant.spec);
        let mut cell = Cell::new(
            lab,
            NAME,
            contender,
            before_growth(contender, *spec),
            spec.capacity,
        )?;
        // Twenty filters, some of them slow, share the time that other experiments give to four.
        cell.filters = settings
            .filters
            .unwrap_or(cell.filters.min(preset.pick(10, 30)));
        cell.budget(
            lab,
            preset.pick(4_000.0, 38_416.0),
            preset.pick(2_000_000, 40_000_000),
        );
        Ok(cell)
    };
    races
        .iter()
        .filter(|race| race.seed == races[0].seed)
        .flat_map(|race| &race.entrants)
        .map(cell)
        .collect()
}
