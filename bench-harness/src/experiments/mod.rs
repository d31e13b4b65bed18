//! The experiments that ship with the harness.

pub mod fpr;
pub mod sizing;

use crate::experiment::Experiment;

/// Every built-in experiment, in the order in which they run and are reported.
pub fn all() -> Vec<Box<dyn Experiment>> {
    vec![Box::new(fpr::Fpr), Box::new(sizing::Sizing)]
}
