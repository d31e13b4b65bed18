//! The experiments that ship with the harness.

pub mod churn;
pub mod controls;
pub mod fpr;
pub mod growth;
pub mod hashes;
pub mod peers;
pub mod sizing;
pub mod stores;
pub mod targets;
pub mod threads;
pub mod throughput;

use crate::experiment::Experiment;

/// Every built-in experiment, in the order in which they run and are reported.
pub fn all() -> Vec<Box<dyn Experiment>> {
    vec![
        Box::new(fpr::Fpr),
        Box::new(sizing::Sizing),
        Box::new(controls::Controls),
        Box::new(growth::Growth),
        Box::new(churn::Churn),
        Box::new(hashes::Hashes),
        Box::new(throughput::Throughput),
        Box::new(peers::Peers),
        Box::new(stores::Stores),
        Box::new(threads::Threads),
        Box::new(targets::Targets),
    ]
}
