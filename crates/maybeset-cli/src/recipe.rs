//! What a new filter is made from.

use std::path::Path;

use maybeset::Error;
use maybeset::build::Kind;
use maybeset::key::HashKind;
use maybeset::prelude::*;

use crate::text;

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
    pub fpr: f64,
    pub seed: Option<u64>,
    pub ignores_case: bool,
}

impl Recipe {
    /// An empty filter.
    pub fn build(self) -> Result<AnyFilter, Error> {
        let builder = self.kind.builder().capacity(self.capacity).fpr(self.fpr);
        let builder = self.seed.map_or(builder, |seed| builder.seed(seed));
        // Every key is text, and files of one seed must go on merging with those of earlier releases.
        let builder = builder.hash(HashKind::Xxh3);
        builder.ignore_ascii_case(self.ignores_case).build()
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
