//! The harness through its public interface. One binary, since each takes seconds to link.

mod calibration;
mod command;
mod outsiders;
mod paper;
#[cfg(feature = "sqlite")]
mod stores;
mod timings;
mod verdicts;

use std::path::Path;

use maybeset_bench::{Harness, Outcome};

/// The values of some columns in each row of a table, with spaces between.
fn columns(table: &Path, names: &[&str]) -> Vec<String> {
    let mut reader = csv::Reader::from_path(table).unwrap();
    let rows = reader
        .deserialize::<std::collections::HashMap<String, String>>()
        .map(Result::unwrap);
    rows.map(|row| Vec::from_iter(names.iter().map(|&name| &*row[name])).join(" "))
        .collect()
}

/// Runs the harness on a command line, into `out`.
fn run(harness: &Harness, line: &str, out: &Path) -> anyhow::Result<Outcome> {
    let words = line.split_whitespace().map(std::ffi::OsStr::new);
    harness.run(words.chain(["--out".as_ref(), out.as_os_str()]))
}
