//! What a new filter is made from.

use std::fmt;
use std::path::Path;

use clap::ValueEnum;
use maybeset::Error;
use maybeset::prelude::*;
use serde::Serialize;

use crate::text;

/// Below this rate a blocked filter needs over a fifth more space than a classic one.
const LOWEST_BLOCKED_FPR: f64 = 1e-4;

/// The first stage of a scalable filter for an input of unknown length. It takes a few hundred
/// kilobytes, and nine more stages reach 100 million keys.
pub fn first_capacity(fpr: f64) -> u64 {
    // At the very lowest rates, the hash allows fewer keys than that in all.
    let smallest = ScalableFilter::builder().capacity(1).fpr(fpr).plan();
    smallest.map_or(1, |plan| plan.max_keys().min(100_000))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The smallest
    Classic,
    /// Can remove keys, in four times the space
    Counting,
    /// Grows, and keeps its rate at any size
    Scalable,
    /// The fastest: one cache line per key
    Blocked,
}

impl Kind {
    pub fn of(filter: &AnyFilter) -> Self {
        match filter {
            AnyFilter::Classic(_) => Self::Classic,
            AnyFilter::Counting(_) => Self::Counting,
            AnyFilter::Blocked(_) => Self::Blocked,
            AnyFilter::Scalable(_) | AnyFilter::ScalableBlocked(_) => Self::Scalable,
            _ => unreachable!("the library has no other variant"),
        }
    }

    /// The best kind for a known number of keys that are never removed.
    pub fn fixed_for(fpr: f64) -> Self {
        if fpr < LOWEST_BLOCKED_FPR {
            Self::Classic
        } else {
            Self::Blocked
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(
            self.to_possible_value()
                .expect("no kind is hidden")
                .get_name(),
        )
    }
}

#[derive(Clone, Copy)]
pub struct Recipe {
    pub kind: Kind,
    pub capacity: u64,
    pub fpr: f64,
    pub seed: Option<u64>,
    pub ignores_case: bool,
}

impl Recipe {
    /// An empty filter.
    pub fn build(self) -> Result<AnyFilter, Error> {
        macro_rules! build {
            ($filter:ty) => {{
                let builder = <$filter>::builder().capacity(self.capacity).fpr(self.fpr);
                self.seed
                    .map_or(builder, |seed| builder.seed(seed))
                    .ignore_ascii_case(self.ignores_case)
                    .build()?
                    .into()
            }};
        }
        Ok(match self.kind {
            Kind::Classic => build!(ClassicFilter),
            Kind::Counting => build!(CountingFilter),
            Kind::Scalable => build!(ScalableFilter),
            Kind::Blocked => build!(BlockedFilter),
        })
    }

    /// The command that builds this filter at `output` from `inputs`, which are shell words.
    pub fn command(self, inputs: &[String], output: &Path) -> String {
        let Self {
            kind,
            capacity,
            fpr,
            seed,
            ignores_case,
        } = self;
        let mut words = vec!["maybeset build".to_owned()];
        words.extend_from_slice(inputs);
        words.push(format!("-o {}", text::path_word(output)));
        words.extend(output.exists().then(|| "--force".to_owned()));
        words.push(format!(
            "--kind {kind} --capacity {capacity} --fpr {}",
            text::rate_word(fpr)
        ));
        words.extend(seed.map(|seed| format!("--seed {seed}")));
        words.extend(ignores_case.then(|| "-i".to_owned()));
        words.join(" ")
    }
}
