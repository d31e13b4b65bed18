//! The `maybeset` command. `docs/cli.md` is its manual.

mod commands;
mod description;
mod failure;
mod filling;
mod input;
mod kinds;
mod output;
mod progress;
mod recipe;
mod seen;
mod server;
mod store;
mod summary;
mod target;
mod text;
mod window;

use std::process::ExitCode;

use clap::Parser;

use commands::Cli;
use server::secrets;

fn main() -> ExitCode {
    match parse().run() {
        Ok(code) => code,
        Err(error) if error.is::<output::PipeClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            failure::report(&error);
            failure::STATUS.into()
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
