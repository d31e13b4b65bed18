//! A table of names in an SQLite database.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement, params_from_iter};

use super::store::{Kind, Names};
use crate::format;

/// SQLite's own page cache. What does not fit is read from the file, through the system's cache.
pub(super) const CACHE_BYTES: u64 = 256 << 20;

/// The cache size is also the length of the runs that an index build sorts, and short runs that
/// stay in the CPU's cache sort faster.
const SORT_BYTES: u64 = 2 << 20;

const ROWS_PER_INSERT: usize = 256;

pub(super) struct Table {
    connection: Connection,
    /// Whether an earlier run loaded it.
    pub is_reused: bool,
}

impl Table {
    /// A table of these names: a temporary one, or else the one in `dir`, loaded if need be.
    pub fn open(names: &Names, dir: Option<&Path>, progress: &ProgressBar) -> Result<Self> {
        // With no path, SQLite makes a file that the system deletes however the process ends.
        let file = format!("names-{}-{:016x}.sqlite", names.count, names.digest);
        let connection = Connection::open(dir.map(|dir| dir.join(file)).unwrap_or_default())?;
        // Otherwise every query on a kept file would lock it and unlock it.
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        let is_reused = connection.table_exists(None, "users")?;
        let table = Self {
            connection,
            is_reused,
        };
        table.set_cache(CACHE_BYTES)?;
        if !is_reused {
            table.load(names, progress)?;
        }
        Ok(table)
    }

    fn load(&self, names: &Names, progress: &ProgressBar) -> Result<()> {
        self.connection
            .execute_batch("BEGIN; CREATE TABLE users (name TEXT NOT NULL)")?;
        names.load("loading SQLite", progress, |slice| {
            for rows in slice.chunks(ROWS_PER_INSERT) {
                let insert = format!(
                    "INSERT INTO users VALUES (?){}",
                    ",(?)".repeat(rows.len() - 1)
                );
                let values = params_from_iter(rows.iter().copied().map(text));
                self.connection.prepare_cached(&insert)?.execute(values)?;
            }
            Ok(())
        })?;
        // Keeps the size of the table alone, which an index will add to.
        self.connection
            .pragma_update(None, "user_version", self.pragma("page_count")?)?;
        Ok(self.connection.execute_batch("COMMIT")?)
    }

    pub fn add_index(&self) -> Result<()> {
        self.set_cache(SORT_BYTES)?;
        self.connection
            .execute_batch("CREATE UNIQUE INDEX IF NOT EXISTS by_name ON users (name)")?;
        self.set_cache(CACHE_BYTES)?;
        // Brings back the pages that the small cache dropped, or as many as fit.
        let read_index = "SELECT count(name) FROM users INDEXED BY by_name";
        Ok(self.connection.query_row(read_index, [], |_| Ok(()))?)
    }

    fn set_cache(&self, bytes: u64) -> Result<()> {
        let negative_kib = -(bytes as i64 >> 10);
        Ok(self
            .connection
            .pragma_update(None, "cache_size", negative_kib)?)
    }

    fn pragma(&self, name: &str) -> Result<i64> {
        Ok(self
            .connection
            .pragma_query_value(None, name, |row| row.get(0))?)
    }

    /// The size of the table, and of its index if this kind has one.
    pub fn bytes(&self, kind: Kind) -> Result<u64> {
        let pages = self.pragma(if kind.scans() {
            "user_version"
        } else {
            "page_count"
        })?;
        Ok((pages * self.pragma("page_size")?) as u64)
    }

    pub fn query(&self, kind: Kind) -> Result<Query<'_>> {
        let index = if kind.scans() {
            "NOT INDEXED"
        } else {
            "INDEXED BY by_name"
        };
        let query = format!("SELECT 1 FROM users {index} WHERE name = ?");
        Ok(Query(self.connection.prepare(&query)?))
    }
}

/// The prepared query. It stops at the first row.
pub(super) struct Query<'a>(Statement<'a>);

impl Query<'_> {
    pub fn contains(&mut self, name: &[u8]) -> Result<bool> {
        Ok(self.0.exists([text(name)])?)
    }
}

/// SQLite compares text byte by byte, so it need not be UTF-8.
fn text(name: &[u8]) -> ValueRef<'_> {
    ValueRef::Text(name)
}

/// An error that names the cell, unless there is room for its temporary files and for those `kept`.
pub(super) fn check_room(cell: &str, bytes: u64, kept: Option<&Path>) -> Result<()> {
    // The order in which SQLite looks.
    let named = ["SQLITE_TMPDIR", "TMPDIR"]
        .into_iter()
        .filter_map(env::var_os);
    let mut dirs = named.map(PathBuf::from).chain(["/var/tmp".into()]);
    let temporary = dirs.find(|dir| dir.is_dir()).unwrap_or_else(env::temp_dir);
    let places = [(kept, "--sqlite-dir"), (Some(&*temporary), "SQLITE_TMPDIR")];
    for (dir, setting) in places {
        let Some(dir) = dir else { continue };
        let free = fs4::available_space(dir)
            .with_context(|| format!("cannot tell the free space in {}", dir.display()))?;
        ensure!(
            bytes <= free,
            "{cell} needs {} in {}, and {} is free; {setting} names another directory",
            format::bytes(bytes as f64),
            dir.display(),
            format::bytes(free as f64),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::{KeyKind, Workload};

    #[test]
    fn a_kept_table_is_reused_for_its_own_names_and_still_scanned() -> Result<()> {
        let dir = tempfile::tempdir()?;
        let open = |seed| {
            let names = Names::new(Workload::new(KeyKind::Names, seed), 300);
            Table::open(&names, Some(dir.path()), &ProgressBar::hidden())
        };
        let first = open(1)?;
        let bytes = first.bytes(Kind::SqliteScan)?;
        first.add_index()?;
        assert!(!first.is_reused && first.bytes(Kind::SqliteIndex)? > bytes);
        drop(first);

        let table = open(1)?;
        assert!(table.is_reused && !open(2)?.is_reused);
        assert_eq!(table.bytes(Kind::SqliteScan)?, bytes);
        for (kind, rows_passed) in [(Kind::SqliteScan, 299), (Kind::SqliteIndex, 0)] {
            let mut query = table.query(kind)?;
            assert!(!query.contains(b"no such name")?);
            assert_eq!(
                query.0.get_status(rusqlite::StatementStatus::FullscanStep),
                rows_passed
            );
        }
        Ok(())
    }
}
