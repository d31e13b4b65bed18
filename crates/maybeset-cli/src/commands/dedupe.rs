//! `maybeset dedupe`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use maybeset::prelude::*;
use maybeset::{HashKind, KeyHasher};
use maybeset_input::parse_rate;

use crate::input::{Chunks, DistinctCounter, FieldArgs, InputArgs, Inputs, KeyRule};
use crate::output::LinePrinter;
use crate::recipe::{Kind, Recipe, first_capacity};
use crate::seen::Seen;
use crate::store::{self, Lock};
use crate::{filling, progress, text};

/// Down to this rate, a blocked filter is many times faster for under twice the memory.
const LOWEST_BLOCKED_FPR: f64 = 1e-6;

const EXAMPLES: &str = "\
Examples:
  maybeset dedupe --fpr 1e-9 urls.txt > distinct.txt
  tail -f crawl.log | maybeset dedupe --fpr 1e-9 --state seen.mset
  maybeset dedupe --fpr 1e-9 -d, -f2 visits.csv";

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

    #[command(flatten)]
    field: FieldArgs,

    #[command(flatten)]
    input: InputArgs,
}

impl Dedupe {
    pub fn run(self) -> Result<()> {
        let inputs = self.input.open()?;
        inputs.check_none_is_printed_to()?;
        match &self.state {
            Some(path) => self.with_state(inputs, path),
            None => self.without_state(inputs),
        }
    }

    fn without_state(&self, inputs: Inputs) -> Result<()> {
        let mut filter = self.filter_for(&inputs)?;
        let mut chunks = self.start_reading(inputs, &filter)?;
        let (mut printer, mut is_new) = (LinePrinter::new(), Vec::new());
        while let Some(chunk) = chunks.next()? {
            filling::insert(&mut filter, &chunk.keys.hashes, &mut is_new)
                .context(chunk.source.clone())?;
            printer.print(&chunk.batch, &is_new)?;
        }
        Ok(())
    }

    fn with_state(&self, inputs: Inputs, path: &Path) -> Result<()> {
        if !path.exists() {
            store::create(path, &self.empty_state()?)?;
        }
        let lock = Lock::acquire(path)?;
        let filter = lock.load()?;
        self.check_keeps_rate(&filter)
            .with_context(|| store::name(path))?;

        let mut chunks = self.start_reading(inputs, &filter)?;
        let mut seen = Seen::new(filter, lock)?;
        let mut printer = LinePrinter::new();
        let mut print_all = || {
            while let Some(chunk) = chunks.next()? {
                seen.write_then_record(&chunk.keys.hashes, |is_new| {
                    printer.print(&chunk.batch, is_new)
                })?;
            }
            Ok(())
        };
        // Lines that were printed before an error are saved too.
        let printed = print_all();
        seen.save().and(printed)
    }

    /// Classic stages, which make the smallest file.
    fn empty_state(&self) -> Result<AnyFilter> {
        let recipe = Recipe {
            kind: Kind::Scalable,
            capacity: first_capacity(self.fpr),
            fpr: self.fpr,
            seed: None,
        };
        recipe.build().context("--fpr")
    }

    /// A filter for this run alone. For regular files its first stage holds all the lines, so that
    /// each costs one stage's probes however many there are. It still grows if a file has.
    fn filter_for(&self, inputs: &Inputs) -> Result<AnyFilter> {
        let lines = inputs
            .are_regular_files()
            .then(|| self.count_distinct(inputs))
            .transpose()?;
        macro_rules! build {
            ($stage:ty) => {{
                let builder = Scalable::<$stage>::builder().fpr(self.fpr);
                let builder = match lines {
                    // Later stages are unlikely, so the first gets half of the rate.
                    Some(lines) => builder.capacity(lines).tightening(0.5),
                    None => builder.capacity(first_capacity(self.fpr)),
                };
                builder.build().map(AnyFilter::from)
            }};
        }
        let filter = if self.fpr < LOWEST_BLOCKED_FPR {
            build!(ClassicFilter)
        } else {
            build!(BlockedFilter)
        };
        filter.context("--fpr")
    }

    fn count_distinct(&self, inputs: &Inputs) -> Result<u64> {
        let hasher = KeyHasher::new(HashKind::Xxh3, 0);
        let bar = inputs.progress("counting");
        let mut chunks = Chunks::start(inputs.clone(), self.rule(), hasher, bar)?;
        let mut counter = DistinctCounter::default();
        // The second pass meets any error again, after printing the lines before it.
        while let Ok(Some(chunk)) = chunks.next() {
            counter.add(&chunk.keys.hashes);
        }
        Ok(counter.upper_estimate())
    }

    fn rule(&self) -> KeyRule {
        KeyRule::Whole(self.field.field())
    }

    fn check_keeps_rate(&self, filter: &AnyFilter) -> Result<()> {
        let kind = Kind::of(filter);
        ensure!(
            kind == Kind::Scalable,
            "a {kind} filter would drop ever more lines as it fills; build the state with --kind scalable"
        );
        let fpr = filter.target().map_or(1.0, |target| target.fpr);
        ensure!(
            fpr <= self.fpr,
            "drops more new lines than --fpr allows; give --fpr {}, or start a new state",
            text::rate_word(fpr)
        );
        Ok(())
    }

    fn start_reading(&self, inputs: Inputs, filter: &AnyFilter) -> Result<Chunks> {
        let bar = progress::beside_output(inputs.progress("reading"));
        Chunks::start(inputs, self.rule(), *filter.hasher(), bar)
    }
}
