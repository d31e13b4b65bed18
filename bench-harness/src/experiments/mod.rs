//! The experiments that ship with the harness.

mod churn;
mod controls;
mod fill;
mod fpr;
mod growth;
mod hashes;
mod peers;
mod plan;
mod scaling;
mod sizing;
pub mod stores;
mod targets;
mod threads;
mod throughput;

use self::plan::{Builtin, Plan, RATES, TIMINGS};
use crate::experiment::Experiment;

/// Every built-in experiment, in the order in which they run and are reported.
pub fn all() -> Vec<Box<dyn Experiment>> {
    let all = [
        fpr::FPR,
        sizing::SIZING,
        controls::CONTROLS,
        growth::GROWTH,
        churn::CHURN,
        hashes::HASHES,
        throughput::THROUGHPUT,
        peers::PEERS,
        scaling::SCALING,
        fill::FILL,
        stores::STORES,
        threads::THREADS,
        targets::TARGETS,
    ];
    all.map(|each| Box::new(each) as Box<dyn Experiment>).into()
}
