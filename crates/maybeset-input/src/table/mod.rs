//! Lists with columns, headers or comments, read as whole records.

mod layout;
mod records;
mod split;

use std::fmt;

use layout::Layout;
pub use records::{RecordKey, Records};

use crate::{Batch, Cause, Error, Format, MAX_LINE_BYTES, Reader, TableError};

/// A record above this size is long. While its quotes are open, it is split again only each time
/// that it doubles, which keeps the time linear.
const LONG_BYTES: usize = 1 << 20;

/// Reads one input as batches of records, and finds their keys.
///
/// ```
/// use maybeset_input::{Format, Reader, RecordReader, Records, Terminator};
///
/// let file = &b"id;name\n1;\"King; Ada\"\n"[..];
/// let format = Format { column: Some("name".parse()?), ..Format::default() };
/// let mut reader = RecordReader::new(Reader::new(file, "a.csv", Terminator::Newline), &format);
/// let mut records = Records::default();
/// assert!(reader.read(&mut records)? && records.is_header());
/// assert!(reader.read(&mut records)?);
/// assert_eq!(records.key(0).unwrap().value, b"King; Ada");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct RecordReader {
    reader: Reader,
    /// `None` for plain lines, which are passed on without a copy.
    layout: Option<Layout>,
    fresh: Batch,
    /// Whole lines, of which the first `used` bytes have been handed out.
    lines: Vec<u8>,
    used: usize,
    line_number: u64,
    /// It is returned once the records before it have been.
    failure: Option<TableError>,
}

impl RecordReader {
    /// Takes the lines of `reader`, whose name tells whether it is a CSV or TSV file.
    pub fn new(reader: Reader, format: &Format) -> Self {
        Self {
            layout: Layout::new(format, &reader.name, reader.terminator.byte()),
            reader,
            fresh: Batch::default(),
            lines: Vec::new(),
            used: 0,
            line_number: 1,
            failure: None,
        }
    }

    /// Replaces the contents of `records` with the next ones, and returns false at the end.
    ///
    /// It returns as soon as it has one whole record, and never waits to fill the batch.
    pub fn read(&mut self, records: &mut Records) -> Result<bool, Error> {
        records.clear();
        if self.layout.is_none() {
            return self.reader.read(&mut records.batch);
        }
        loop {
            if self.failure.is_none() {
                self.failure = self.take_records(records).err();
            }
            if !records.batch.is_empty() {
                return Ok(true);
            }
            match self.failure.take() {
                Some(TableError::OpenQuote) | None if self.read_lines()? => {}
                Some(failure) => return Err(self.error(failure)),
                None => {
                    let ending = self.layout.as_ref().map(Layout::check_header_came);
                    let ending = ending.transpose().map_err(|failure| self.error(failure));
                    return ending.map(|_| false);
                }
            }
        }
    }

    /// Moves the whole records among the lines that have been read into `records`.
    fn take_records(&mut self, records: &mut Records) -> Result<(), TableError> {
        while let Some(layout) = &mut self.layout
            && self.used < self.lines.len()
            && !records.is_header
        {
            let record = layout.read(&self.lines[self.used..])?;
            records.push(&record, self.line_number);
            self.used += record.bytes.len();
            self.line_number += 1 + record.line_breaks;
        }
        Ok(())
    }

    /// Appends lines to the record that is still open, if any. False if there are no more, or if
    /// the record is too long.
    fn read_lines(&mut self) -> Result<bool, Error> {
        self.lines.drain(..self.used);
        self.used = 0;
        let open = self.lines.len();
        if open == 0 {
            release(&mut self.lines);
        }
        let wanted = if open > LONG_BYTES { 2 * open } else { open };
        while self.lines.len() <= wanted.min(MAX_LINE_BYTES) && self.reader.read(&mut self.fresh)? {
            self.lines.extend_from_slice(self.fresh.as_bytes());
        }
        Ok(self.lines.len() > open)
    }

    fn error(&self, failure: TableError) -> Error {
        let cause = match failure {
            TableError::NoSuchName { .. } => Cause::Header(failure),
            _ => Cause::Record(self.line_number, failure),
        };
        self.reader.error(cause)
    }
}

/// Empties a buffer, and gives back the memory of a long record.
fn release(buffer: &mut Vec<u8>) {
    buffer.clear();
    buffer.shrink_to(LONG_BYTES / 2);
}

impl fmt::Debug for RecordReader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RecordReader")
            .field("reader", &self.reader)
            .finish_non_exhaustive()
    }
}
