//! The command line: the harness's own arguments, the shared settings and each experiment's options.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args as _, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::experiment::Experiment;
use crate::settings::Settings;

const LISTS: &str = "\
Lists:
  4,8,16          values; counts may be written 1e6, 1_000_000, 100M or 2^20, and rates 1%
  1..16           a range with both its ends; --m and --load double, --n and --fpr go by tens
  4..24:2         a range with a step
  2^10..2^30:x4   a range with a factor

Examples of arguments:
  fpr --variants classic,blocked --k 1..12 --bits-per-key 8,16
  peers scaling fill --variants cuckoo,classic --out reports/cuckoo
  plot reports/cuckoo --paper";

/// The options that belong to the run, and so to no experiment in particular.
const OF_THE_RUN: [&str; 3] = ["out", "preset", "seed"];

/// Measures filters against their theory and their peers, and writes raw CSV, plots and a report.
#[derive(Debug, Parser)]
#[command(version, after_help = LISTS, no_binary_name = true)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The experiments to run; without any, all but `targets`
    #[arg(value_name = "EXPERIMENT")]
    pub experiments: Vec<String>,
    /// Where to write; an earlier run there is replaced
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    pub out: PathBuf,
    #[arg(skip)]
    pub matches: ArgMatches,
    /// The long names of the options that were typed.
    #[arg(skip)]
    given: Vec<String>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Redraw the plots and the report of an earlier run from its CSV files and manifest
    Plot {
        /// The run's directory
        dir: PathBuf,
        /// Write each panel as PDF and SVG, one column wide, and each table as LaTeX, into DIR/paper
        #[arg(long)]
        paper: bool,
        /// Show these filters and no others
        #[arg(long, value_name = "NAMES", value_delimiter = ',')]
        only: Vec<String>,
    },
    /// Show how each cell that two runs share has changed, and which changes are significant
    Compare {
        /// The directory of the earlier run
        before: PathBuf,
        /// The directory of the later run
        after: PathBuf,
    },
}

/// The name of the running program, which is another than ours if it embeds the harness.
pub fn program() -> String {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

impl Args {
    pub fn read(words: &[OsString], experiments: &[Box<dyn Experiment>]) -> Result<Self> {
        let names = experiments
            .iter()
            .map(|each| PossibleValue::new(each.name()).help(each.about()));
        let names = PossibleValuesParser::new(names);
        let command = Self::command()
            .bin_name(program())
            .mut_arg("experiments", |arg| arg.value_parser(names));
        let about = command.get_about().cloned().unwrap_or_default();
        let mut command = Settings::augment_args(command);
        for experiment in experiments {
            for option in own_options(&**experiment) {
                let taken = command
                    .get_arguments()
                    .any(|other| other.get_id() == option.get_id());
                ensure!(
                    !taken,
                    "{} declares the option {}, which is taken",
                    experiment.name(),
                    option.get_id()
                );
                command = command.arg(option.help_heading("Options of single experiments"));
            }
        }
        command = command.about(about);
        let matches = command.try_get_matches_from_mut(words)?;
        let is_typed = |arg: &&clap::Arg| {
            matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        let named = command
            .get_arguments()
            .filter(|arg| !["help", "version"].contains(&arg.get_id().as_str()));
        let given = named
            .filter(is_typed)
            .filter_map(|arg| arg.get_long().map(str::to_owned))
            .collect();
        Ok(Self {
            given,
            matches: matches.clone(),
            ..Self::from_arg_matches(&matches)?
        })
    }

    /// An error if an option was given that none of these experiments would obey.
    pub fn check_obeyed(
        &self,
        chosen: &[&dyn Experiment],
        all: &[Box<dyn Experiment>],
    ) -> Result<()> {
        let is_shared = |option: &str| {
            includes(
                Settings::augment_args(clap::Command::new("")).get_arguments(),
                option,
            )
        };
        for option in self
            .given
            .iter()
            .filter(|option| !OF_THE_RUN.contains(&option.as_str()))
        {
            let obeys = |each: &dyn Experiment| match is_shared(option) {
                true => each.follows(option),
                false => includes(&own_options(each), option),
            };
            let others: Vec<_> = all
                .iter()
                .filter(|each| obeys(&***each))
                .map(|each| each.name())
                .collect();
            let is_obeyed = chosen.iter().any(|each| obeys(*each));
            ensure!(
                is_obeyed,
                "--{option} has no meaning for the experiments of this run; it is for {}",
                others.join(", ")
            );
        }
        Ok(())
    }
}

fn own_options(experiment: &dyn Experiment) -> Vec<clap::Arg> {
    experiment
        .options(clap::Command::new(""))
        .get_arguments()
        .cloned()
        .collect()
}

fn includes<'a>(options: impl IntoIterator<Item = &'a clap::Arg>, long: &str) -> bool {
    options
        .into_iter()
        .any(|option| option.get_long() == Some(long))
}
