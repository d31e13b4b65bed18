//! Why an input could not be read.

use std::io;

/// A failure to read keys, with the name of the input.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct Error {
    /// The path, or "standard input".
    pub name: String,
    /// What went wrong.
    pub cause: Cause,
}

/// What went wrong with an input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The line with this number, counted from 1, is over [`MAX_LINE_BYTES`](crate::MAX_LINE_BYTES).
    #[error("line {0} is longer than 64 MiB")]
    LineTooLong(u64),
    /// The input starts with the signature of a format that is not lines of text.
    #[error("this is {format}, not lines of text; {remedy}")]
    NotText {
        /// What the input is.
        format: &'static str,
        /// How to get text from it.
        remedy: &'static str,
    },
    /// The input is text in an encoding that would be misread.
    #[error("this looks like {0}; convert it to UTF-8, with `iconv` for instance")]
    Encoding(&'static str),
    /// Lines end in carriage returns alone, so the whole input would be one key.
    #[error("lines end in a carriage return alone; convert them with `tr '\\r' '\\n'`")]
    CarriageReturns,
    /// Records end in NUL but were read as lines, so the whole input would be one key.
    #[error("records end in NUL, not in a newline; use -z or `tr '\\0' '\\n'`")]
    NulRecords,
}
