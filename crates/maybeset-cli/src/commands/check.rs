//! `maybeset check`

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use crate::input::{Chunk, Chunks, InputArgs, KeyRule};
use crate::output::{self, Printer};
use crate::progress;
use crate::target::TargetArgs;

const EXAMPLES: &str = "\
Examples:
  maybeset check names.mset wanted.txt
  maybeset check names.mset --key ada -q || echo 'ada is free'
  maybeset check names.mset -v wanted.txt > certainly-free.txt
  tail -f requests.csv | maybeset check blocked.mset -d, -f3
  maybeset check redis://127.0.0.1:6379 --name names wanted.txt";

/// Print the lines that may be in a filter
///
/// The exit status is 0 if a line was selected, 1 if none was, and 2 after an error.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    target: TargetArgs,

    /// Check this key, and do not read standard input; may be repeated
    #[arg(
        long = "key",
        value_name = "KEY",
        allow_hyphen_values = true,
        conflicts_with = "field"
    )]
    keys: Vec<OsString>,

    /// Select the lines that are certainly absent
    #[arg(short = 'v', long)]
    invert_match: bool,

    /// Print only the number of lines selected
    #[arg(short, long)]
    count: bool,

    /// Print nothing, and stop at the first line selected
    #[arg(short, long)]
    quiet: bool,

    #[command(flatten)]
    input: InputArgs,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let keys: Vec<_> = self.keys.iter().map(|key| key.as_encoded_bytes()).collect();
        let inputs = self.input.open_after(&keys)?;
        let mut target = self.target.open_to_check()?;
        let prints_lines = !self.count && !self.quiet;
        if prints_lines {
            inputs.check_none_is_printed_to()?;
        }
        let bar = inputs.progress("checking");
        let bar = if prints_lines {
            progress::beside_output(bar)
        } else {
            bar
        };
        let mut chunks = Chunks::start(inputs, KeyRule::AnyForm, target.key_hasher(), bar)?;

        let mut printer = Printer::new(output::stdout()?);
        let (mut answers, mut selected, mut total) = (Vec::new(), Vec::new(), 0);
        while let Some(chunk) = chunks.next()? {
            answers.resize(chunk.keys.hashes.len(), false);
            target.look_up(&chunk.keys.hashes, &mut answers)?;
            self.select(chunk, &answers, &mut selected);
            total += selected.iter().map(|&line| u64::from(line)).sum::<u64>();
            if prints_lines {
                printer.print(&chunk.records, &selected)?;
            } else if self.quiet && total > 0 {
                break;
            }
        }
        drop(chunks);
        if self.count && !self.quiet {
            output::print(format!("{total}\n"))?;
        }
        Ok(ExitCode::from(u8::from(total == 0)))
    }

    /// Turns an answer for each key into a choice for each record.
    fn select(&self, chunk: &Chunk, answers: &[bool], selected: &mut Vec<bool>) {
        let records = &chunk.records;
        selected.clear();
        selected.resize(records.batch().len(), false);
        for (&record, &may_be_present) in chunk.keys.records.iter().zip(answers) {
            selected[record as usize] |= may_be_present;
        }
        if !self.invert_match {
            return;
        }
        // A blank record was never a key, so it is not a missing one.
        if records.are_plain_lines() {
            for (selected, line) in selected.iter_mut().zip(records.batch().lines()) {
                *selected = !*selected & !line.key().is_empty();
            }
        } else {
            for (index, selected) in selected.iter_mut().enumerate() {
                *selected = !*selected & records.key(index).is_some();
            }
        }
    }
}
