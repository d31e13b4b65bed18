//! `maybeset completions`

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use crate::output;

const EXAMPLES: &str = "\
Examples:
  source <(maybeset completions bash)
  maybeset completions fish > ~/.config/fish/completions/maybeset.fish";

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "maybeset", &mut script);
        output::print(script)
    }
}
