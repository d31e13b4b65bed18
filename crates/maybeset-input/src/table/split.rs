//! Splits one record into fields.

use std::ops::Range;

use csv_core::ReadFieldResult;
use memchr::{memchr, memchr_iter, memchr2};

use crate::{Line, Separator, trim_blanks};

/// Fields past this many are not kept, so that a line of commas cannot take gigabytes.
const MAX_FIELDS: usize = 1 << 20;

/// Why a record could not be split.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BadQuote {
    /// The bytes end inside quotes. More input may close them.
    Open,
    /// Quotes hold a delimiter or a line end, but do not enclose their whole field.
    Stray,
}

struct Field {
    /// Where it stands in the record.
    written: Range<usize>,
    /// If it is quoted, where its value stands in `Splitter::unquoted`.
    value: Option<Range<usize>>,
}

/// Splits records in one way, and holds the fields of the last.
pub(super) struct Splitter {
    /// `None` makes the whole line one field.
    pub separator: Option<Separator>,
    comment: Option<u8>,
    terminator: u8,
    /// `None` if quotes are ordinary characters.
    csv: Option<Box<csv_core::Reader>>,
    fields: Vec<Field>,
    unquoted: Vec<u8>,
    /// The line ends inside its quotes.
    pub line_breaks: u64,
}

impl Splitter {
    pub fn new(
        separator: Option<Separator>,
        has_quotes: bool,
        comment: Option<u8>,
        terminator: u8,
    ) -> Self {
        let csv = match separator {
            Some(Separator::Delimiter(delimiter)) if has_quotes => {
                let mut builder = csv_core::ReaderBuilder::new();
                let end = csv_core::Terminator::Any(terminator);
                Some(builder.delimiter(delimiter).terminator(end).build().into())
            }
            _ => None,
        };
        Self {
            separator,
            comment,
            terminator,
            csv,
            fields: Vec::new(),
            unquoted: Vec::new(),
            line_breaks: 0,
        }
    }

