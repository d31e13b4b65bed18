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
    /// The line with this number has a NUL byte, and records do not end in one.
    #[error(
        "line {0} has a NUL byte, so this is UTF-16 without a byte-order mark, is binary \
         (an archive, a spreadsheet or a filter), or needs -z"
    )]
    Nul(u64),
    /// The line with this number has a carriage return that is not part of its line end.
    #[error(
        "line {0} has a carriage return inside it; if those are line ends, convert them with \
         `tr '\\r' '\\n'`"
    )]
    CarriageReturn(u64),
    /// The key of the record that starts on the line with this number cannot be told.
    #[error("line {0} {1}")]
    Record(u64, TableError),
    /// The header is missing.
    #[error("{0}")]
    Header(TableError),
}

/// Why a table's keys cannot be told. The messages name the options of the `maybeset` command.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// No column was chosen among these.
    #[error(
        "has several columns: {0}\n\
         Choose the key with -f N or -f NAME, or read whole lines with --lines"
    )]
    SeveralColumns(String),
    /// The record lacks the field with this number, when it is split at this separator.
    #[error("has no field {0} when split at {1}; -d sets the delimiter")]
    NoField(usize, String),
    /// A column was chosen with no separator, and the first record lacks the default one.
    #[error("has no tab to split at; set the delimiter with -d, or split at blanks with -w")]
    NoTab,
    /// The record could be split at either of these.
    #[error("could be split at {0}; choose the delimiter with -d")]
    UnclearDelimiter(String),
    /// A file that began as one column has a delimiter.
    #[error(
        "has a delimiter, but the lines above it have one column\n\
         Name the key's column with -f NAME if they are a title, set the delimiter with -d, \
         or read whole lines with --lines"
    )]
    ColumnsAppear,
    /// The record has more fields than the header.
    #[error(
        "has {width} fields, but the header has {header}\n\
         Name the key's column with -f NAME if that was a title, quote any field that holds a \
         delimiter, or split plain lines with --lines"
    )]
    WiderThanHeader {
        /// The record's fields.
        width: usize,
        /// The header's fields.
        header: usize,
    },
    /// No record near the start has the column's name.
    #[error("no column is named {name:?}; the columns are {columns}")]
    NoSuchName {
        /// The name asked for.
        name: String,
        /// What the likeliest header has.
        columns: String,
    },
    /// The header has this name in the columns with these numbers.
    #[error("has {0:?} in both column {1} and column {2}; choose one with --header -f N")]
    RepeatedName(String, usize, usize),
    /// The input ends inside quotes, or they hold over [`MAX_LINE_BYTES`](crate::MAX_LINE_BYTES).
    #[error(
        "opens a quote that is not closed within the input or 64 MiB; \
         --lines takes quotes as ordinary characters"
    )]
    OpenQuote,
    /// Quotes hold a delimiter or a line end, and their field goes on after them.
    #[error(
        "has a quote that closes in the middle of a field; \
         --lines takes quotes as ordinary characters"
    )]
    StrayQuote,
}
