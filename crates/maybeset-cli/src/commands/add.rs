//! `maybeset add`

use anyhow::Result;
use clap::Args;

use crate::failure;
use crate::input::{Chunks, KeyArgs};
use crate::server::RiskArgs;
use crate::summary::Summary;
use crate::target::TargetArgs;

const EXAMPLES: &str = "\
Examples:
  maybeset add names.mset new-names.txt
  echo ada | maybeset add names.mset
  maybeset add redis://127.0.0.1:6379 --name names new-names.txt";

/// Add keys to a filter
///
/// If the keys would take a fixed-size filter past both its capacity and twice its target rate,
/// a file is not changed, and on a server the command stops there. A cuckoo filter takes no key past
/// its capacity, and a fuse filter takes none at all.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Add {
    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    keys: KeyArgs,

    #[command(flatten)]
    risks: RiskArgs,
}

impl Add {
    pub fn run(self) -> Result<()> {
        let inputs = self.keys.input.open()?;
        let mut target = self.target.open_to_add(&self.risks)?;
        let bar = inputs.progress("adding");
        let mut chunks = Chunks::start(inputs, self.keys.rule(), target.key_hasher(), bar)?;
        let mut summary = Summary::default();
        while let Some(chunk) = chunks.next()? {
            summary.count(chunk, self.keys.rule());
            target.add(&chunk.keys.hashes)?;
        }
        drop(chunks);
        target.commit(&self.keys)?;

        // The keys are in, so nothing from here on may make the status say otherwise.
        match target.describe() {
            Ok(filter) => {
                if let Some(excess) = filter.excess().filter(|_| summary.keys > 0) {
                    failure::note(&format!("warning: {excess}"));
                }
                summary.show(|| filter);
            }
            Err(error) => failure::note(&format!("warning: the rate now is unknown: {error:#}")),
        }
        Ok(())
    }
}
