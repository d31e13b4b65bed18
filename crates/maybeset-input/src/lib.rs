//! Key files and typed numbers, as the maybeset command-line tools read them.
//!
//! A key is a line without its line end and surrounding blanks. LF or CRLF, a byte-order mark,
//! UTF-16 with a mark, blank lines, a missing final newline and bytes that are not UTF-8 all work.
//! Input that would silently give other keys than its author meant, such as a line with a NUL byte,
//! is an [`Error`] that names the cause.
//!
//! [`Reader`] gives lines, and [`RecordReader`] finds the keys in lists that have columns, a header
//! or comments. With the feature `compressed`, both read gzip, zstd, xz and bzip2.
//!
//! ```
//! use maybeset_input::{Batch, Reader, Terminator};
//!
//! let mut reader = Reader::new(&b"ada\r\n\n  grace"[..], "names", Terminator::Newline);
//! let mut batch = Batch::default();
//! let mut keys = Vec::new();
//! while reader.read(&mut batch)? {
//!     keys.extend(batch.keys().map(<[u8]>::to_vec));
//! }
//! assert_eq!(keys, [&b"ada"[..], b"grace"]);
//! # Ok::<(), maybeset_input::Error>(())
//! ```

mod batch;
#[cfg(feature = "compressed")]
mod compressed;
mod decode;
mod error;
mod format;
mod number;
mod reader;
mod scan;
mod table;

pub use batch::{Batch, Line, Terminator, trim_blanks};
pub use error::{Cause, Error, TableError};
pub use format::{Column, Format, Separator};
pub use number::{NumberError, parse_count, parse_rate};
pub use reader::{MAX_LINE_BYTES, Reader};
pub use table::{RecordKey, RecordReader, Records};
