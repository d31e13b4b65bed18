//! Measures Bloom filters against their theory and their peers, and writes the plots and the report.

pub mod adapters;
mod args;
mod constructions;
pub mod contender;
pub mod experiment;
pub mod experiments;
pub mod figure;
pub mod format;
mod harness;
pub mod machine;
mod manifest;
pub mod plot;
pub mod rates;
pub mod records;
mod report;
mod run_dir;
pub mod section;
pub mod settings;
pub mod stats;
pub mod timing;
pub mod workload;

pub use harness::{Harness, Outcome};
