//! The `maybeset` command. `docs/cli.md` is its manual.

mod args;
mod commands;
mod description;
mod filling;
mod input;
mod output;
mod progress;
mod recipe;
mod seen;
mod server;
mod store;
mod target;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use args::{Cli, Command};
use server::secrets;

/// The exit status of every error, as in grep, where 1 means that no line was selected.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    match run(parse().command) {
        Ok(code) => code,
        Err(error) if error.is::<output::PipeClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            report(&error);
            TROUBLE.into()
        }
    }
}

fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        // clap repeats a word that it cannot place.
        let hidden = Cli::try_parse_from(secrets::hidden_arguments());
        hidden.err().unwrap_or(error).exit()
    })
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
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
        Command::Completions(completions) => completions.run(),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn report(error: &anyhow::Error) {
    let message = secrets::hide(&format!("{error:#}"));
    // If standard error is closed too, there is nobody left to tell.
    _ = writeln!(io::stderr(), "maybeset: {message}");
}
