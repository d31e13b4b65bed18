//! What a new filter is made from.

use std::path::Path;
use std::time::Duration;

use maybeset::Error;
use maybeset::build::Kind;
use maybeset::key::HashKind;
use maybeset::prelude::*;

use crate::window::{self, Window};
use crate::{kinds, text};

/// The first stage of a scalable filter for an input of unknown length. It takes a few hundred
/// kilobytes, and nine more stages reach 100 million keys.
pub fn first_capacity(fpr: f64) -> u64 {
    // At the very lowest rates, the hash allows fewer keys than that in all.
    let smallest = ScalableFilter::builder().capacity(1).fpr(fpr).plan();
    smallest.map_or(1, |plan| plan.max_keys().min(100_000))
}

#[derive(Clone, Copy)]
pub struct Recipe {
    pub kind: Kind,
    pub capacity: u64,
    pub period: Option<Duration>,
    pub fpr: f64,
    pub seed: Option<u64>,
    pub ignores_case: bool,
}

impl Recipe {
    /// A filter for a stream of unknown length. It grows, unless it has a `window` of keys.
    pub fn for_stream(window: Option<Window>, fpr: f64, ignores_case: bool) -> Self {
        Self {
            kind: window.map_or_else(kinds::scalable, |_| kinds::expiring()),
            capacity: match window {
                None => first_capacity(fpr),
                Some(Window::Keys(keys)) => keys,
                // It holds more than one period's keys, and those too must be within the hash's limit.
                Some(Window::Time(_)) => first_capacity(fpr) / 2,
            },
            period: window.and_then(Window::period),
            fpr,
            seed: None,
            ignores_case,
        }
    }

    /// An empty filter.
    pub fn build(self) -> Result<AnyFilter, Error> {
        let builder = self.kind.builder().capacity(self.capacity).fpr(self.fpr);
        let builder = self.seed.map_or(builder, |seed| builder.seed(seed));
        // Every key is text, and files of one seed must go on merging with those of earlier releases.
        let builder = builder.hash(HashKind::Xxh3);
        let builder = self.period.map_or(builder, |period| builder.period(period));
        let mut filter = builder.ignore_ascii_case(self.ignores_case).build()?;
        window::keep_time(&mut filter);
        Ok(filter)
    }

    /// The command that builds this filter at `output` from `inputs`, which are shell words.
    pub fn command(self, inputs: &[String], output: &Path) -> String {
        let Self {
            kind,
            capacity,
            period,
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
        words.extend(period.map(|period| format!("--window {}", Window::Time(period).word())));
        words.extend(seed.map(|seed| format!("--seed {seed}")));
        words.extend(ignores_case.then(|| "-i".to_owned()));
        words.join(" ")
    }
}
