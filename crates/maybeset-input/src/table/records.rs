//! Whole records and their keys, held in a few buffers.

use std::ops::Range;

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

    /// Appends a record, whose key is a value and the place of its quoted form in `record`.
    pub(super) fn push(
        &mut self,
        record: &[u8],
        line_number: u64,
        key: Option<(&[u8], Option<Range<usize>>)>,
    ) {
        if self.batch.is_empty() {
            super::release(&mut self.batch.buffer);
        }
        let start = self.batch.buffer.len();
        self.batch.buffer.extend_from_slice(record);
        self.batch.ends.push(self.batch.buffer.len() as u32);

        let (value, quoted) = key.unzip();
        let key = value.map(|value| {
            let start = self.keys.len();
            if record.ends_with(b"\n") && value.contains(&b'\r') {
                // It belongs to a line break inside quotes, which is LF however the file was saved.
                self.keys
                    .extend(value.iter().filter(|&&byte| byte != b'\r'));
            } else {
                self.keys.extend_from_slice(value);
            }
            start..self.keys.len()
        });
        self.places.push(Place {
            line_number,
            key,
            quoted: (quoted.flatten()).map(|range| start + range.start..start + range.end),
        });
    }
}
