//! A table of names in a temporary SQLite database.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement, params_from_iter};

use super::store::Names;
use crate::format;

/// SQLite's own page cache. What does not fit is read from the file, through the system's cache.
pub(super) const CACHE_BYTES: u64 = 256 << 20;

/// The cache size is also the length of the runs that an index build sorts, and short runs that
/// stay in the CPU's cache sort faster.
const SORT_BYTES: u64 = 2 << 20;

const ROWS_AN_INSERT: usize = 256;

pub(super) struct Table(Connection);

impl Table {
    pub fn load(names: &Names, progress: &ProgressBar) -> Result<Self> {
        // With no path, SQLite makes a file that the system deletes however the process ends.
        let table = Self(Connection::open("")?);
        table.set_cache(CACHE_BYTES)?;
        table.0.execute_batch(
            "PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE users (name TEXT NOT NULL)",
        )?;
        names.load("loading SQLite", progress, |slice| {
            for rows in slice.chunks(ROWS_AN_INSERT) {
                let insert = format!(
                    "INSERT INTO users VALUES (?){}",
                    ",(?)".repeat(rows.len() - 1)
                );
                let values = params_from_iter(rows.iter().copied().map(text));
                table.0.prepare_cached(&insert)?.execute(values)?;
            }
            Ok(())
        })?;
        table.0.execute_batch("COMMIT")?;
        Ok(table)
    }

    pub fn add_index(&self) -> Result<()> {
        self.set_cache(SORT_BYTES)?;
        self.0
            .execute_batch("CREATE UNIQUE INDEX by_name ON users (name)")?;
        self.set_cache(CACHE_BYTES)?;
        // Brings back the pages that the small cache dropped, or as many as fit.
        let read_index = "SELECT count(name) FROM users INDEXED BY by_name";
        Ok(self.0.query_row(read_index, [], |_| Ok(()))?)
    }

    fn set_cache(&self, bytes: u64) -> Result<()> {
        let negative_kib = -(bytes as i64 >> 10);
        Ok(self.0.pragma_update(None, "cache_size", negative_kib)?)
    }

    /// The size of the database.
    pub fn bytes(&self) -> Result<u64> {
        let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        Ok(self.0.query_row(size, [], |row| row.get::<_, i64>(0))? as u64)
    }

    pub fn query(&self) -> Result<Query<'_>> {
        Ok(Query(self.0.prepare("SELECT 1 FROM users WHERE name = ?")?))
    }
}

/// The prepared question. It stops at the first row.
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

/// An error that names the cell, unless there is room for its temporary files.
pub(super) fn check_room(cell: &str, bytes: u64) -> Result<()> {
    // The order in which SQLite looks.
    let named = ["SQLITE_TMPDIR", "TMPDIR"]
        .into_iter()
        .filter_map(env::var_os);
    let mut dirs = named.map(PathBuf::from).chain(["/var/tmp".into()]);
    let dir = dirs.find(|dir| dir.is_dir()).unwrap_or_else(env::temp_dir);
    let free = fs4::available_space(&dir)
        .with_context(|| format!("cannot tell the free space in {}", dir.display()))?;
    ensure!(
        bytes <= free,
        "{cell} needs {} in {}, and {} is free; SQLITE_TMPDIR names another directory",
        format::bytes(bytes as f64),
        dir.display(),
        format::bytes(free as f64),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::{KeyKind, Workload};

    #[test]
    fn the_question_scans_until_there_is_an_index() -> Result<()> {
        let names = Names::new(Workload::new(KeyKind::Names, 1), 300);
        let table = Table::load(&names, &ProgressBar::hidden())?;
        let rows_passed = || -> Result<i32> {
            let mut query = table.query()?;
            assert!(!query.contains(b"no such name")?);
            Ok(query.0.get_status(rusqlite::StatementStatus::FullscanStep))
        };
        assert_eq!(rows_passed()?, 299);
        table.add_index()?;
        assert_eq!(rows_passed()?, 0);
        Ok(())
    }
}
