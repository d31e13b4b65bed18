//! `maybeset drop`

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};
use maybeset_valkey::Error;

use crate::server::{RiskArgs, ServerArgs};

const EXAMPLES: &str = "\
Examples:
  maybeset drop redis://127.0.0.1:6379 --name names";

/// Delete a filter from a Valkey or Redis server or cluster
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("name", |name| name.required(true)))]
pub struct DropFilter {
    /// The server, or any node of a cluster: redis://host:port
    #[arg(value_hint = ValueHint::Url)]
    url: String,

    #[command(flatten)]
    server: ServerArgs,
}

impl DropFilter {
    pub fn run(self) -> Result<()> {
        let client = self.server.client(&self.url, &RiskArgs::default())?;
        let name = self.server.name()?;
        ensure!(client.drop_filter(name)?, Error::NotFound(name.to_owned()));
        Ok(())
    }
}
