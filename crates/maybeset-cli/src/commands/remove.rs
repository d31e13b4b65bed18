//! `maybeset remove`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use maybeset::{AnyFilter, Lookup, Remove as _};

use crate::input::{Chunks, KeyArgs};
use crate::recipe::Kind;
use crate::store::{self, Lock};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  maybeset build names.txt -o names.mset --kind counting
  maybeset remove names.mset closed-accounts.txt";

/// Remove keys from a counting filter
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
        let AnyFilter::Counting(counting) = &mut filter else {
            bail!(
                "{name}: a {} filter cannot remove keys; build one with --kind counting",
                Kind::of(&filter)
            );
        };

        let bar = inputs.progress("removing");
        let mut chunks = Chunks::start(inputs, self.keys.rule(), *counting.hasher(), bar)?;
        let mut removed = Vec::new();
        while let Some(chunk) = chunks.next()? {
            removed.resize(chunk.keys.hashes.len(), false);
            counting.remove_many_unchecked(&chunk.keys.hashes, Some(&mut removed));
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
