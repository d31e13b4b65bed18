//! Finds a table's delimiter and header, and the key of each record.

use std::ops::Range;

use super::split::{BadQuote, Splitter};
use crate::format::delimiter_of_name;
use crate::{Column, Format, Separator, TableError};

/// The delimiters that a file may turn out to have.
const DELIMITERS: [u8; 4] = *b",;\t|";

/// How many records may stand above a header. A name that is found further down is a value.
const MAX_TITLES: usize = 100;

pub(super) struct Record<'a> {
    /// With its line end.
    pub bytes: &'a [u8],
    /// The line ends inside its quotes.
    pub line_breaks: u64,
    pub role: Role<'a>,
}

/// What a record is.
pub(super) enum Role<'a> {
    /// It stands above the header.
    Title,
    Header,
    /// It has only blanks, delimiters or a comment.
    Blank,
    /// The key's value and, if it is quoted, where it stands in the record.
    Key(&'a [u8], Option<Range<usize>>),
}

pub(super) struct Layout {
    format: Format,
    /// The delimiter that the file's name suggests.
    promised: Option<u8>,
    /// One for each delimiter that is still possible. The likeliest is first.
    splitters: Vec<Splitter>,
    /// The key's field, counted from 0.
    index: Option<usize>,
    awaits_header: bool,
    header_fields: Option<usize>,
    /// Records so far that were not blank.
    records: usize,
    /// The columns of the widest title, to show if the header never comes.
    widest_title: (usize, String),
}

impl Layout {
    /// `None` if the input called `name` is plain lines.
    pub fn new(format: &Format, name: &str, terminator: u8) -> Option<Self> {
        let promised = delimiter_of_name(name).filter(|_| !format.lines);
        let by_name = matches!(format.column, Some(Column::Name(_)));
        let delimiter = |byte| Some(Separator::Delimiter(byte));
        let separators = match format.separator {
            Some(separator) => vec![Some(separator)],
            None if promised.is_some() || by_name => {
                let mut delimiters = DELIMITERS;
                delimiters.sort_by_key(|&byte| Some(byte) != promised);
                delimiters.map(delimiter).into()
            }
            None if format.column.is_some() => vec![delimiter(b'\t')],
            None if format.header || format.comment.is_some() => vec![None],
            None => return None,
        };
        let splitters = separators.into_iter().map(|separator| {
            // People who count the fields of a log, as with `cut`, expect quotes to mean nothing.
            let is_usual = matches!(separator, Some(Separator::Delimiter(b',' | b';' | b'\t')));
            let has_quotes =
                !format.lines && (is_usual || promised.is_some() || format.separator.is_none());
            Splitter::new(separator, has_quotes, format.comment, terminator)
        });
        Some(Self {
            splitters: splitters.collect(),
            index: match format.column {
                Some(Column::Number(number)) => Some(number.get() - 1),
                _ => None,
            },
            awaits_header: format.header || by_name,
            header_fields: None,
            records: 0,
            widest_title: Default::default(),
            format: format.clone(),
            promised,
        })
    }

    /// The first record of `lines`. [`TableError::OpenQuote`] changes nothing, so the
    /// call can be made again with more lines.
    #[inline]
    pub fn read<'a>(&'a mut self, lines: &'a [u8]) -> Result<Record<'a>, TableError> {
        if self.records == 0
            && let Some(hint) = self.take_delimiter_hint(lines)
        {
            return Ok(Record {
                bytes: hint,
                line_breaks: 0,
                role: Role::Title,
            });
        }
        if self.splitters.len() > 1 {
            self.narrow_delimiters(lines)?;
        }
        let record = self.splitters[0].split(lines).map_err(|bad| match bad {
            BadQuote::Open => TableError::OpenQuote,
            BadQuote::Stray => TableError::StrayQuote,
        })?;
        let width = self.splitters[0].width(record);
        let line_breaks = self.splitters[0].line_breaks;
        self.records += usize::from(width > 0);
        let role = match (self.awaits_header, width) {
            (true, 0) => Role::Title,
            (true, _) => self.find_header(record, width)?,
            (false, 0) => Role::Blank,
            (false, _) => self.find_key(record, width)?,
        };
        Ok(Record {
            bytes: record,
            line_breaks,
            role,
        })
    }

