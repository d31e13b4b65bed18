//! Building, filling and querying the filters of each cell, on every core.

use std::ops::Range;

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::{Cell, CellRow, Observation, record};
use crate::contender::{Call, Instance};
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
        progress.set_message(cell.row.to_string());
        let mut by_seed = Vec::new();
        for &seed in &lab.settings.seeds {
            let filters = (0..cell.filters)
                .into_par_iter()
                .map(|index| observe(cell, seed, index));
            by_seed.push((seed, pool.install(|| filters.collect::<Result<_>>())?));
        }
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
        progress.inc(1);
    }
    Ok(())
}

fn observe(cell: &Cell, master_seed: u64, index: u64) -> Result<Observation> {
    let (spec, workload) = cell.instance(master_seed, index);
    let mut filter = cell.contender.build(&spec)?;
    let members = cell.row.keys;
    workload.slices(0..members, |keys| filter.insert(Call::Batch, keys));
    filter.seal();
    Ok(Observation {
        queries: cell.queries,
        false_positives: count_positives(&*filter, &workload, members..members + cell.queries),
        false_negatives: members - count_positives(&*filter, &workload, 0..members),
        bits_rate: filter.current_fpr(),
        bytes: filter.size_in_bytes() as u64,
    })
}

fn count_positives(filter: &dyn Instance, workload: &Workload, numbers: Range<u64>) -> u64 {
    let mut positives = 0;
    workload.slices(numbers, |keys| positives += filter.count(keys));
    positives
}
