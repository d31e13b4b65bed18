//! Measures Bloom filters against their theory and their peers, and writes the plots and the report.
//!
//! [`Harness`] is the whole command. To add a filter to it, see [`contender`]. To add an
//! experiment, implement [`experiment::Experiment`]: [`rates`] and [`timing`] do the measuring, and
//! a [`section::Section`] of [`figure`]s is its part of the report.

mod adapters;
mod args;
mod compare;
mod constructions;
pub mod contender;
pub mod experiment;
mod experiments;
pub mod figure;
mod format;
mod harness;
mod machine;
mod manifest;
mod plot;
pub mod rates;
pub mod records;
mod report;
mod run_dir;
pub mod section;
pub mod settings;
pub mod stats;
pub mod timing;
pub mod workload;

pub use experiments::stores::CountingAllocator;
pub use harness::{Harness, Outcome};
pub use machine::{Caches, Machine};
