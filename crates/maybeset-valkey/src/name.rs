//! A filter's name, and the keys that follow from it.

use std::fmt;

use crate::{Error, Result};

/// A filter's name. It has no braces, which would put all its shards in one slot, and nothing that
/// a pattern or another filter's keys give a meaning to.
#[derive(Clone)]
pub struct Name(String);

impl Name {
    pub fn new(name: &str) -> Result<Self> {
        let allowed = |c: char| c.is_alphanumeric() || "_-.:/".contains(c);
        let is_valid = (1..=200).contains(&name.len()) && name.chars().all(allowed);
        // A URL given here by mistake would be repeated in messages.
        if !is_valid || name.contains("://") {
            return Err(Error::Name);
        }
        Ok(Self(name.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn key(&self) -> String {
        format!("maybeset:{self}")
    }

    pub fn shard_key(&self, generation: u64, shard: u64) -> String {
        format!("maybeset:{self}#{generation:x}.{shard}")
    }

    pub fn shard_prefix(&self, generation: u64) -> String {
        format!("maybeset:{self}#{generation:x}.")
    }

    pub fn shard_pattern(&self) -> String {
        format!("maybeset:{self}#*")
    }

    /// Two keys whose slots are half of all slots apart, so that no one node has both.
    pub fn witness_keys(&self) -> [String; 2] {
        [0, 2].map(|suffix| format!("maybeset:{self}@{suffix}"))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
