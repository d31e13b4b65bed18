//! Whole lines held in one buffer.

use std::fmt;

/// What ends a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    /// LF or CRLF.
    #[default]
    Newline,
    /// A NUL byte, as `find -print0` writes.
    Nul,
}

impl Terminator {
    /// The last byte of every record.
    #[inline]
    pub fn byte(self) -> u8 {
        match self {
            Self::Newline => b'\n',
            Self::Nul => 0,
        }
    }
}

/// Consecutive whole lines, filled by [`Reader::read`](crate::Reader::read).
///
/// A batch owns its bytes, so it can go to another thread. Reusing one avoids allocation.
#[derive(Default)]
pub struct Batch {
    /// The lines, then bytes that mean nothing: keeping them saves zeroing the buffer again.
    pub(crate) buffer: Vec<u8>,
    /// The offset just past each line's terminator.
    pub(crate) ends: Vec<u32>,
    pub(crate) lines_before: u64,
}

impl Batch {
    /// The number of lines, blank ones included.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no lines.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// All the lines, with their line ends.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer[..self.ends.last().map_or(0, |&end| end as usize)]
    }

    /// The number in its input, counted from 1, of the line at `index`.
    pub fn line_number(&self, index: usize) -> u64 {
        self.lines_before + index as u64 + 1
    }

    /// The line at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is not below [`len`](Self::len).
    #[inline]
    pub fn line(&self, index: usize) -> Line<'_> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Line(&self.buffer[start as usize..self.ends[index] as usize])
    }

    /// Every line, blank ones included.
    #[inline]
    pub fn lines(&self) -> impl ExactSizeIterator<Item = Line<'_>> {
        let mut start = 0;
        self.ends.iter().map(move |&end| {
            let line = Line(&self.buffer[start..end as usize]);
            start = end as usize;
            line
        })
    }

    /// The key of every line that is not blank.
    #[inline]
    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.lines().map(Line::key).filter(|key| !key.is_empty())
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Batch")
            .field("lines", &self.len())
            .finish_non_exhaustive()
    }
}

/// One line of a [`Batch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a>(pub(crate) &'a [u8]);

impl<'a> Line<'a> {
    /// The line as it came, with its line end. A last line that had none is given one.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The line without its line end.
    #[inline]
    pub fn text(self) -> &'a [u8] {
        match self.0 {
            [text @ .., b'\r', b'\n'] => {
                // CRLF written through a Windows text stream comes out as CR CR LF.
                let mut text = text;
                while let [shorter @ .., b'\r'] = text {
                    text = shorter;
                }
                text
            }
            [text @ .., _] => text,
            [] => &[],
        }
    }

    /// The line without its line end and surrounding blanks. It is empty for a blank line.
    #[inline]
    pub fn key(self) -> &'a [u8] {
        trim_blanks(self.text())
    }
}

/// Removes surrounding blanks: ASCII white space, the no-break spaces of text copied from a web
/// page, and the byte-order mark that `cat` leaves at the start of a line when it joins files.
///
/// ```
/// assert_eq!(maybeset_input::trim_blanks(b" \tAda Lovelace "), b"Ada Lovelace");
/// ```
#[inline]
pub fn trim_blanks(text: &[u8]) -> &[u8] {
    match *text {
        [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => trim_each_blank(text),
    }
}

fn trim_each_blank(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text.trim_ascii() {
            [0xc2, 0xa0, rest @ ..] | [rest @ .., 0xc2, 0xa0] | [0xef, 0xbb, 0xbf, rest @ ..] => {
                rest
            }
            trimmed => return trimmed,
        };
    }
}
