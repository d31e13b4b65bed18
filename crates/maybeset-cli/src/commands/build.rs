//! `maybeset build`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};
use maybeset::prelude::*;
use maybeset_input::{parse_count, parse_rate};

use crate::filling::Filling;
use crate::input::{Chunks, Inputs, KeyArgs};
use crate::recipe::{Kind, Recipe, first_capacity};
use crate::store::{self, Destination, OutputArgs};

const DEFAULT_FPR: f64 = 0.01;

const EXAMPLES: &str = "\
Examples:
  maybeset build names.txt -o names.mset
  maybeset build names.txt -o names.mset --capacity 100M --fpr 0.1%
  gzip -dc urls.gz | maybeset build -o urls.mset
  maybeset build more.txt -o more.mset --like names.mset";

/// Make a filter from lists of keys
///
/// For regular files, or with --capacity, it is a blocked filter (classic at rates below 1e-4). For a
/// pipe of unknown length it is a scalable one.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Build {
    #[command(flatten)]
    output: OutputArgs,

    /// The false-positive rate, such as 0.001, 1e-6 or 1% [default: 0.01]
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    fpr: Option<f64>,

    /// The number of keys to make room for, such as 1e6 or 100M [default: those read]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    capacity: Option<u64>,

    /// The kind of filter
    #[arg(long)]
    kind: Option<Kind>,

    /// The hash seed; one seed always gives the same file [default: random]
    #[arg(long, value_name = "S", value_parser = parse_count, conflicts_with = "like")]
    seed: Option<u64>,

    /// Take the kind, size and seed of another filter, so that the two can be merged
    #[arg(long, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    like: Option<PathBuf>,

    #[command(flatten)]
    keys: KeyArgs,
}

impl Build {
    pub fn run(self) -> Result<()> {
        let path = &self.output.output;
        let mut inputs = self.keys.input.open()?;
        let destination = Destination::reserve(&self.output)?;
        if let Some(replaced) = destination.replaced() {
            // A filter cannot give the list back.
            inputs.check_none_is(replaced)?;
        }
        let filter = match &self.like {
            Some(model) => self.empty_like(model)?,
            None => self
                .recipe(&mut inputs)?
                .build()
                .with_context(|| store::name(path))?,
        };

        let bar = inputs.progress("building");
        let mut chunks = Chunks::start(inputs, self.keys.rule(), *filter.hasher(), bar)?;
        let mut filling = Filling::new(filter, 0);
        while let Some(chunk) = chunks.next()? {
            filling
                .insert(&chunk.keys.hashes)
                .with_context(|| store::name(path))?;
        }

        let Some(overfill) = filling.overfill() else {
            return destination.save(&filling.filter);
        };
        let command = Recipe {
            seed: self.seed,
            ..overfill.remedy
        }
        .command(&self.keys.words(), path);
        let advice = match self.like {
            Some(_) => "This holds them; to merge other filters with it, build those --like it",
            None => "This holds them",
        };
        Err(overfill.error(advice, &command).context(store::name(path)))
    }

    fn recipe(&self, inputs: &mut Inputs) -> Result<Recipe> {
        let fpr = self.fpr.unwrap_or(DEFAULT_FPR);
        let has_size = self.capacity.is_some() || inputs.are_regular_files();
        let kind = self.kind.unwrap_or(if has_size {
            Kind::fixed_for(fpr)
        } else {
            Kind::Scalable
        });
        let capacity = match self.capacity {
            Some(capacity) => capacity,
            None if kind == Kind::Scalable && !has_size => first_capacity(fpr),
            None => {
                inputs.spool(store::directory(&self.output.output))?;
                let keys = inputs.count(|batch| match self.keys.raw {
                    true => batch.lines().filter(|line| !line.text().is_empty()).count(),
                    false => batch.keys().count(),
                })?;
                keys.max(1)
            }
        };
        Ok(Recipe {
            kind,
            capacity,
            fpr,
            seed: self.seed,
        })
    }

    fn empty_like(&self, model: &Path) -> Result<AnyFilter> {
        let mut filter = store::load(model)?;
        let target = filter.target();
        let options = [
            (
                "--kind",
                self.kind.is_some_and(|kind| kind != Kind::of(&filter)),
            ),
            (
                "--capacity",
                self.capacity.is_some() && self.capacity != target.map(|target| target.capacity),
            ),
            (
                "--fpr",
                self.fpr.is_some() && self.fpr != target.map(|target| target.fpr),
            ),
        ];
        if let Some((option, _)) = options.into_iter().find(|&(_, differs)| differs) {
            bail!(
                "{}: was built with another {option}, which --like would copy",
                store::name(model)
            );
        }
        filter.clear();
        Ok(filter)
    }
}
