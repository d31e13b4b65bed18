//! `maybeset trust`

use anyhow::Result;
use clap::{Args, ValueHint};

use crate::server::{RiskArgs, ServerArgs};

const EXAMPLES: &str = "\
Examples:
  maybeset add redis://127.0.0.1:6379 --name names recent-names.txt
  maybeset trust redis://127.0.0.1:6379 --name names";

/// Vouch that a filter on a server has every key, so that it answers again
///
/// A filter stops when its server may have lost keys. Add the recent keys again before you trust
/// it. This also declares that the replicas which are not connected will never be promoted.
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("name", |name| name.required(true)))]
pub struct Trust {
    /// The server, or any node of a cluster: redis://host:port
    #[arg(value_hint = ValueHint::Url)]
    url: String,

    #[command(flatten)]
    server: ServerArgs,

    #[command(flatten)]
    risks: RiskArgs,
}

impl Trust {
    pub fn run(self) -> Result<()> {
        let client = self.server.client(&self.url, &self.risks)?;
        Ok(client.trust(self.server.name()?)?)
    }
}
