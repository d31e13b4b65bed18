//! The line that ends `build` and `add`. A wrong column or delimiter shows in its first key.

use std::io::{self, IsTerminal};

use crate::description::Description;
use crate::input::{Chunk, KeyRule};
use crate::{failure, text};

/// What a command has read.
#[derive(Default)]
pub struct Summary {
    pub keys: u64,
    first_key: Option<String>,
}

impl Summary {
    pub fn count(&mut self, chunk: &Chunk, rule: KeyRule) {
        self.keys += chunk.keys.hashes.len() as u64;
        if self.first_key.is_none() {
            rule.for_each(&chunk.records, |key, _| {
                self.first_key.get_or_insert_with(|| text::key(key));
            });
        }
    }

    /// Prints the line if standard error is a terminal.
    pub fn show(&self, filter: impl FnOnce() -> Description) {
        if io::stderr().is_terminal() {
            let first = (self.first_key.as_ref()).map(|key| format!(", the first is {key}"));
            failure::note(&format!(
                "read {} {}{}; {}",
                text::count(self.keys),
                if self.keys == 1 { "key" } else { "keys" },
                first.unwrap_or_default(),
                filter().in_brief()
            ));
        }
    }
}