    /// Fails if the input had records, and the named column was in none.
    pub fn check_header_came(&self) -> Result<(), TableError> {
        match &self.format.column {
            Some(Column::Name(name)) if self.awaits_header && self.records > 0 => {
                Err(TableError::NoSuchName {
                    name: name.clone(),
                    columns: self.widest_title.1.clone(),
                })
            }
            _ => Ok(()),
        }
    }

    /// Excel lets a file name its delimiter in a first line such as `sep=;`.
    fn take_delimiter_hint<'a>(&mut self, lines: &'a [u8]) -> Option<&'a [u8]> {
        let hint = lines.strip_prefix(b"sep=")?;
        let (delimiter, length) = match *hint {
            [delimiter, b'\n', ..] => (delimiter, 6),
            [delimiter, b'\r', b'\n', ..] => (delimiter, 7),
            _ => return None,
        };
        let named = |splitter: &Splitter| {
            splitter.has_quotes() && splitter.separator == Some(Separator::Delimiter(delimiter))
        };
        let place = self.splitters.iter().position(named)?;
        self.splitters = vec![self.splitters.swap_remove(place)];
        Some(&lines[..length])
    }

    /// Settles on a delimiter if the next record shows one, and otherwise puts first a splitter
    /// that can read it.
    #[cold]
    fn narrow_delimiters(&mut self, lines: &[u8]) -> Result<(), TableError> {
        let wanted = match &self.format.column {
            Some(Column::Name(name)) if self.awaits_header => Some(name),
            _ => None,
        };
        let follows_one_column = self.records > 0 && !self.awaits_header;
        // Whether each has a loose quote, and its place in `splitters`.
        let mut fitting = Vec::new();
        let mut widest = (0, 0);
        // Nobody quotes the commas in a TSV file.
        let tab = Some(Separator::Delimiter(b'\t'));
        let is_tsv = self.promised == Some(b'\t');
        for (place, splitter) in self.splitters.iter_mut().enumerate() {
            if is_tsv && follows_one_column && splitter.separator != tab {
                continue;
            }
            let record = match splitter.split(lines) {
                Ok(record) => record,
                Err(BadQuote::Open) => return Err(TableError::OpenQuote),
                Err(BadQuote::Stray) => continue,
            };
            if splitter.len() > widest.0 {
                widest = (splitter.len(), place);
            }
            let has_name = |name: &String| !fields_named(splitter, record, name).is_empty();
            if splitter.len() > 1 && wanted.is_none_or(has_name) {
                fitting.push((splitter.has_loose_quote(record), place));
            }
        }
        if fitting.iter().any(|&(is_loose, _)| !is_loose) {
            fitting.retain(|&(is_loose, _)| !is_loose);
        }
        let separator = |fit: &(bool, usize)| self.splitters[fit.1].separator;
        let place = match &fitting[..] {
            [] => {
                self.splitters.swap(0, widest.1);
                return Ok(());
            }
            [only] => only.1,
            [first, ..] if is_tsv && separator(first) == tab => first.1,
            [first, second, ..] => {
                let both = [first, second].map(separator).into_iter().flatten();
                let both: Vec<_> = both.map(|separator| separator.to_string()).collect();
                return Err(TableError::UnclearDelimiter(both.join(" or ")));
            }
        };
        // Several columns below one are a table under a title, or a key that has a delimiter in it.
        if follows_one_column && !self.compares_records() {
            return Err(TableError::ColumnsAppear);
        }
        self.splitters = vec![self.splitters.swap_remove(place)];
        Ok(())
    }

    fn compares_records(&self) -> bool {
        self.format.whole_records && self.format.column.is_none()
    }

    #[cold]
    fn find_header(&mut self, record: &[u8], width: usize) -> Result<Role<'static>, TableError> {
        let splitter = &self.splitters[0];
        if let Some(Column::Name(name)) = &self.format.column {
            match fields_named(splitter, record, name)[..] {
                [index] => self.index = Some(index),
                [first, second, ..] => {
                    return Err(TableError::RepeatedName(
                        name.clone(),
                        first + 1,
                        second + 1,
                    ));
                }
                [] => {
                    if width > self.widest_title.0 {
                        self.widest_title = (width, show_columns(splitter, record));
                    }
                    if self.records > MAX_TITLES {
                        self.check_header_came()?;
                    }
                    return Ok(Role::Title);
                }
            }
        } else {
            self.find_key(record, width)?;
        }
        self.awaits_header = false;
        let splitter = &self.splitters[0];
        // A spreadsheet pads a title with delimiters, which must not make it pass for a header.
        let fields = if width == 1 { 1 } else { splitter.len() };
        self.header_fields = splitter.has_quotes().then_some(fields);
        Ok(Role::Header)
    }

    #[inline(always)]
    fn find_key<'a>(&'a self, record: &'a [u8], width: usize) -> Result<Role<'a>, TableError> {
        let splitter = &self.splitters[0];
        let index = match self.index {
            Some(index) => index,
            None if width == 1 => 0,
            None if self.compares_records() => return Ok(Role::Key(splitter.text(record), None)),
            None => return Err(TableError::SeveralColumns(show_columns(splitter, record))),
        };
        let assumes_tabs = self.format.separator.is_none() && self.promised.is_none();
        let is_numbered = matches!(self.format.column, Some(Column::Number(_)));
        if assumes_tabs && is_numbered && self.records == 1 && splitter.len() == 1 {
            // Field 1 would be the whole line.
            return Err(TableError::NoTab);
        }
        // A delimiter that should have been quoted moves every field after it.
        if let Some(header) = self.header_fields.filter(|&header| width > header) {
            return Err(TableError::WiderThanHeader { width, header });
        }
        let value = splitter.value(record, index).ok_or_else(|| {
            let separator = splitter.separator.map(|separator| separator.to_string());
            TableError::NoField(index + 1, separator.unwrap_or_default())
        })?;
        Ok(Role::Key(value, splitter.quoted(index)))
    }
}

