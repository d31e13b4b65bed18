//! The options that experiments share. An experiment's own are in its module.

mod list;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::ArgAction::Append;
use clap::{ArgMatches, FromArgMatches};

use self::Step::{Add, Multiply};
pub use self::list::{List, Step, Value, merged, within};
use crate::contender::{Call, Operation, Parameter};
use crate::workload::{KeyFormat, KeyKind};

/// How much to measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Preset {
    /// A first look: under two minutes on two cores.
    #[default]
    Quick,
    /// Finer sweeps and tighter intervals: about fifteen minutes on two cores.
    Paper,
}

impl Preset {
    /// The one of two values that belongs to this preset.
    pub fn pick<T>(self, quick: T, paper: T) -> T {
        match self {
            Self::Quick => quick,
            Self::Paper => paper,
        }
    }
}

/// What the user asked for. An axis left at `None` takes each experiment's own default.
///
/// Lists are never empty. Numeric ones are ascending and hold no repeats.
#[derive(Clone, Debug, PartialEq, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// How much to measure
    #[arg(long, value_enum, default_value_t)]
    pub preset: Preset,
    /// The filters to measure, by name
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = trimmed)]
    pub variants: Option<Vec<String>>,
    /// Values for a parameter that a filter declares, such as slots=2,4,8
    #[arg(long, value_name = "NAME=LIST", value_parser = parameter)]
    pub(crate) set: Vec<Parameter>,
    /// Master seeds; each repeats every cell, and the report pools them
    #[arg(long = "seed", value_name = "LIST", action = Append, required = false, default_value = "1", value_parser = within(0..=u64::MAX, Add(1.0)))]
    pub seeds: List<u64>,
    /// Hash functions
    #[arg(long, short, value_name = "LIST", action = Append, value_parser = within(1_u32..=1024, Add(1.0)))]
    pub k: Option<List<u32>>,
    /// Bits of filter per key
    #[arg(long, value_name = "LIST", action = Append, value_parser = within(0.1..=1024.0, Add(1.0)))]
    pub bits_per_key: Option<List<f64>>,
    /// Filter sizes in bits (counters, for a counting filter)
    #[arg(long, short, value_name = "LIST", action = Append, value_parser = within(1..=u64::MAX, Multiply(2.0)))]
    pub m: Option<List<u64>>,
    /// Numbers of keys
    #[arg(long, short, value_name = "LIST", action = Append, value_parser = within(1_u64..=1 << 50, Multiply(10.0)))]
    pub n: Option<List<u64>>,
    /// Target false-positive rates
    #[arg(long, value_name = "LIST", action = Append, value_parser = within(1e-18..=0.999, Multiply(10.0)))]
    pub fpr: Option<List<f64>>,
    /// Keys inserted, as multiples of the capacity
    #[arg(long, value_name = "LIST", action = Append, value_parser = within(0.001..=1000.0, Multiply(2.0)))]
    pub load: Option<List<f64>>,
    /// Use the distinct keys of this file
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "key_kinds",
        help_heading = "Workloads"
    )]
    pub keys: Option<PathBuf>,
    /// Replay the keys of this file as the queries, with their repeats and order
    #[arg(long, value_name = "FILE", requires = "keys", conflicts_with_all = ["zipf", "hit_ratio"], help_heading = "Workloads")]
    pub query_keys: Option<PathBuf>,
    /// How the files of --keys and --query-keys hold their keys
    #[arg(
        long,
        value_enum,
        default_value_t,
        requires = "keys",
        help_heading = "Workloads"
    )]
    pub key_format: KeyFormat,
    /// Kinds of generated key
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        help_heading = "Workloads"
    )]
    pub key_kinds: Option<Vec<KeyKind>>,
    /// Draw queries from a Zipf distribution with this exponent
    #[arg(long, value_name = "S", value_parser = one(0.0..=16.0), help_heading = "Workloads")]
    pub zipf: Option<f64>,
    /// Independently seeded filters in each cell [default: 4 to 10,000, by size]
    #[arg(long, value_name = "COUNT", value_parser = one(2_u64..=1_000_000), help_heading = "Rates")]
    pub filters: Option<u64>,
    /// The most queries to spend on one cell [default: by preset]
    #[arg(long, value_name = "COUNT", value_parser = one(1_u64..=1 << 50), help_heading = "Rates")]
    pub queries: Option<u64>,
    /// Record a row for every filter, even in cells of thousands
    #[arg(long, help_heading = "Rates")]
    pub every_filter: bool,
    /// Shares of timed lookups that are for members
    #[arg(long, value_name = "LIST", action = Append, value_parser = within(0.0..=1.0, Add(0.25)), help_heading = "Timings")]
    pub hit_ratio: Option<List<f64>>,
    /// The operations to time
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        help_heading = "Timings"
    )]
    pub operations: Option<Vec<Operation>>,
    /// The calls to time: chain, single, batch, iterator, dyn, avx2, rayon, or batch-N for N keys per call
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        help_heading = "Timings"
    )]
    pub calls: Option<Vec<Call>>,
}

