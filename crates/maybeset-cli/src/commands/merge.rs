//! `maybeset merge`

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Args, ValueHint};
use indicatif::ProgressBar;
use maybeset::LoadError;
use maybeset::build::Kind;
use maybeset::prelude::*;

use crate::filling::Overfill;
use crate::store::{self, Destination, OutputArgs};
use crate::{kinds, progress, text};

const EXAMPLES: &str = "\
Examples:
  maybeset build a.txt -o a.mset --capacity 10M
  maybeset build b.txt -o b.mset --like a.mset
  maybeset merge a.mset b.mset -o all.mset";

/// Join filters into one that holds all their keys
///
/// They must have the same kind, size and seed, as `build --like` gives, and room for all the keys.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Merge {
    /// The filter files
    #[arg(value_name = "FILTER", required = true, value_hint = ValueHint::FilePath)]
    filters: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let destination = Destination::reserve(&self.output)?;
        let (first, others) = self.filters.split_first().expect("one filter is required");
        let mut merged = store::load(first)?;
        let (kind, keys_before) = (kinds::of(&merged), merged.estimated_len());

        let bar = progress::bar(
            "merging",
            Some(merged.size_in_bytes().saturating_mul(others.len() as u64)),
        );
        for other in others {
            let Some(filter) = merged.as_union() else {
                let (name, able) = (store::name(first), kinds::options_for(|kind| kind.merges));
                bail!("{name}: {kind} filters cannot be merged; build them with {able}");
            };
            if let Err(cause) = merge_file(filter, other, &bar) {
                drop(merged);
                return Err(explain(first, kind, other, &cause));
            }
        }

        let keys = merged.estimated_len();
        let capacity = merged.target().map_or(0, |target| target.capacity);
        let most = capacity.saturating_mul(self.filters.len() as u64);
        let Some(overfill) = Overfill::of(&merged, keys, most).filter(|_| keys > keys_before)
        else {
            return destination.save(&merged);
        };
        let path = &self.output.output;
        let command = overfill.remedy.command(&["ALL_KEYS".to_owned()], path);
        let advice = "Build the parts with a larger capacity, or one filter from ALL_KEYS, the lists of their keys";
        Err(overfill.error(advice, &command).context(store::name(path)))
    }
}

/// Adds the keys of the file at `path` as it is read, so that only one filter is ever in memory.
fn merge_file(filter: &mut dyn UnionFrom, path: &Path, bar: &ProgressBar) -> Result<()> {
    let mut file = bar.wrap_read(File::open(path)?);
    filter.union_from(&mut file)?;
    ensure!(file.read(&mut [0])? == 0, "stray bytes follow the filter");
    Ok(())
}

/// Why `other` did not merge. If the file is at fault, loading it says exactly how.
fn explain(first: &Path, kind: Kind, other: &Path, cause: &anyhow::Error) -> anyhow::Error {
    let cause = match store::load(other) {
        Err(error) => return error,
        Ok(filter) if kinds::of(&filter) != kind => {
            format!("one is {} and the other {kind}", kinds::of(&filter))
        }
        Ok(_) => match cause.downcast_ref() {
            Some(LoadError::CannotMerge(difference)) => difference.to_string(),
            _ => cause.to_string(),
        },
    };
    anyhow!(
        "{}: cannot be merged with {}: {cause}; build it with --like {}",
        store::name(other),
        store::name(first),
        text::path_word(first),
    )
}
