//! What can go wrong. No message holds a URL, so none holds a password.

/// Why a call failed. A failed lookup has no answer, and a failed insert can safely be repeated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The URL cannot be used.
    #[error("bad server URL: {0}")]
    Url(&'static str),

    /// The filter's name cannot be used.
    #[error("a filter's name must be 1 to 200 bytes of letters, digits and _ - . : /")]
    Name,

    /// The capacity or the rate is impossible, or local memory was refused.
    #[error(transparent)]
    Filter(#[from] maybeset::Error),

    /// No filter has this name.
    #[error("the server has no filter named {0}")]
    NotFound(String),

    /// A filter has this name, and was not to be replaced.
    #[error("the server already has a filter named {0}")]
    Exists(String),

    /// The filter with this name is not of the size that `create` was asked for.
    #[error("the server already has a filter named {0}, of another size, layout or hash")]
    Mismatch(String),

    /// Another filter has taken this name. [`reopen`](crate::SharedFilter::reopen) moves to it.
    #[error("the filter {0} was replaced after it was opened; open it again")]
    Replaced(String),

    /// A push of this name is under way.
    #[error("the filter {0} is being replaced by a push; try again when that ends")]
    Busy(String),

    /// A push or a create stalled for too long, or its name was dropped meanwhile.
    #[error("the filter {0} was not published: the upload stalled, or the name was dropped")]
    Interrupted(String),

    /// The shard with this key was evicted, expired or deleted, and its bits with it.
    #[error(
        "the shard {0} was evicted, expired or deleted; \
         rebuild the filter and push it, and set `maxmemory-policy noeviction`"
    )]
    LostShard(String),

    /// The key that described this filter is gone, but shards of it remain.
    #[error(
        "the filter {0} has lost the key that holds its shape; rebuild it and push it, or drop it"
    )]
    LostShape(String),

    /// A key holds something other than what this crate stores there.
    #[error("the key {key} is not part of a usable filter: {reason}")]
    Damaged {
        /// The key on the server.
        key: String,
        /// What is wrong with it.
        reason: String,
    },

    /// The server at this address keeps no append-only file, or does not say that it does. See
    /// [`Client::accept_data_loss`](crate::Client::accept_data_loss).
    #[error(
        "{0} has its append-only file off, so a restart would silently forget keys; \
         turn it on with `appendonly yes`, or accept the risk with `accept_data_loss` \
         (--accept-data-loss on the command line)"
    )]
    AppendOnlyOff(String),

    /// The server at this address took a write, but no replica of it confirmed that in time.
    #[error("no replica of {0} confirmed the write in time, so a failover could lose it")]
    NotReplicated(String),

    /// The server at this address is a replica, whose answers can be out of date.
    #[error("{0} is a replica, which can miss recent keys; connect to its primary")]
    Replica(String),

    /// The server at this address has reached its `maxmemory`.
    #[error("{0} is out of memory")]
    OutOfMemory(String),

    /// The filter is larger than the memory of the server, or of the whole cluster.
    #[error("the filter takes {bytes} bytes, but the server has room for {room}")]
    TooLarge {
        /// The filter's size.
        bytes: u64,
        /// The memory that it could have.
        room: u64,
    },

    /// The server at this address wants a password, or did not take the one given.
    #[error("{0} refused the login; check the user name and password")]
    Login(String),

    /// The server at this address did not answer in time.
    #[error("{0} did not answer in time")]
    Timeout(String),

    /// A signal to this process broke the wait for the server at this address. Lookups and inserts
    /// that give no answers have already been tried again.
    #[error("a signal interrupted the wait for {0}")]
    Signal(String),

    /// The server could not be reached, or the connection broke. The next call connects again.
    #[error("{server}: {reason}")]
    Connection {
        /// Its address.
        server: String,
        /// What happened.
        reason: String,
    },

    /// The server refused a command, as a cluster does while it is down.
    #[error("{server} refused a command: {reason}")]
    Refused {
        /// Its address.
        server: String,
        /// What it said.
        reason: String,
    },

    /// A reply was not of the form that its command has.
    #[error("the server sent a reply of the wrong form")]
    Protocol,
}
