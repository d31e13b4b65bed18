//! The stores by name, and the option that chooses among them.

use std::path::PathBuf;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// An exact set of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A vector, searched from its start.
    LinearScan,
    /// The standard library's B-tree.
    Btreeset,
    /// A radix trie.
    Trie,
    /// The standard library's hash table, with foldhash.
    Hashset,
    /// An SQLite table with no index.
    SqliteScan,
    /// The same table with an index.
    SqliteIndex,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::LinearScan => "linear-scan",
            Self::Btreeset => "btreeset",
            Self::Trie => "trie",
            Self::Hashset => "hashset",
            Self::SqliteScan => "sqlite-scan",
            Self::SqliteIndex => "sqlite-index",
        }
    }

    /// Whether a query reads the names in order until it finds its own.
    pub(super) fn scans(self) -> bool {
        matches!(self, Self::LinearScan | Self::SqliteScan)
    }
}

/// The options of the `stores` experiment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Options of `stores`")]
pub struct Choice {
    /// The exact stores to time [default: all]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "LIST")]
    pub stores: Option<Vec<Kind>>,
    /// Keep SQLite's databases in this directory, and use those that an earlier run left there
    #[arg(long, value_name = "DIR")]
    pub sqlite_dir: Option<PathBuf>,
}

impl Choice {
    /// Each chosen store once, with the table before its index.
    pub(super) fn kinds(&self) -> Vec<Kind> {
        let is_chosen = |kind: &Kind| self.stores.as_ref().is_none_or(|all| all.contains(kind));
        Kind::value_variants()
            .iter()
            .copied()
            .filter(is_chosen)
            .collect()
    }
}
