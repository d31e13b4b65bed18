//! `maybeset push`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use maybeset::prelude::*;
use maybeset_valkey::{Error, IfExists};

use crate::server::{self, RiskArgs, ServerArgs};
use crate::{progress, store};

const EXAMPLES: &str = "\
Examples:
  maybeset push names.mset redis://127.0.0.1:6379 --name names
  maybeset push more-names.mset redis://127.0.0.1:6379 --name names --merge
  MAYBESET_PASSWORD=... maybeset push names.mset redis://host --name names --force";

/// Publish a blocked filter on a Valkey or Redis server or cluster
///
/// Readers see the old filter or the new one, never a mixture.
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("name", |name| name.required(true)))]
pub struct Push {
    /// The filter file
    #[arg(value_name = "FILTER", value_hint = ValueHint::FilePath)]
    filter: PathBuf,

    /// The server, or any node of a cluster: redis://host:port
    #[arg(value_hint = ValueHint::Url)]
    url: String,

    /// Replace a filter of this name, and lose the keys that only it holds
    #[arg(long)]
    force: bool,

    /// Add the keys to the filter of this name, which must have the same shape and seed
    #[arg(long, conflicts_with = "force")]
    merge: bool,

    #[command(flatten)]
    server: ServerArgs,

    #[command(flatten)]
    risks: RiskArgs,
}

impl Push {
    pub fn run(self) -> Result<()> {
        let client = self.server.client(&self.url, &self.risks)?;
        let filter = match store::load(&self.filter)? {
            AnyFilter::Blocked(filter) => filter,
            other => bail!(
                "{}: a server holds only blocked filters, and this one is {}; \
                 build it with --kind blocked",
                store::name(&self.filter),
                other.kind()
            ),
        };
        if self.merge {
            return server::merge(&mut client.open(self.server.name()?)?, &filter);
        }
        let if_exists = if self.force {
            IfExists::Replace
        } else {
            IfExists::Fail
        };
        let bar = progress::bar("pushing", Some(filter.size_in_bytes()));
        let advance = |bytes| bar.set_position(bytes);
        match client.push_with(self.server.name()?, &filter, if_exists, advance) {
            Err(error @ Error::Exists(_)) => {
                bail!("{error}; --merge adds to it, and --force replaces it")
            }
            result => Ok(result.map(drop)?),
        }
    }
}
