//! Cuts an input into batches of whole lines.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, mem};

use crate::decode::{Source, decode, read_some};
use crate::scan::find_line_ends;
use crate::{Batch, Cause, Error, Terminator};

/// The longest line that is read, without its line end.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// Large enough to hide the system call, small enough to stay in L2 beside a filter's lines.
const READ_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unread,
    Reading,
    Ended,
}

/// Reads one input as batches of lines.
pub struct Reader {
    name: String,
    source: Source,
    terminator: Terminator,
    stage: Stage,
    /// The start of a line whose end has not been read.
    unfinished: Vec<u8>,
    lines_read: u64,
}

impl Reader {
    /// Reads `source`, which errors call `name`. Nothing is read until [`read`](Self::read).
    pub fn new(
        source: impl Read + Send + 'static,
        name: impl Into<String>,
        terminator: Terminator,
    ) -> Self {
        Self {
            name: name.into(),
            source: Box::new(source),
            terminator,
            stage: Stage::Unread,
            unfinished: Vec::new(),
            lines_read: 0,
        }
    }

    /// Opens a file of lines, or standard input if `path` is `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Ok(Self::new(
                io::stdin(),
                "standard input",
                Terminator::Newline,
            ));
        }
        let name = path.display().to_string();
        match File::open(path) {
            Ok(file) => Ok(Self::new(file, name, Terminator::Newline)),
            Err(error) => Err(Error {
                name,
                cause: error.into(),
            }),
        }
    }

    /// Replaces the contents of `batch` with the next lines, and returns false at the end.
    ///
    /// It returns as soon as it has one whole line, and never waits to fill the batch.
    pub fn read(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        batch.ends.clear();
        batch.lines_before = self.lines_read;
        if let Err(cause) = self.fill(batch) {
            batch.ends.clear();
            self.stage = Stage::Ended;
            return Err(Error {
                name: self.name.clone(),
                cause,
            });
        }
        self.lines_read += batch.len() as u64;
        Ok(!batch.is_empty())
    }

    fn fill(&mut self, batch: &mut Batch) -> Result<(), Cause> {
        if self.stage == Stage::Unread {
            let bytes = mem::replace(&mut self.source, Box::new(io::empty()));
            self.source = decode(bytes, self.terminator)?;
            self.stage = Stage::Reading;
        }
        if self.stage == Stage::Ended {
            return Ok(());
        }
        // Give back the memory of a long line.
        batch.buffer.truncate(2 * READ_BYTES);
        batch.buffer.shrink_to(4 * READ_BYTES);

        let mut filled = self.unfinished.len();
        room_at(&mut batch.buffer, 0)[..filled].copy_from_slice(&self.unfinished);
        self.unfinished.clear();

        let terminator = self.terminator.byte();
        while batch.is_empty() {
            // One byte over may yet turn out to be the CR of a CRLF.
            if filled > MAX_LINE_BYTES + 1 {
                return Err(Cause::LineTooLong(self.lines_read + 1));
            }
            let room = room_at(&mut batch.buffer, filled);
            let mut count = read_some(&mut self.source, room)?;
            if count == 0 {
                self.stage = Stage::Ended;
                if filled == 0 {
                    return Ok(());
                }
                self.refuse_other_line_ends(&batch.buffer[..filled])?;
                batch.buffer[filled] = terminator;
                count = 1;
            }
            let fresh = &batch.buffer[filled..filled + count];
            find_line_ends(fresh, terminator, filled as u32, &mut batch.ends);
            filled += count;
        }
        // Only the first line can span reads.
        if batch.line(0).text().len() > MAX_LINE_BYTES {
            return Err(Cause::LineTooLong(self.lines_read + 1));
        }
        self.unfinished
            .extend_from_slice(&batch.buffer[batch.as_bytes().len()..filled]);
        Ok(())
    }

    /// An input with no newline at all, but other separators inside, is not meant as one key.
    fn refuse_other_line_ends(&self, last_line: &[u8]) -> Result<(), Cause> {
        if self.lines_read > 0 || self.terminator == Terminator::Nul {
            Ok(())
        } else if last_line.contains(&0) {
            Err(Cause::NulRecords)
        } else if last_line.trim_ascii().contains(&b'\r') {
            Err(Cause::CarriageReturns)
        } else {
            Ok(())
        }
    }
}

/// Space for one read at `offset`. Growing by no more keeps a long line's memory near its length.
fn room_at(buffer: &mut Vec<u8>, offset: usize) -> &mut [u8] {
    let end = offset + READ_BYTES;
    if buffer.len() < end {
        buffer.resize(end, 0);
    }
    &mut buffer[offset..end]
}

impl fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Reader")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
