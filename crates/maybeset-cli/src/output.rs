//! Standard output.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use maybeset_input::Batch;
use same_file::Handle;

/// Whoever read standard output has gone, as `head` does. The command ends quietly.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub struct PipeClosed;

fn checked(result: io::Result<()>) -> Result<()> {
    result.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => PipeClosed.into(),
        _ => anyhow::Error::new(error).context("standard output"),
    })
}

/// Writes `text` at once. Unlike `print!`, it does not panic on a closed pipe.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout();
    checked(
        stdout
            .write_all(text.as_ref())
            .and_then(|()| stdout.flush()),
    )
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}

/// The regular file that standard output goes to, if it does.
pub fn file() -> Option<Handle> {
    let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|data| data.is_file());
    Handle::stdout().ok().filter(is_file)
}

/// Waits until what was printed to a file would survive a power cut.
pub fn sync() -> Result<()> {
    checked(file().map_or(Ok(()), |handle| handle.as_file().sync_data()))
}

/// Prints chosen lines of batches.
pub struct LinePrinter {
    stdout: BufWriter<io::Stdout>,
    chosen: Vec<u32>,
}

impl LinePrinter {
    pub fn new() -> Self {
        Self {
            stdout: BufWriter::with_capacity(256 << 10, io::stdout()),
            chosen: Vec::new(),
        }
    }

    /// Writes the lines for which `wanted` is true. They have left the process when it returns, so
    /// a slow pipe is answered at once.
    pub fn print(&mut self, batch: &Batch, wanted: &[bool]) -> Result<()> {
        // A branch on each answer would be mispredicted half the time.
        self.chosen.resize(wanted.len(), 0);
        let mut count = 0;
        for (index, &is_wanted) in (0..).zip(wanted) {
            self.chosen[count] = index;
            count += usize::from(is_wanted);
        }
        let written = if count == batch.len() {
            self.stdout.write_all(batch.as_bytes())
        } else {
            let mut lines = self.chosen[..count]
                .iter()
                .map(|&index| batch.line(index as usize));
            lines.try_for_each(|line| self.stdout.write_all(line.as_bytes()))
        };
        checked(written.and_then(|()| self.stdout.flush()))
    }
}
