//! Cuts an input into batches of whole lines.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, mem};

use crate::decode::{Source, decode, read_some};
use crate::scan::{find_line_ends, find_stray_byte};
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
    pub(crate) name: String,
    source: Source,
    pub(crate) terminator: Terminator,
    stage: Stage,
    /// The start of a line whose end has not been read.
    unfinished: Vec<u8>,
    lines_read: u64,
    /// It is returned once the lines before it have been.
    failure: Option<Cause>,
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
            failure: None,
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
            self.stage = Stage::Ended;
            self.failure = Some(cause);
        }
        self.lines_read += batch.len() as u64;
        match self.failure.take_if(|_| batch.is_empty()) {
            Some(cause) => Err(self.error(cause)),
            None => Ok(!batch.is_empty()),
        }
    }

    pub(crate) fn error(&self, cause: Cause) -> Error {
        let name = self.name.clone();
        Error { name, cause }
    }

    /// After an error, `batch` has the lines before the bad one.
    fn fill(&mut self, batch: &mut Batch) -> Result<(), Cause> {
        if self.stage == Stage::Unread {
            let bytes = mem::replace(&mut self.source, Box::new(io::empty()));
            self.source = decode(bytes, self.terminator.byte())?;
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
                self.refuse_stray_bytes(batch, filled)?;
                return Err(Cause::LineTooLong(self.lines_read + 1));
            }
            let room = room_at(&mut batch.buffer, filled);
            let mut count = read_some(&mut self.source, room)?;
            if count == 0 {
                self.stage = Stage::Ended;
                if filled == 0 {
                    return Ok(());
                }
                batch.buffer[filled] = terminator;
                count = 1;
            }
            let fresh = &batch.buffer[filled..filled + count];
            find_line_ends(fresh, terminator, filled as u32, &mut batch.ends);
            filled += count;
        }
        // Only the first line can span reads.
        if batch.line(0).text().len() > MAX_LINE_BYTES {
            batch.ends.clear();
            return Err(Cause::LineTooLong(self.lines_read + 1));
        }
        self.unfinished
            .extend_from_slice(&batch.buffer[batch.as_bytes().len()..filled]);
        self.refuse_stray_bytes(batch, batch.as_bytes().len())
    }

    /// Ends `batch` before any line that has a NUL or a lone CR in the first `length` bytes. Either
    /// means that the lines are not the ones that their author sees.
    fn refuse_stray_bytes(&self, batch: &mut Batch, length: usize) -> Result<(), Cause> {
        if self.terminator == Terminator::Nul {
            return Ok(());
        }
        let Some(offset) = find_stray_byte(&batch.buffer[..length]) else {
            return Ok(());
        };
        let index = batch.ends.partition_point(|&end| end as usize <= offset);
        let line_end = batch.ends.get(index).map_or(length, |&end| end as usize);
        batch.ends.truncate(index);
        // In UTF-16 and in binary data, the NUL is the better clue.
        Err(if batch.buffer[offset..line_end].contains(&0) {
            Cause::Nul(batch.line_number(index))
        } else {
            Cause::CarriageReturn(batch.line_number(index))
        })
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
