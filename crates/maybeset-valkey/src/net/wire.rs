//! Commands that wait to be sent on one connection.

use redis::{Cmd, ToRedisArgs};

/// Unlike a `redis::Pipeline`, it reuses its memory and knows how much work it is for the server.
#[derive(Default)]
pub struct Wire {
    pub(super) bytes: Vec<u8>,
    pub(super) commands: usize,
    /// Whether to put `ASKING` before each command, as a node needs for a slot it is importing.
    pub(super) asking: bool,
    unseen_bytes: usize,
    scratch: Cmd,
}

impl Wire {
    /// Adds a command, given as a tuple of its words.
    pub fn push(&mut self, words: impl ToRedisArgs) {
        self.push_with(|command| _ = command.arg(words));
    }

    /// Adds the command that `write` makes of an empty one.
    pub fn push_with(&mut self, write: impl FnOnce(&mut Cmd)) {
        if self.asking {
            redis::cmd("ASKING").write_packed_command(&mut self.bytes);
        }
        self.scratch.clear();
        write(&mut self.scratch);
        self.scratch.write_packed_command(&mut self.bytes);
        self.commands += 1;
    }

    /// Reads `length` bytes of `key`, from `start` on.
    pub fn get_range(&mut self, key: &str, start: u64, length: u64) {
        self.push(("GETRANGE", key, start, start + length - 1));
        self.costs(length);
    }

    /// Notes bytes that a short command makes the server allocate or send, so that a pipeline of
    /// them does not hold it up.
    pub fn costs(&mut self, bytes: u64) {
        self.unseen_bytes += bytes as usize;
    }

    /// The work that these commands are for the server, in bytes.
    pub(super) fn weight(&self) -> usize {
        self.bytes.len() + self.unseen_bytes
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        (self.commands, self.unseen_bytes) = (0, 0);
    }
}