impl Settings {
    /// Reads the settings, with all occurrences of each list merged.
    pub(crate) fn read(matches: &ArgMatches) -> clap::error::Result<Self> {
        fn all<T: Value + Send + Sync + 'static>(matches: &ArgMatches, id: &str) -> Option<Vec<T>> {
            merged(
                &matches
                    .get_many::<List<T>>(id)?
                    .cloned()
                    .collect::<Vec<_>>(),
            )
        }
        let mut settings = Self {
            seeds: all(matches, "seeds").unwrap_or_default(),
            k: all(matches, "k"),
            bits_per_key: all(matches, "bits_per_key"),
            m: all(matches, "m"),
            n: all(matches, "n"),
            fpr: all(matches, "fpr"),
            load: all(matches, "load"),
            hit_ratio: all(matches, "hit_ratio"),
            ..Self::from_arg_matches(matches)?
        };
        sort_distinct(&mut settings.key_kinds);
        sort_distinct(&mut settings.operations);
        sort_distinct(&mut settings.calls);
        Ok(settings)
    }

    /// The values of one axis: those given, or else this preset's default.
    pub fn axis<T: Clone>(&self, given: &Option<Vec<T>>, quick: &[T], paper: &[T]) -> Vec<T> {
        given
            .as_deref()
            .unwrap_or(self.preset.pick(quick, paper))
            .to_vec()
    }

    /// Whether `--variants` lets this contender run.
    pub fn wants(&self, contender: &str) -> bool {
        self.variants
            .as_ref()
            .is_none_or(|names| crate::contender::is_named(contender, names))
    }
}

fn sort_distinct<T: Ord>(values: &mut Option<Vec<T>>) {
    if let Some(values) = values {
        values.sort_unstable();
        values.dedup();
    }
}

fn trimmed(text: &str) -> Result<String, String> {
    Ok(text.trim().to_owned())
}

fn one<T: Value>(allowed: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone {
    let list = within(allowed, Add(1.0));
    move |text| match list(text)?[..] {
        [value] => Ok(value),
        _ => Err("expected one number".to_owned()),
    }
}

fn parameter(text: &str) -> Result<Parameter, String> {
    let (name, list) = text
        .split_once('=')
        .ok_or("expected NAME=LIST, such as slots=2,4")?;
    let values = within(f64::MIN..=f64::MAX, Add(1.0))(list)?;
    Ok((
        name.trim().to_owned(),
        merged(&[values]).unwrap_or_default(),
    ))
}

/// The given value that is nearest to the usual one, by ratio.
pub fn nearest<T: Copy>(given: &Option<Vec<T>>, usual: T, size: impl Fn(T) -> f64) -> T {
    let distance = |&value: &T| libm::log(size(value) / size(usual)).abs();
    crate::records::least(given.iter().flatten().copied(), distance).unwrap_or(usual)
}
