//! Whole records and their keys, held in a few buffers.

use std::ops::Range;

use super::layout::{Record, Role};
use crate::Batch;

/// Consecutive records, filled by [`RecordReader::read`](crate::RecordReader::read).
#[derive(Debug, Default)]
pub struct Records {
    pub(super) batch: Batch,
    /// Empty for plain lines.
    places: Vec<Place>,
    keys: Vec<u8>,
    pub(super) is_header: bool,
}

#[derive(Debug)]
struct Place {
    line_number: u64,
    /// In `keys`. `None` for a blank record.
    key: Option<Range<usize>>,
    /// In the batch.
    quoted: Option<Range<usize>>,
}

/// The key of one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordKey<'a> {
    /// Without quotes, but with any blanks around it.
    pub value: &'a [u8],
    /// The field as it was written, if that was in quotes.
    pub quoted: Option<&'a [u8]>,
}

impl Records {
    /// The records as they came. One "line" of it is one record, which may hold line breaks.
    #[inline]
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// Whether this is a header, which always comes alone and has no key.
    pub fn is_header(&self) -> bool {
        self.is_header
    }

    /// Whether each line of the batch is its own key, so that [`key`](Self::key) can be skipped.
    #[inline]
    pub fn are_plain_lines(&self) -> bool {
        self.places.is_empty()
    }

    /// The key of the record at `index`. It is `None` for a header, and for a record of a table that
    /// has only blanks, delimiters or a comment.
    #[inline]
    pub fn key(&self, index: usize) -> Option<RecordKey<'_>> {
        let Some(place) = self.places.get(index) else {
            return Some(RecordKey {
                value: self.batch.line(index).text(),
                quoted: None,
            });
        };
        Some(RecordKey {
            value: &self.keys[place.key.clone()?],
            quoted: place.quoted.clone().map(|range| &self.batch.buffer[range]),
        })
    }

    /// The number in its input, counted from 1, of the line on which the record at `index` starts.
    pub fn line_number(&self, index: usize) -> u64 {
        let place = self.places.get(index);
        place.map_or(self.batch.line_number(index), |place| place.line_number)
    }

    pub(super) fn clear(&mut self) {
        self.places.clear();
        self.is_header = false;
        self.batch.ends.clear();
        super::release(&mut self.keys);
    }

    /// Appends a record, unless it is a title.
    #[inline]
    pub(super) fn push(&mut self, record: &Record<'_>, line_number: u64) {
        if self.batch.is_empty() {
            super::release(&mut self.batch.buffer);
        }
        let start = self.batch.buffer.len();
        let mut place = Place {
            line_number,
            key: None,
            quoted: None,
        };
        match &record.role {
            Role::Title => return,
            Role::Header => self.is_header = true,
            Role::Blank => {}
            Role::Key(value, quoted) => {
                let key_start = self.keys.len();
                if record.line_breaks > 0 && record.bytes.ends_with(b"\n") {
                    // A line break inside quotes is LF, however the file was saved.
                    self.keys
                        .extend(value.iter().filter(|&&byte| byte != b'\r'));
                } else {
                    self.keys.extend_from_slice(value);
                }
                place.key = Some(key_start..self.keys.len());
                place.quoted = quoted.as_ref().map(|it| start + it.start..start + it.end);
            }
        }
        self.places.push(place);
        self.batch.buffer.extend_from_slice(record.bytes);
        self.batch.ends.push(self.batch.buffer.len() as u32);
    }
}
