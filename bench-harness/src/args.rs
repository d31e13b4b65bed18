//! The command line.

mod list;

use std::ffi::OsString;
use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::list::Step::{self, Add, Multiply};
use crate::experiment::Experiment;
use crate::settings::{Preset, Settings};

const LISTS: &str = "\
Lists:
  4,8,16          values; counts may be written 1e6, 1_000_000, 100M or 2^20, and rates 1%
  1..16           a range with both its ends; --m and --load double, --n and --fpr go by tens
  4..24:2         a range with a step
  2^10..2^30:x4   a range with a factor

Examples:
  maybeset-bench
  maybeset-bench fpr --variants classic,blocked --k 1..12 --bits-per-key 8,16
  maybeset-bench sizing --n 1..1e8 --fpr 10%..1e-6 --out reports/sizing
  maybeset-bench plot reports/latest";

/// One occurrence of a list option. The alias keeps clap from taking it for many occurrences.
type List<T> = Vec<T>;

/// Measures Bloom filters against their theory and their peers, and writes raw CSV, SVG plots and
/// a report.
#[derive(Debug, Parser)]
#[command(name = "maybeset-bench", version, after_help = LISTS)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The experiments to run; without any, all of them
    #[arg(value_name = "EXPERIMENT")]
    pub experiments: Vec<String>,
    /// How much to measure
    #[arg(long, value_enum, default_value_t)]
    preset: Preset,
    /// Where to write; an earlier run there is replaced
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    pub out: PathBuf,
    /// Use the distinct lines of this file as keys
    #[arg(long, value_name = "FILE")]
    keys: Option<PathBuf>,
    /// The filters to measure, by name
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    variants: Vec<String>,
    /// Hash functions
    #[arg(long, short, value_name = "LIST", value_parser = within(1_u64..=1024, Add(1.0)))]
    k: Vec<List<u64>>,
    /// Bits of filter for each key
    #[arg(long, value_name = "LIST", value_parser = within(0.1..=1024.0, Add(1.0)))]
    bits_per_key: Vec<List<f64>>,
    /// Filter sizes in bits
    #[arg(long, short, value_name = "LIST", value_parser = within(1..=u64::MAX, Multiply(2.0)))]
    m: Vec<List<u64>>,
    /// Numbers of keys
    #[arg(long, short, value_name = "LIST", value_parser = within(1_u64..=1 << 50, Multiply(10.0)))]
    n: Vec<List<u64>>,
    /// Target false-positive rates
    #[arg(long, value_name = "LIST", value_parser = within(1e-18..=0.999, Multiply(10.0)))]
    fpr: Vec<List<f64>>,
    /// Keys inserted, as multiples of the capacity
    #[arg(long, value_name = "LIST", value_parser = within(0.001..=1000.0, Multiply(2.0)))]
    load: Vec<List<f64>>,
    /// Shares of timed lookups that are for present keys
    #[arg(long, value_name = "LIST", value_parser = within(0.0..=1.0, Add(0.25)))]
    hit_ratio: Vec<List<f64>>,
    /// Numbers of threads, for `threads`
    #[arg(long, value_name = "LIST", value_parser = within(1_u64..=1024, Add(1.0)))]
    threads: Vec<List<u64>>,
    /// Growth factors, for `growth`
    #[arg(long, value_name = "LIST", value_parser = within(1.0..=1024.0, Multiply(2.0)))]
    growth: Vec<List<f64>>,
    /// Tightening ratios, for `growth`
    #[arg(long, value_name = "LIST", value_parser = within(0.001..=0.999, Add(0.1)))]
    tightening: Vec<List<f64>>,
    /// Master seeds; each repeats every cell, and the report pools them
    #[arg(long, value_name = "LIST", default_value = "1", value_parser = within(0..=u64::MAX, Add(1.0)))]
    seed: Vec<List<u64>>,
    /// Independently seeded filters in each rate cell [default: 4 to 10,000, by size]
    #[arg(long, value_name = "COUNT", value_parser = count(2..=1_000_000))]
    filters: Option<u64>,
    /// The most queries to spend on one rate cell [default: by preset]
    #[arg(long, value_name = "COUNT", value_parser = count(1..=1 << 50))]
    queries: Option<u64>,
    /// Record a row for every filter, even in cells of thousands
    #[arg(long)]
    every_filter: bool,
    #[command(flatten)]
    slice: crate::timing::Slice,
    #[command(flatten)]
    stores: crate::experiments::stores::Choice,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Redraw the plots and the report of an earlier run from its CSV files and manifest
    Plot {
        /// The run's directory
        dir: PathBuf,
    },
}

impl Args {
    pub fn read(
        words: &[OsString],
        experiments: &[Box<dyn Experiment>],
    ) -> clap::error::Result<Self> {
        let names = experiments
            .iter()
            .map(|each| PossibleValue::new(each.name()).help(each.about()));
        let names = PossibleValuesParser::new(names);
        let command = Self::command()
            .no_binary_name(true)
            .mut_arg("experiments", |arg| arg.value_parser(names));
        Self::from_arg_matches(&command.try_get_matches_from(words)?)
    }

    pub fn settings(&self) -> Settings {
        let variants: Vec<String> = self
            .variants
            .iter()
            .map(|name| name.trim().to_owned())
            .collect();
        let narrowed = |lists| {
            Some(
                merged::<u64>(lists)?
                    .into_iter()
                    .map(|value| value as u32)
                    .collect(),
            )
        };
        Settings {
            preset: self.preset,
            variants: (!variants.is_empty()).then_some(variants),
            k: narrowed(&self.k),
            bits_per_key: merged(&self.bits_per_key),
            m: merged(&self.m),
            n: merged(&self.n),
            fpr: merged(&self.fpr),
            load: merged(&self.load),
            hit_ratio: merged(&self.hit_ratio),
            threads: merged(&self.threads)
                .map(|all| all.into_iter().map(|count| count as usize).collect()),
            growth: merged(&self.growth),
            tightening: merged(&self.tightening),
            seeds: merged(&self.seed).unwrap_or_default(),
            keys: self.keys.clone(),
            filters: self.filters,
            queries: self.queries,
            every_filter: self.every_filter,
            slice: self.slice.clone(),
            stores: self.stores.clone(),
        }
    }
}

fn merged<T: list::Value>(lists: &[List<T>]) -> Option<Vec<T>> {
    let mut values = lists.concat();
    values.sort_by(|a, b| a.partial_cmp(b).expect("lists hold no NaN"));
    values.dedup();
    (!values.is_empty()).then_some(values)
}

fn within<T: list::Value + Debug>(
    allowed: RangeInclusive<T>,
    usual: Step,
) -> impl Fn(&str) -> Result<List<T>, String> + Clone {
    move |text| {
        let values = list::parse(text, usual).map_err(|error| format!("{error:#}"))?;
        match values.iter().find(|value| !allowed.contains(*value)) {
            Some(value) => Err(format!(
                "{value:?} is not between {:?} and {:?}",
                allowed.start(),
                allowed.end()
            )),
            None => Ok(values),
        }
    }
}

fn count(allowed: RangeInclusive<u64>) -> impl Fn(&str) -> Result<u64, String> + Clone {
    let list = within(allowed, Add(1.0));
    move |text| match list(text)?[..] {
        [count] => Ok(count),
        _ => Err("expected one number".to_owned()),
    }
}
