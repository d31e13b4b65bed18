//! `maybeset pull`

use anyhow::Result;
use clap::{Args, ValueHint};

use crate::progress;
use crate::server::ServerArgs;
use crate::store::{Destination, OutputArgs};

const EXAMPLES: &str = "\
Examples:
  maybeset pull redis://127.0.0.1:6379 --name names -o names.mset";

/// Copy a filter from a Valkey or Redis server or cluster to a file
///
/// The copy has every key that was added before the command began.
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("name", |name| name.required(true)))]
pub struct Pull {
    /// The server, or any node of a cluster: redis://host:port
    #[arg(value_hint = ValueHint::Url)]
    url: String,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    server: ServerArgs,
}

impl Pull {
    pub fn run(self) -> Result<()> {
        let destination = Destination::reserve(&self.output)?;
        let mut shared = self.server.open_to_read(&self.url)?;
        let bar = progress::bar("pulling", Some(shared.shape().size_in_bytes()));
        let filter = shared.pull_with(|bytes| bar.set_position(bytes))?;
        destination.save(&filter.into())
    }
}
