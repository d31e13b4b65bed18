//! The harness through its public interface. One binary, since each takes seconds to link.

mod calibration;
mod command;
mod outsiders;
mod stores;
mod timings;
mod verdicts;

use std::path::Path;

use maybeset_bench::{Harness, Outcome};

/// Runs the harness on a command line, into `out`.
fn run(harness: &Harness, line: &str, out: &Path) -> anyhow::Result<Outcome> {
    let words = line.split_whitespace().map(std::ffi::OsStr::new);
    harness.run(words.chain(["--out".as_ref(), out.as_os_str()]))
}
