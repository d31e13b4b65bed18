//! The arguments of a run, as experiments see them and as the manifest keeps them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::records::least;

/// How much to measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// A first look: under two minutes on two cores.
    #[default]
    Quick,
    /// Finer sweeps and tighter intervals: under thirty minutes on two cores.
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// How much to measure.
    pub preset: Preset,
    /// The contenders to measure, by name.
    pub variants: Option<Vec<String>>,
    /// Hash functions.
    pub k: Option<Vec<u32>>,
    /// Bits of filter for each key.
    pub bits_per_key: Option<Vec<f64>>,
    /// Filter sizes in bits (counters, for a counting filter).
    pub m: Option<Vec<u64>>,
    /// Numbers of keys.
    pub n: Option<Vec<u64>>,
    /// Target false-positive rates.
    pub fpr: Option<Vec<f64>>,
    /// Keys inserted, as multiples of the capacity.
    pub load: Option<Vec<f64>>,
    /// Shares of lookups that are for present keys.
    pub hit_ratio: Option<Vec<f64>>,
    /// Numbers of threads.
    pub threads: Option<Vec<usize>>,
    /// Growth factors of a scalable filter.
    pub growth: Option<Vec<f64>>,
    /// Tightening ratios of a scalable filter.
    pub tightening: Option<Vec<f64>>,
    /// Master seeds. Each is a full replicate of every cell, and reports pool them.
    pub seeds: Vec<u64>,
    /// A file of the user's own keys.
    pub keys: Option<PathBuf>,
    /// Independently seeded filters in each rate cell.
    pub filters: Option<u64>,
    /// The most queries to spend on one rate cell.
    pub queries: Option<u64>,
    /// Whether every filter gets its own row, even in cells of thousands.
    pub every_filter: bool,
    /// The part of the timing matrix that `targets` measures.
    pub(crate) slice: crate::timing::Slice,
    /// The exact stores that `stores` times.
    pub(crate) stores: crate::experiments::stores::Choice,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            preset: Preset::Quick,
            variants: None,
            k: None,
            bits_per_key: None,
            m: None,
            n: None,
            fpr: None,
            load: None,
            hit_ratio: None,
            threads: None,
            growth: None,
            tightening: None,
            seeds: vec![1],
            keys: None,
            filters: None,
            queries: None,
            every_filter: false,
            slice: crate::timing::Slice::default(),
            stores: crate::experiments::stores::Choice::default(),
        }
    }
}

impl Settings {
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
            .is_none_or(|names| names.iter().any(|name| name == contender))
    }
}

/// The value of an axis that a sweep does not vary: the given one nearest to its usual one.
pub fn nearest<T: Copy>(given: &Option<Vec<T>>, usual: T, size: impl Fn(T) -> f64) -> T {
    let distance = |&value: &T| libm::log(size(value) / size(usual)).abs();
    least(given.iter().flatten().copied(), distance).unwrap_or(usual)
}
