//! `maybeset dedupe`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueHint};
use maybeset::prelude::*;
use maybeset::{HashKind, KeyHasher};
use maybeset_input::parse_rate;
use same_file::Handle;

use crate::input::{Chunk, Chunks, DistinctCounter, InputArgs, Inputs, KeyRule};
use crate::output::{self, Printer};
use crate::recipe::Recipe;
use crate::seen::{Delivery, Memory, State};
use crate::store::{self, Lock};
use crate::window::{self, Window};
use crate::{failure, kinds, progress, text};

const EXAMPLES: &str = "\
Examples:
  maybeset dedupe --fpr 1e-9 urls.txt > distinct.txt
  tail -f crawl.log | maybeset dedupe --fpr 1e-9 --state seen.mset
  tail -f events.log | maybeset dedupe --fpr 1e-9 --window 24h
  maybeset dedupe --fpr 1e-9 -f email -i visits.csv";

/// Print the lines not seen before
///
/// A repeated line is never printed, unless it has left the --window. A new line is wrongly dropped
/// at no more than the rate given.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Dedupe {
    /// The share of new lines that may be dropped, such as 1e-9
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    fpr: f64,

    /// Forget a line that has not come for this many lines, such as 1M, or this time, such as 24h
    #[arg(long, value_name = "N|TIME", value_parser = Window::parse)]
    window: Option<Window>,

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
        let mut seen = if self.window.is_some() {
            Memory::Filter(self.empty_filter()?)
        } else {
            let is_countable = inputs.are_regular_files();
            let lines = is_countable.then(|| self.count_distinct(&inputs));
            Memory::new(self.fpr, lines.transpose()?, self.ignore_case)?
        };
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
            lock.save(&self.empty_filter()?)?;
        }
        ensure!(
            output::file() != Some(Handle::from_path(path)?),
            "{}: is both the state and the output",
            store::name(path)
        );
        let mut filter = lock.load()?;
        self.check_suits(&mut filter)
            .with_context(|| store::name(path))?;
        if let Some(pause) = window::pause(&mut filter) {
            failure::note(&format!(
                "warning: {}: its clock is ahead of this machine's, so no line expires for {}",
                store::name(path),
                indicatif::HumanDuration(pause)
            ));
        }
        Ok((filter, lock))
    }

    fn empty_filter(&self) -> Result<AnyFilter> {
        let recipe = Recipe::for_stream(self.window, self.fpr, self.ignore_case);
        (recipe.build()).context(self.window.map_or("--fpr", |_| "--fpr and --window"))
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

    fn check_suits(&self, filter: &mut AnyFilter) -> Result<()> {
        match Window::of(filter) {
            window if window == self.window => {}
            Some(window) => bail!(
                "remembers {window}; give --window {}, or start a new state",
                window.word()
            ),
            None => bail!("never forgets a line; leave out --window, or start a new state"),
        }
        ensure!(
            !window::has_own_clock(filter),
            "its clock does not count from the Unix epoch; start a new state"
        );
        let kind = kinds::of(filter);
        ensure!(
            kinds::grows(kind) || kind.expires,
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
