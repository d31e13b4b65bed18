//! Which part of a list holds its keys.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

/// How to find the keys of a list. The default takes each line, or the only column of a file whose
/// name ends in `.csv` or `.tsv`.
#[derive(Clone, Debug, Default)]
pub struct Format {
    /// The column that holds the key.
    pub column: Option<Column>,
    /// What stands between fields. Without it, a CSV or TSV file shows its own.
    pub separator: Option<Separator>,
    /// The first record is not a key. A [`Column::Name`] implies this.
    pub header: bool,
    /// The byte that starts a comment, which lasts to the end of its line.
    pub comment: Option<u8>,
    /// Each line is a record and quotes are ordinary characters, whatever the file's name.
    pub lines: bool,
    /// With no `column`, a record of several fields is one key. Otherwise it is an error.
    pub whole_records: bool,
}

/// One column of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    /// Counted from 1.
    Number(NonZeroUsize),
    /// As the header has it. The header is the first record with this name.
    Name(String),
}

impl FromStr for Column {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            let number = text.parse().map(Self::Number);
            number.map_err(|_| "expected a column's name, or its number counted from 1")
        } else {
            Ok(Self::Name(text.to_owned()))
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

/// What stands between the fields of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// One byte, such as a comma.
    Delimiter(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

impl fmt::Display for Separator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Delimiter(byte) => write!(formatter, "{:?}", char::from(byte)),
            Self::Blanks => formatter.write_str("blanks"),
        }
    }
}

/// The delimiter that a file's name promises: a comma for `a.csv`, and a tab for `a.TSV.gz`.
pub(crate) fn delimiter_of_name(name: &str) -> Option<u8> {
    let name = name.to_ascii_lowercase();
    let inner = [".gz", ".zst", ".xz", ".bz2"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix));
    match inner.unwrap_or(&name).rsplit_once('.')?.1 {
        "csv" => Some(b','),
        "tsv" => Some(b'\t'),
        _ => None,
    }
}
