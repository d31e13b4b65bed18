//! What an experiment is: a plan, a measurement that writes CSV, and a report made from that CSV.

mod lab;

use anyhow::Result;
use indicatif::ProgressBar;

pub use self::lab::Lab;
pub(crate) use self::lab::{Remark, Severity};
use crate::records::{Recorder, Records};
use crate::section::Section;

/// One subcommand of the harness, and one section of its report.
pub trait Experiment {
    /// The subcommand, such as `fpr`. Its tables and figures take it as their prefix.
    fn name(&self) -> &'static str;

    /// One line for `--help`.
    fn about(&self) -> &'static str;

    /// Adds its own options to the command. With a struct that derives `clap::Args`, this is
    /// `Options::augment_args(command)`, and [`Lab::options`] reads them.
    fn options(&self, command: clap::Command) -> clap::Command {
        command
    }

    /// Whether it obeys one of the shared options, named as typed but without its dashes. A run
    /// is refused if none of its experiments obeys an option that was given.
    fn follows(&self, _option: &str) -> bool {
        true
    }

    /// Whether a run that names no experiment includes it.
    fn runs_by_default(&self) -> bool {
        true
    }

    /// Lists the cells that [`measure`](Self::measure) would run, without allocating them.
    ///
    /// Every experiment of a run is planned before any starts. An impossible cell is an error
    /// that names it. An empty plan means that the arguments leave nothing to measure here.
    fn plan(&self, lab: &Lab) -> Result<Vec<PlannedCell>>;

    /// Measures, and records raw rows. `progress` has one step for each planned cell.
    fn measure(&self, lab: &Lab, recorder: &mut Recorder, progress: &ProgressBar) -> Result<()>;

    /// Computes findings, tables and figures from the recorded rows alone.
    fn report(&self, records: &Records) -> Result<Section>;
}

/// One point of a sweep, as far as the harness needs to know it beforehand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedCell {
    /// How a refusal names the cell, such as `classic, m = 2^40, k = 7`.
    pub name: String,
    /// The most memory that the cell holds at once, in bytes.
    pub bytes: u64,
}
