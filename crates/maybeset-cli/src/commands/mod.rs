//! One module for each command: its options, its help and what it does.

mod add;
mod build;
mod check;
mod completions;
mod dedupe;
mod drop;
mod info;
mod merge;
mod plan;
mod pull;
mod push;
mod remove;
mod trust;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  maybeset build names.txt -o names.mset
  maybeset check names.mset --key ada
  tail -f urls.log | maybeset dedupe --fpr 1e-9
  maybeset plan --capacity 100M --fpr 0.1%

Errors exit with status 2. `maybeset COMMAND --help` has more examples.";

/// Build Bloom filters from lists of keys, and ask them what may be present
#[derive(Parser)]
#[command(name = "maybeset", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Build),
    Check(check::Check),
    Add(add::Add),
    Remove(remove::Remove),
    Dedupe(dedupe::Dedupe),
    Merge(merge::Merge),
    Info(info::Info),
    Plan(plan::Plan),
    Push(push::Push),
    Pull(pull::Pull),
    Trust(trust::Trust),
    Drop(drop::DropFilter),
    Completions(completions::Completions),
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Check(check) => return check.run(),
            Command::Build(build) => build.run(),
            Command::Add(add) => add.run(),
            Command::Remove(remove) => remove.run(),
            Command::Dedupe(dedupe) => dedupe.run(),
            Command::Merge(merge) => merge.run(),
            Command::Info(info) => info.run(),
            Command::Plan(plan) => plan.run(),
            Command::Push(push) => push.run(),
            Command::Pull(pull) => pull.run(),
            Command::Trust(trust) => trust.run(),
            Command::Drop(drop) => drop.run(),
            Command::Completions(completions) => completions.run(Self::command()),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
