//! Which bytes of a line are hashed.

use std::borrow::Cow;

use anyhow::{Result, anyhow};
use maybeset::KeyHasher;
use maybeset_input::{Batch, Line, trim_blanks};

use super::field::{Field, Value};

/// How a command gets keys from lines.
#[derive(Clone, Copy)]
pub enum KeyRule {
    /// The line without surrounding blanks, unless nothing is left.
    Trimmed,
    /// The line as it is, unless it is empty.
    Raw,
    /// Every key that the line, or its field, can have been stored as.
    AnyForm(Option<Field>),
    /// Exactly one key for each line: all of it, or its field.
    Whole(Option<Field>),
}

/// The hashed keys of a batch, in order.
#[derive(Default)]
pub struct Keys {
    pub hashes: Vec<u64>,
    /// For each hash, the index of its line.
    pub lines: Vec<u32>,
    /// How many lines were read: all of them, unless one was in error.
    pub line_count: usize,
}

impl KeyRule {
    /// Replaces `keys` with those of `batch`. After an error, they are those of the lines before it.
    pub fn hash(self, hasher: &KeyHasher, batch: &Batch, keys: &mut Keys) -> Result<()> {
        keys.hashes.clear();
        keys.lines.clear();
        keys.line_count = batch.len();
        let mut sink = Sink {
            hasher,
            keys,
            waiting: Vec::with_capacity(batch.len()),
        };
        let mut lines = batch.lines().zip(0..);
        let mut result = Ok(());
        match self {
            Self::Trimmed => {
                lines.for_each(|(line, index)| sink.push_unless_empty(line.key(), index))
            }
            Self::Raw => lines.for_each(|(line, index)| sink.push_unless_empty(line.text(), index)),
            Self::AnyForm(None) => {
                lines.for_each(|(line, index)| sink.push_both_forms(line.text(), index))
            }
            Self::Whole(None) => lines.for_each(|(line, index)| sink.push(line.text(), index)),
            Self::AnyForm(Some(field)) | Self::Whole(Some(field)) => {
                let any_form = matches!(self, Self::AnyForm(_));
                let short =
                    lines.find(|&(line, index)| !sink.push_field(field, any_form, line, index));
                if let Some((_, index)) = short {
                    sink.keys.line_count = index as usize;
                    let (line, delimiter) = (
                        batch.line_number(index as usize),
                        char::from(field.delimiter),
                    );
                    result = Err(anyhow!(
                        "line {line} has no field {} when split at {delimiter:?}; -d sets the delimiter",
                        field.number
                    ));
                }
            }
        }
        sink.flush();
        result
    }
}

/// Gathers keys, since hashing many at once is faster.
struct Sink<'a> {
    hasher: &'a KeyHasher,
    keys: &'a mut Keys,
    waiting: Vec<&'a [u8]>,
}

impl<'a> Sink<'a> {
    #[inline]
    fn push(&mut self, key: &'a [u8], index: u32) {
        self.waiting.push(key);
        self.keys.lines.push(index);
    }

    #[inline]
    fn push_unless_empty(&mut self, key: &'a [u8], index: u32) {
        if !key.is_empty() {
            self.push(key, index);
        }
    }

    /// `text` as it is stored without `--raw`, and as it is stored with it.
    #[inline]
    fn push_both_forms(&mut self, text: &'a [u8], index: u32) {
        let trimmed = trim_blanks(text);
        self.push_unless_empty(trimmed, index);
        if trimmed.len() != text.len() {
            self.push(text, index);
        }
    }

    /// A key that does not outlive the call.
    fn push_copy(&mut self, key: &[u8], index: u32) {
        self.flush();
        self.keys.hashes.push(self.hasher.hash(key));
        self.keys.lines.push(index);
    }

    /// False if the line lacks the field.
    fn push_field(&mut self, field: Field, any_form: bool, line: Line<'a>, index: u32) -> bool {
        let Some(value) = field.value(line.text()) else {
            let is_blank = line.key().is_empty();
            if is_blank && !any_form {
                // Its line end keeps a blank line apart from every field.
                self.push(line.as_bytes(), index);
            }
            return is_blank;
        };
        match value.text() {
            Cow::Borrowed(text) if any_form => self.push_both_forms(text, index),
            Cow::Borrowed(text) => self.push(text, index),
            Cow::Owned(text) => {
                self.push_copy(&text, index);
                let trimmed = trim_blanks(&text);
                if any_form && trimmed.len() != text.len() {
                    self.push_copy(trimmed, index);
                }
            }
        }
        if any_form && matches!(value, Value::Quoted(_)) {
            // A filter built from the output of `cut` holds the quotes too.
            self.push_both_forms(field.cut(line.text()).unwrap_or_default(), index);
        }
        true
    }

    fn flush(&mut self) {
        let done = self.keys.hashes.len();
        self.keys.hashes.resize(done + self.waiting.len(), 0);
        self.hasher
            .hash_many(&self.waiting, &mut self.keys.hashes[done..]);
        self.waiting.clear();
    }
}
