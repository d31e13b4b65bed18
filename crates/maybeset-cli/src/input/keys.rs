//! Which bytes of a record are hashed.

use maybeset::KeyHasher;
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
    pub hashes: Vec<maybeset::KeyHash>,
    /// For each hash, the index of its record.
    pub records: Vec<u32>,
}

impl KeyRule {
    /// Replaces `keys` with those of `records`.
    pub fn hash(self, hasher: &KeyHasher, records: &Records, keys: &mut Keys) {
        keys.records.clear();
        // Hashing many keys at once is faster.
        let mut gathered = Vec::with_capacity(records.batch().len());
        self.for_each(records, |key, index| {
            gathered.push(key);
            keys.records.push(index);
        });
        keys.hashes
            .resize(gathered.len(), maybeset::KeyHash::default());
        hasher.hash_many(&gathered, &mut keys.hashes);
    }

    /// Calls `visit` with each key and the index of its record.
    #[inline]
    pub fn for_each<'a>(self, records: &'a Records, mut visit: impl FnMut(&'a [u8], u32)) {
        let lines = records.batch().lines().zip(0..);
        if records.are_plain_lines() {
            return lines
                .for_each(|(line, index)| self.forms(line.text(), |key| visit(key, index)));
        }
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
