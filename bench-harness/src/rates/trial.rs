//! Building, filling and querying the filters of each cell, on every core.

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::{Cell, CellRow, Observation, record};
use crate::contender::{Call, Family, Instance, SLICE};
use crate::experiment::Lab;
use crate::records::Recorder;
use crate::workload::Workload;

/// Measures the cells into `<experiment>-cells.csv` and `<experiment>-filters.csv`.
///
/// Every filter has its own seed and rows keep their order, so the threads change nothing.
pub fn measure(
    lab: &Lab,
    experiment: &str,
    cells: &[Cell],
    recorder: &mut Recorder,
    progress: &ProgressBar,
) -> Result<()> {
    let pool = lab.thread_pool(cells.iter().map(Cell::bytes).max().unwrap_or(0))?;
    for (number, cell) in cells.iter().enumerate() {
        let name = cell.row.to_string();
        progress.set_message(name.clone());
        let replicate = |&seed: &u64| {
            let filters = (0..cell.filters)
                .into_par_iter()
                .map(|index| observe(cell, seed, index));
            Ok((seed, pool.install(|| filters.collect::<Result<_>>())?))
        };
        let all = || {
            lab.settings
                .seeds
                .iter()
                .map(replicate)
                .collect::<Result<Vec<_>>>()
        };
        if let Some(by_seed) = lab.attempt(&cell.contender, &name, all) {
            let row = CellRow {
                cell: number,
                ..cell.row.clone()
            };
            record(
                recorder,
                experiment,
                &row,
                &by_seed,
                lab.settings.every_filter,
            )?;
        }
        progress.inc(1);
    }
    Ok(())
}

fn observe(cell: &Cell, master_seed: u64, index: u64) -> Result<Observation> {
    let (spec, workload) = cell.instance(master_seed, index);
    let mut filter = cell.contender.build(&spec)?;
    let (filter, call, keys) = (&mut *filter, cell.contender.filling_call(), cell.row.keys);
    let (false_negatives, first_other) = match &cell.churn {
        Some(churn) => churn.run(filter, call, &workload, keys)?,
        None => {
            let end = workload.available();
            workload.fill(filter, call, end - cell.forgotten()..end)?;
            workload.fill(filter, call, 0..keys)?;
            filter.try_seal()?;
            let forgets = cell.contender.family == Family::Window;
            let kept = if forgets {
                keys.min(spec.capacity)
            } else {
                keys
            };
            (kept - workload.found(filter, keys - kept..keys), keys)
        }
    };
    let mut observation = Observation {
        queries: cell.queries,
        false_positives: 0,
        false_negatives,
        bits_rate: filter.current_fpr(),
        repeated_rate: None,
        stuck_counters: cell.churn.and_then(|_| filter.stuck_counters()),
        bytes: filter.size_in_bytes() as u64,
    };
    match workload.repeated_misses(first_other, cell.queries) {
        Some(numbers) => ask_repeated(filter, &workload, numbers, &mut observation)?,
        None => {
            observation.false_positives =
                workload.found(filter, first_other..first_other + cell.queries)
        }
    }
    Ok(observation)
}

/// A repeated query gets the same answer again and is no new evidence, so the counts that the tests
/// use have each key once. The rate with the repeats is recorded beside them.
fn ask_repeated(
    filter: &dyn Instance,
    workload: &Workload,
    mut numbers: Vec<u64>,
    observation: &mut Observation,
) -> Result<()> {
    ensure!(!numbers.is_empty(), "every query is for a member");
    numbers.sort_unstable();
    let distinct: Vec<&[u64]> = numbers.chunk_by(u64::eq).collect();
    let mut with_repeats = 0;
    for runs in distinct.chunks(SLICE) {
        let mut answers = vec![false; runs.len()];
        let firsts = runs.iter().map(|run| run[0]).collect();
        workload.with_keys(firsts, |keys| {
            filter.lookup(Call::Batch, keys, &mut answers)
        });
        for (run, _) in runs.iter().zip(answers).filter(|&(_, found)| found) {
            observation.false_positives += 1;
            with_repeats += run.len();
        }
    }
    observation.queries = distinct.len() as u64;
    observation.repeated_rate = Some(with_repeats as f64 / numbers.len() as f64);
    Ok(())
}
