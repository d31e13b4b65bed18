//! Pipelines to one server or to the primaries of a cluster.
//!
//! URLs, logins, sockets, TLS and the encoding of commands and replies are the `redis` crate's.
//! Routing is not, because its cluster client (`send_recv_and_retry_cmds` in 1.8):
//!
//! - repeats a redirected command alone, after the rest of its pipeline, which would part a shard's
//!   lines from the marker that vouches for them;
//! - does not say which connection wrote, and `WAIT` speaks only for its own connection's writes;
//! - sends a whole pipeline before it reads, so the server would hold all the replies at once.

mod lane;
mod node;
mod report;
mod router;
mod sentinel;
mod settings;
mod settle;
mod slots;
mod snapshot;
mod survey;
mod topology;
mod wire;

use redis::{FromRedisValue, Value};

pub use report::{Fsync, Process};
pub use router::Router;
pub use settings::Settings;
pub use survey::Member;
pub use wire::Wire;

use crate::{Error, Result};

/// What commands do, and so what the server must guarantee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Needs a primary.
    Read,
    /// Needs a primary, and the confirmation of each of its replicas.
    Write,
    /// A write that would get another reply if it were sent twice.
    WriteOnce,
    /// A write that may be lost without harm, or that the caller confirms by itself.
    Unconfirmed,
}

/// Tasks, each a few commands on one key. A task's replies are accepted only if all came from one
/// connection with no redirect among them. Otherwise the whole task is sent again.
pub struct Job<'a> {
    pub access: Access,
    /// The key of each task.
    pub keys: &'a [String],
    /// Writes a task's commands.
    pub encode: &'a dyn Fn(usize, &mut Wire),
    /// Takes a task's replies, one for each command.
    pub accept: &'a mut dyn FnMut(usize, &[Value]) -> Result<()>,
}

pub fn parse<T: FromRedisValue>(reply: &Value) -> Result<T> {
    T::from_redis_value_ref(reply).map_err(|_| Error::Protocol)
}

pub fn bytes(reply: &Value) -> Result<&[u8]> {
    match reply {
        Value::BulkString(bytes) => Ok(bytes),
        _ => Err(Error::Protocol),
    }
}