    /// Splits the first record of `lines`, which are whole, and returns it with its line end.
    #[inline]
    pub fn split<'a>(&mut self, lines: &'a [u8]) -> Result<&'a [u8], BadQuote> {
        self.fields.clear();
        self.line_breaks = 0;
        let quote = self.csv.as_ref().map_or(self.terminator, |_| b'"');
        let stop = memchr2(self.terminator, quote, lines).ok_or(BadQuote::Open)?;
        if lines[stop] != self.terminator {
            return self.split_csv(lines);
        }
        let record = &lines[..=stop];
        self.split_line(Line(record).text());
        Ok(record)
    }

    #[inline]
    fn split_line(&mut self, mut text: &[u8]) {
        if let Some(comment) = self.comment.and_then(|byte| memchr(byte, text)) {
            text = text[..comment].trim_ascii_end();
        }
        let mut start = 0;
        let keeps_empty = self.separator != Some(Separator::Blanks);
        let end_field = |field: &[u8]| {
            if keeps_empty || !field.is_empty() {
                keep(&mut self.fields, start..start + field.len(), None);
            }
            start += field.len() + 1;
        };
        match self.separator {
            Some(Separator::Delimiter(delimiter)) => {
                text.split(|&byte| byte == delimiter).for_each(end_field)
            }
            Some(Separator::Blanks) => text.split(u8::is_ascii_whitespace).for_each(end_field),
            None => [text].into_iter().for_each(end_field),
        }
    }

    fn split_csv<'a>(&mut self, lines: &'a [u8]) -> Result<&'a [u8], BadQuote> {
        let (Some(csv), Some(Separator::Delimiter(delimiter))) = (&mut self.csv, self.separator)
        else {
            return Err(BadQuote::Stray);
        };
        csv.reset();
        if self.unquoted.len() < lines.len() {
            self.unquoted.resize(lines.len(), 0);
        }
        let (mut start, mut filled) = (0, 0);
        loop {
            let padding = padding_before_quote(&lines[start..], delimiter);
            let input = &lines[start + padding..];
            let (result, read, wrote) = csv.read_field(input, &mut self.unquoted[filled..]);
            let ReadFieldResult::Field { record_end } = result else {
                return Err(BadQuote::Open);
            };
            let end = start + padding + read;

            // The field as written, less its delimiter or line end, and any comment.
            let mut text = if record_end {
                Line(&lines[start..end]).text()
            } else {
                &lines[start..end - 1]
            };
            let is_quoted = input[0] == b'"';
            let comment = (self.comment).and_then(|byte| find_comment(text, byte, is_quoted));
            if let Some(comment) = comment {
                text = text[..comment].trim_ascii_end();
            }

            let mut value = None;
            if is_quoted {
                // The parser accepts anything, and copies whatever follows the closing quote.
                let quoted = text[padding..].trim_ascii_end();
                let length = wrote.saturating_sub(read - 1 - quoted.len());
                if encloses(quoted, &self.unquoted[filled..filled + length]) {
                    value = Some(filled..filled + length);
                    filled += length;
                } else if memchr2(delimiter, self.terminator, text).is_some() {
                    return Err(BadQuote::Stray);
                }
            }
            keep(&mut self.fields, start..start + text.len(), value);

            if record_end || comment.is_some() {
                let rest = memchr(self.terminator, &lines[end - 1..]).ok_or(BadQuote::Open)?;
                let inner = &lines[..end + rest - 1];
                self.line_breaks = memchr_iter(self.terminator, inner).count() as u64;
                return Ok(&lines[..end + rest]);
            }
            start = end;
        }
    }

    /// The value of a field of `record`, which was split last.
    #[inline]
    pub fn value<'a>(&'a self, record: &'a [u8], index: usize) -> Option<&'a [u8]> {
        let field = self.fields.get(index)?;
        Some(match field.value.clone() {
            Some(value) => &self.unquoted[value],
            None => &record[field.written.clone()],
        })
    }

    /// Where a field stands in its record, if it is quoted.
    #[inline]
    pub fn quoted(&self, index: usize) -> Option<Range<usize>> {
        let field = self.fields.get(index)?;
        field.value.is_some().then(|| field.written.clone())
    }

    /// The record without its comment and line end.
    pub fn text<'a>(&self, record: &'a [u8]) -> &'a [u8] {
        match self.fields.last() {
            Some(last) if self.fields.len() < MAX_FIELDS => &record[..last.written.end],
            _ => Line(record).text(),
        }
    }

    /// Every value, without surrounding blanks.
    pub fn values<'a>(&'a self, record: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        (0..self.fields.len()).map(|index| trim_blanks(self.value(record, index).unwrap_or(&[])))
    }

    /// The number of fields, less the empty ones that spreadsheets leave at the end.
    #[inline]
    pub fn width(&self, record: &[u8]) -> usize {
        let is_filled = |&index: &usize| {
            (self.value(record, index)).is_some_and(|value| !trim_blanks(value).is_empty())
        };
        (0..self.len()).rfind(is_filled).map_or(0, |last| last + 1)
    }

    /// Whether fields may be quoted, as in CSV.
    pub fn has_quotes(&self) -> bool {
        self.csv.is_some()
    }

    /// The number of fields.
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// Whether some quote encloses no field, which suggests that the delimiter is another.
    pub fn has_loose_quote(&self, record: &[u8]) -> bool {
        let mut unquoted = self.fields.iter().filter(|field| field.value.is_none());
        unquoted.any(|field| record[field.written.clone()].contains(&b'"'))
    }
}

#[inline]
fn keep(fields: &mut Vec<Field>, written: Range<usize>, value: Option<Range<usize>>) {
    if fields.len() < MAX_FIELDS {
        fields.push(Field { written, value });
    }
}

/// The length of the spaces in `a, "b"`, or of the byte-order mark that `cat` left before a quote.
fn padding_before_quote(field: &[u8], delimiter: u8) -> usize {
    let unmarked = field.strip_prefix(b"\xef\xbb\xbf").unwrap_or(field);
    let is_padding = |&&byte: &&u8| matches!(byte, b' ' | b'\t') && byte != delimiter;
    let padding = field.len() - unmarked.len() + unmarked.iter().take_while(is_padding).count();
    if field.get(padding) == Some(&b'"') {
        padding
    } else {
        0
    }
}

/// Where a comment starts in a field. Inside quotes, none does.
fn find_comment(text: &[u8], comment: u8, is_quoted: bool) -> Option<usize> {
    let mut is_inside = false;
    text.iter().position(|&byte| {
        is_inside ^= is_quoted && byte == b'"';
        byte == comment && !is_inside
    })
}

/// Whether `quoted` is just `value` between quotes, with its own quotes doubled.
fn encloses(quoted: &[u8], value: &[u8]) -> bool {
    let doubled = value.iter().filter(|&&byte| byte == b'"').count();
    quoted.ends_with(b"\"") && quoted.len() == value.len() + doubled + 2
}