/// The fields that hold `name` or, if there are none, that hold it in another case.
fn fields_named(splitter: &Splitter, record: &[u8], name: &str) -> Vec<usize> {
    let matching = |is_same: fn(&[u8], &[u8]) -> bool| -> Vec<usize> {
        let values = splitter.values(record).enumerate();
        let same = values.filter(|(_, value)| is_same(value, name.as_bytes()));
        same.map(|(index, _)| index).collect()
    };
    Some(matching(<[u8]>::eq))
        .filter(|exact| !exact.is_empty())
        .unwrap_or_else(|| matching(<[u8]>::eq_ignore_ascii_case))
}

/// `1 "id", 2 "name"`
fn show_columns(splitter: &Splitter, record: &[u8]) -> String {
    const COLUMNS: usize = 20;
    const BYTES: usize = 40;
    let columns = splitter.values(record).take(COLUMNS).zip(1..);
    let mut shown: Vec<_> = columns
        .map(|(value, number)| {
            let start = String::from_utf8_lossy(&value[..value.len().min(BYTES)]);
            let ellipsis = if value.len() > BYTES { "..." } else { "" };
            format!("{number} {start:?}{ellipsis}")
        })
        .collect();
    shown.extend((splitter.len() > COLUMNS).then(|| "...".to_owned()));
    shown.join(", ")
}
