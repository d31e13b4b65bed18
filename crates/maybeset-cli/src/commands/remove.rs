//! `maybeset remove`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueHint};

use crate::input::{Chunks, KeyArgs};
use crate::store::{self, Lock};
use crate::{kinds, text};

const EXAMPLES: &str = "\
Examples:
  maybeset build names.txt -o names.mset --kind counting
  maybeset remove names.mset closed-accounts.txt";

/// Remove keys from a filter that can, such as a counting or a cuckoo one
///
/// Remove only keys that were added: removing any other can erase keys that should stay. Each key is
/// checked after the removals before it, and if one is certainly absent nothing is changed.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Remove {
    /// The filter file
    #[arg(value_name = "FILTER", value_hint = ValueHint::FilePath)]
    filter: PathBuf,

    #[command(flatten)]
    keys: KeyArgs,
}

impl Remove {
    pub fn run(self) -> Result<()> {
        let name = store::name(&self.filter);
        let inputs = self.keys.input.open()?;
        let lock = Lock::acquire(&self.filter)?;
        let mut filter = lock.load()?;
        let kind = kinds::of(&filter);
        let Some(removing) = filter.as_remove() else {
            let able = kinds::options_for(|kind| kind.removes);
            bail!("{name}: a {kind} filter cannot remove keys; build one with {able}");
        };

        let bar = inputs.progress("removing");
        let mut chunks = Chunks::start(inputs, self.keys.rule(), *removing.hasher(), bar)?;
        let mut removed = Vec::new();
        while let Some(chunk) = chunks.next()? {
            removed.resize(chunk.keys.hashes.len(), false);
            removing.remove_many_unchecked(&chunk.keys.hashes, Some(&mut removed));
            if let Some(absent) = removed.iter().position(|&removed| !removed) {
                let index = chunk.keys.records[absent] as usize;
                bail!(
                    "{}: line {}: {} is not in {name}, or was removed already; nothing was changed",
                    chunk.source,
                    chunk.records.line_number(index),
                    text::key(chunk.records.key(index).map_or(&[], |key| key.value)),
                );
            }
        }
        lock.save(&filter)
    }
}
