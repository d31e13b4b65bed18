//! Which bytes of a record are hashed.

use maybeset::key::{KeyHash, KeyHasher};
use maybeset_input::{Records, trim_blanks};

/// How a command gets keys from records.
#[derive(Clone, Copy)]
pub enum KeyRule {
    /// The key without surrounding blanks, unless nothing is left.
    Trimmed,
    /// The key as it is, unless it is empty.
    Raw,
    /// Every form in which the key can have been stored.
    AnyForm,
    /// Exactly one key for each record, blanks included.
    Whole,
}

/// The hashed keys of a batch, in order.
#[derive(Default)]
pub struct Keys {
    pub hashes: Vec<KeyHash>,
    /// For each hash, the index of its record.
    pub records: Vec<u32>,
}

impl KeyRule {
    /// Replaces `keys` with those of `records`.
    pub fn hash(self, hasher: &KeyHasher, records: &Records, keys: &mut Keys) {
        // Hashing many keys at once is faster.
        let mut gathered = Vec::with_capacity(records.batch().len());
        // A local's length stays in a register.
        let mut indices = std::mem::take(&mut keys.records);
        indices.clear();
        self.for_each(
            records,
            #[inline(always)]
            |key, index| {
                gathered.push(key);
                indices.push(index);
            },
        );
        keys.records = indices;
        keys.hashes.resize(gathered.len(), KeyHash::default());
        hasher.hash_many(&gathered, &mut keys.hashes);
    }

    /// Calls `visit` with each key and the index of its record.
    #[inline(always)]
    pub fn for_each<'a>(self, records: &'a Records, mut visit: impl FnMut(&'a [u8], u32)) {
        if records.are_plain_lines() {
            // A loop for each rule, so that none tests the rule for each line.
            return match self {
                Self::Trimmed => Self::Trimmed.for_each_line(records, visit),
                Self::Raw => Self::Raw.for_each_line(records, visit),
                Self::AnyForm => Self::AnyForm.for_each_line(records, visit),
                Self::Whole => Self::Whole.for_each_line(records, visit),
            };
        }
        let lines = records.batch().lines().zip(0..);
        for (line, index) in lines.filter(|_| !records.is_header()) {
            match (records.key(index as usize), self) {
                (Some(key), _) => {
                    self.forms(key.value, |key| visit(key, index));
                    if let (Some(quoted), Self::AnyForm) = (key.quoted, self) {
                        // A filter built with --lines, or from the output of `cut`, holds the quotes.
                        self.forms(quoted, |key| visit(key, index));
                    }
                }
                // Its line end keeps a blank record apart from every field.
                (None, Self::Whole) => visit(line.as_bytes(), index),
                (None, _) => {}
            }
        }
    }

    #[inline(always)]
    fn for_each_line<'a>(self, records: &'a Records, mut visit: impl FnMut(&'a [u8], u32)) {
        for (line, index) in records.batch().lines().zip(0..) {
            self.forms(line.text(), |key| visit(key, index));
        }
    }

    #[inline(always)]
    fn forms<'a>(self, text: &'a [u8], mut visit: impl FnMut(&'a [u8])) {
        let key = match self {
            Self::Trimmed | Self::AnyForm => trim_blanks(text),
            Self::Raw | Self::Whole => text,
        };
        if !key.is_empty() || matches!(self, Self::Whole) {
            visit(key);
        }
        if matches!(self, Self::AnyForm) && key.len() != text.len() {
            // As it is stored with --raw.
            visit(text);
        }
    }
}
