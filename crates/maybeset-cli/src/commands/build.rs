//! `maybeset build`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueHint};
use maybeset::build::Kind;
use maybeset::prelude::*;
use maybeset_input::{parse_count, parse_rate};

use crate::description::Description;
use crate::filling::Filling;
use crate::input::{Chunks, Inputs, KeyArgs};
use crate::kinds;
use crate::recipe::{Recipe, first_capacity};
use crate::store::{self, Destination, OutputArgs};
use crate::summary::Summary;
use crate::window::Window;

const DEFAULT_FPR: f64 = 0.01;

const EXAMPLES: &str = "\
Examples:
  maybeset build names.txt -o names.mset
  maybeset build names.txt -o names.mset --capacity 100M --fpr 0.1%
  maybeset build users.csv.gz -f email -i -o emails.mset
  maybeset build hosts.txt -w -f 2 --comment '#' -o hosts.mset
  maybeset build blocklist.txt -o blocklist.mset --kind fuse --fpr 1e-6
  maybeset build visitors.txt -o today.mset --window 24h
  maybeset build more.txt -o more.mset --like names.mset";

/// Make a filter from lists of keys
///
/// For regular files, or with --capacity, it is a blocked filter. For a pipe of unknown length it
/// is a scalable one.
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
    #[arg(long, value_parser = kinds::parser())]
    kind: Option<Kind>,

    /// Forget keys after this many more, such as 1M, or after this time, such as 24h
    #[arg(long, value_name = "N|TIME", value_parser = Window::parse)]
    window: Option<Window>,

    /// The hash seed; one seed always gives the same file [default: random]
    #[arg(long, value_name = "S", value_parser = parse_count, conflicts_with = "like")]
    seed: Option<u64>,

    /// Ignore ASCII case, here and in every later use of the filter
    #[arg(short, long)]
    ignore_case: bool,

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
            inputs.check_none_is(&replaced)?;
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
        let mut whole_list = filter.kind().holds_fixed_list().then(Vec::new);
        let mut filling = Filling::new(filter, 0);
        let mut summary = Summary::default();
        while let Some(chunk) = chunks.next()? {
            summary.count(chunk, self.keys.rule());
            match &mut whole_list {
                Some(hashes) => hashes.extend_from_slice(&chunk.keys.hashes),
                None => filling
                    .insert(&chunk.keys.hashes)
                    .with_context(|| store::name(path))?,
            }
        }
        drop(chunks);
        if summary.keys == 0 {
            self.check_empty_is_meant()?;
        }
        if let Some(hashes) = whole_list.filter(|hashes| !hashes.is_empty()) {
            let built = filling.filter.refill_unchecked(hashes);
            built.with_context(|| store::name(path))?;
        }

        if let Some(window) = filling.outrun_window().filter(|_| self.window.is_none()) {
            bail!(
                "{}: it would remember only {window}; give --window {} if that is meant, \
                 or a larger --capacity",
                store::name(path),
                window.word()
            );
        }
        let Some(overfill) = filling.overfill() else {
            destination.save(&filling.filter)?;
            summary.show(|| Description::of(&filling.filter));
            return Ok(());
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

    /// No keys usually means that a download or an earlier command in the pipeline failed.
    fn check_empty_is_meant(&self) -> Result<()> {
        let path = &self.output.output;
        let name = store::name(path);
        ensure!(
            !path.exists(),
            "{name}: the input has no keys, so the file was not replaced"
        );
        ensure!(
            self.capacity.is_some(),
            "{name}: the input has no keys; give --capacity to make an empty filter"
        );
        Ok(())
    }

    fn recipe(&self, inputs: &mut Inputs) -> Result<Recipe> {
        let fpr = self.fpr.unwrap_or(DEFAULT_FPR);
        let has_size = self.capacity.is_some() || inputs.are_regular_files();
        if let Some(window) = self.window {
            return self.recipe_with(window, fpr);
        }
        let kind = self.kind.unwrap_or(if has_size {
            kinds::blocked()
        } else {
            kinds::scalable()
        });
        let capacity = match self.capacity {
            Some(capacity) => capacity,
            None if kind == kinds::scalable() && !has_size => first_capacity(fpr),
            // It is sized once it has the whole list.
            None if kind.holds_fixed_list() => 1,
            None => {
                inputs.spool(store::directory(&self.output.output))?;
                inputs.count(self.keys.rule())?.max(1)
            }
        };
        Ok(Recipe {
            kind,
            capacity,
            period: None,
            fpr,
            seed: self.seed,
            ignores_case: self.ignore_case,
        })
    }

    fn recipe_with(&self, window: Window, fpr: f64) -> Result<Recipe> {
        let recipe = Recipe::for_stream(Some(window), fpr, self.ignore_case);
        let (kind, capacity) = (
            self.kind.unwrap_or(recipe.kind),
            self.capacity.unwrap_or(recipe.capacity),
        );
        ensure!(
            kind.expires,
            "a {kind} filter never forgets, so it takes no --window"
        );
        ensure!(
            window.keys().is_none_or(|keys| keys == capacity),
            "a --window of keys is the filter's capacity, so leave out --capacity"
        );
        Ok(Recipe {
            kind,
            capacity,
            seed: self.seed,
            ..recipe
        })
    }

    fn empty_like(&self, model: &Path) -> Result<AnyFilter> {
        let mut filter = store::load(model)?;
        let target = filter.target();
        let options = [
            (
                "--kind",
                self.kind.is_some_and(|kind| kind != kinds::of(&filter)),
            ),
            (
                "--capacity",
                self.capacity.is_some() && self.capacity != target.map(|target| target.capacity),
            ),
            (
                "--window",
                self.window.is_some() && self.window != Window::of(&filter),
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
        ensure!(
            !self.ignore_case || filter.hasher().ignores_ascii_case(),
            "{}: was built without -i, which --like would copy",
            store::name(model)
        );
        filter.clear();
        Ok(filter)
    }
}
