//! `maybeset dedupe`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use maybeset::prelude::*;
use maybeset::{HashKind, KeyHasher};
use maybeset_input::parse_rate;
use same_file::Handle;

use crate::input::{Chunk, Chunks, DistinctCounter, InputArgs, Inputs, KeyRule};
use crate::output::{self, Printer};
use crate::recipe::{Recipe, first_capacity};
use crate::seen::{Delivery, Memory, State};
use crate::store::{self, Lock};
use crate::{kinds, progress, text};

const EXAMPLES: &str = "\
Examples:
  maybeset dedupe --fpr 1e-9 urls.txt > distinct.txt
  tail -f crawl.log | maybeset dedupe --fpr 1e-9 --state seen.mset
  maybeset dedupe --fpr 1e-9 -f email -i visits.csv";

/// Print the lines not seen before
///
/// A repeated line is never printed. A new line is wrongly dropped at no more than the rate given.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Dedupe {
    /// The share of new lines that may be dropped, such as 1e-9
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    fpr: f64,

    /// Remember the lines printed in this file, from one run to the next
    #[arg(long, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    state: Option<PathBuf>,

    /// Ignore ASCII case; a state records this
    #[arg(short, long)]
    ignore_case: bool,

    #[command(flatten)]
    input: InputArgs,
}

impl Dedupe {
    pub fn run(self) -> Result<()> {
        let inputs = self.input.open()?.with_whole_records();
        inputs.check_none_is_printed_to()?;
        match &self.state {
            Some(path) => self.with_state(inputs, path),
            None => self.without_state(inputs),
        }
    }

    fn without_state(&self, inputs: Inputs) -> Result<()> {
        let lines = inputs
            .are_regular_files()
            .then(|| self.count_distinct(&inputs))
            .transpose()?;
        let mut seen = Memory::new(self.fpr, lines, self.ignore_case)?;
        print_new(inputs, seen.hasher(), output::stdout()?, |chunk, is_new| {
            let inserted = seen.insert(&chunk.keys.hashes, is_new);
            inserted.context(chunk.source.clone())
        })
    }

    fn with_state(&self, inputs: Inputs, path: &Path) -> Result<()> {
        let delivery = Delivery::new()?;
        let stdout = delivery.writer()?;
        let (filter, lock) = self.open_state(path)?;
        let hasher = *filter.hasher();
        let state = State::new(filter, lock, delivery)?;
        let printed = print_new(inputs, hasher, stdout, |chunk, is_new| {
            state.choose(chunk, is_new)
        });
        state.close(printed)
    }

    fn open_state(&self, path: &Path) -> Result<(AnyFilter, Lock)> {
        let lock = if path.exists() {
            Lock::acquire(path)?
        } else {
            Lock::acquire_new(path)?
        };
        if !path.exists() {
            lock.save(&self.empty_state()?)?;
        }
        ensure!(
            output::file() != Some(Handle::from_path(path)?),
            "{}: is both the state and the output",
            store::name(path)
        );
        let filter = lock.load()?;
        self.check_suits(&filter)
            .with_context(|| store::name(path))?;
        Ok((filter, lock))
    }

    fn empty_state(&self) -> Result<AnyFilter> {
        let recipe = Recipe {
            kind: kinds::scalable(),
            capacity: first_capacity(self.fpr),
            fpr: self.fpr,
            seed: None,
            ignores_case: self.ignore_case,
        };
        recipe.build().context("--fpr")
    }

    fn count_distinct(&self, inputs: &Inputs) -> Result<u64> {
        let hasher = KeyHasher::new(HashKind::Xxh3, 0).ignoring_ascii_case(self.ignore_case);
        let bar = inputs.progress("counting");
        let mut chunks = Chunks::start(inputs.clone(), KeyRule::Whole, hasher, bar)?;
        let mut counter = DistinctCounter::default();
        // The second pass meets any error again, after printing the lines before it.
        while let Ok(Some(chunk)) = chunks.next() {
            counter.add(&chunk.keys.hashes);
        }
        Ok(counter.upper_estimate())
    }

    fn check_suits(&self, filter: &AnyFilter) -> Result<()> {
        let kind = kinds::of(filter);
        ensure!(
            kinds::grows(kind),
            "a {kind} filter cannot keep every line at one rate; build the state with --kind scalable"
        );
        let fpr = filter.target().map_or(1.0, |target| target.fpr);
        ensure!(
            fpr <= self.fpr,
            "drops more new lines than --fpr allows; give --fpr {}, or start a new state",
            text::rate_word(fpr)
        );
        ensure!(
            !self.ignore_case || filter.hasher().ignores_ascii_case(),
            "was started without -i; leave it out, or start a new state"
        );
        Ok(())
    }
}

/// Prints the records that `choose` marks as new.
fn print_new(
    inputs: Inputs,
    hasher: KeyHasher,
    stdout: impl Write,
    mut choose: impl FnMut(&Chunk, &mut Vec<bool>) -> Result<()>,
) -> Result<()> {
    let bar = progress::beside_output(inputs.progress("reading"));
    let mut chunks = Chunks::start(inputs, KeyRule::Whole, hasher, bar)?;
    let (mut printer, mut is_new) = (Printer::new(stdout), Vec::new());
    while let Some(chunk) = chunks.next()? {
        choose(chunk, &mut is_new)?;
        printer.print(&chunk.records, &is_new)?;
    }
    Ok(())
}
