//! `maybeset info`

use anyhow::Result;
use clap::Args;

use crate::output;
use crate::target::TargetArgs;

const EXAMPLES: &str = "\
Examples:
  maybeset info names.mset
  maybeset info names.mset --json | jq .current_fpr
  maybeset info redis://127.0.0.1:6379 --name names";

/// Show a filter's shape, how full it is, and its rate now against its target
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    #[command(flatten)]
    target: TargetArgs,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let description = self.target.describe()?;
        if self.json {
            output::print_json(&description)
        } else {
            output::print(description.to_text())
        }
    }
}
