//! Standard output.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use maybeset_input::Records;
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

/// Standard output. `io::Stdout` would pretend that a write to a read-only descriptor worked.
pub fn stdout() -> Result<impl Write + use<>> {
    #[cfg(unix)]
    let stdout = std::fs::File::from(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?);
    #[cfg(not(unix))]
    let stdout = io::stdout();
    Ok(stdout)
}

/// Writes `text` at once. Unlike `print!`, it does not panic on a closed pipe.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = stdout()?;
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

/// Prints chosen records of batches.
pub struct Printer<W: Write> {
    stdout: BufWriter<W>,
    chosen: Vec<u32>,
    last_header: Vec<u8>,
}

impl<W: Write> Printer<W> {
    pub fn new(stdout: W) -> Self {
        Self {
            stdout: BufWriter::with_capacity(256 << 10, stdout),
            chosen: Vec::new(),
            last_header: Vec::new(),
        }
    }

    /// Writes the records for which `wanted` is true, or a header unless the last input had the
    /// same. They have left the process when it returns, so a slow pipe is answered at once.
    pub fn print(&mut self, records: &Records, wanted: &[bool]) -> Result<()> {
        let batch = records.batch();
        let mut wanted = wanted;
        if records.is_header() {
            let header = batch.line(0).text();
            wanted = if header == self.last_header {
                &[]
            } else {
                &[true]
            };
            header.clone_into(&mut self.last_header);
        }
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
