//! Filters on a Valkey or Redis server.

mod adding;
mod merging;
pub mod secrets;

use std::env;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use maybeset_valkey::{Client, SharedFilter};

pub use adding::Adding;
pub use merging::merge;

/// Other users of a machine can see a command's arguments, but not its environment.
const PASSWORD_VARIABLE: &str = "MAYBESET_PASSWORD";

const HEADING: &str = "Server options";

/// Whether an argument is meant as a server, and not as a file.
pub fn is_url(word: &str) -> bool {
    word.contains("://")
}

/// Which filter on a server, and how long to wait for it.
#[derive(Args)]
pub struct ServerArgs {
    /// The filter's name on the server
    #[arg(long, help_heading = HEADING)]
    name: Option<String>,

    /// How long to wait for a reply [default: 5]
    #[arg(
        long,
        value_name = "SECONDS",
        value_parser = value_parser!(u64).range(1..),
        requires = "name",
        help_heading = HEADING
    )]
    timeout: Option<u64>,
}

/// The risks that a write may take.
#[derive(Args, Default)]
pub struct RiskArgs {
    /// Write even where a loss of keys could not be noticed afterwards
    #[arg(long, requires = "name", help_heading = HEADING)]
    accept_data_loss: bool,

    /// Do not wait for replicas to confirm writes, though a failover then stops the filter
    #[arg(long, requires = "name", help_heading = HEADING)]
    no_replica_wait: bool,
}

impl ServerArgs {
    pub fn name(&self) -> Result<&str> {
        (self.name.as_deref()).context("a filter on a server needs --name NAME")
    }

    pub fn check_unused(&self) -> Result<()> {
        ensure!(
            self.name.is_none(),
            "--name needs a URL, such as redis://host:port, in place of the filter file"
        );
        Ok(())
    }

    pub fn client(&self, url: &str, risks: &RiskArgs) -> Result<Client> {
        let mut client = Client::new(url)?
            .accept_data_loss(risks.accept_data_loss)
            .wait_for_replica(!risks.no_replica_wait);
        if let Some(seconds) = self.timeout {
            client = client.timeout(Duration::from_secs(seconds));
        }
        if let Some(password) = env::var(PASSWORD_VARIABLE).ok().filter(|it| !it.is_empty()) {
            client = client.password(&password);
        }
        Ok(client)
    }

    pub fn open_to_read(&self, url: &str) -> Result<SharedFilter> {
        self.open(url, &RiskArgs::default())
    }

    pub fn open(&self, url: &str, risks: &RiskArgs) -> Result<SharedFilter> {
        Ok(self.client(url, risks)?.open(self.name()?)?)
    }
}
