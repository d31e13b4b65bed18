//! What can go wrong. No message holds a URL, so none holds a password.

/// Why a call failed. A failed lookup has no answer, and a failed insert can safely be repeated.
#[derive(Clone, Debug, thiserror::Error)]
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

    /// A push of this name is under way, or a rebuild where the call cannot run beside one.
    #[error("the filter {0} is being replaced by a push or a rebuild; try again when that ends")]
    Busy(String),

    /// A push, create or rebuild lost its claim on the name, or a rebuild may have lost keys.
    #[error(
        "the filter {0} was not published: the upload stalled, the name was dropped or taken, \
         or a server may have lost writes meanwhile; start again"
    )]
    Interrupted(String),

    /// A server may have lost keys of the filter, so it gives no answers. It still takes keys
    /// through [`insert_many`](crate::SharedFilter::insert_many). A push, a
    /// [`rebuild`](crate::Client::rebuild) or [`trust`](crate::Client::trust) ends this.
    #[error(
        "the filter {name} has stopped, because it may have lost keys: {reason}; \
         push or rebuild it, or add the recent keys again and run `maybeset trust`"
    )]
    Stopped {
        /// The filter's name.
        name: String,
        /// What happened.
        reason: String,
    },

    /// The filter or its servers changed during each of many attempts at a call.
    #[error("the filter {0} or its servers keep changing; try again")]
    Unsteady(String),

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

    /// The server at this address has stopped syncing its append-only file. The file still says
    /// that it has every key, so a restart from it would lose new ones in silence.
    #[error(
        "{0} no longer syncs the append-only file that this filter relies on; \
         set `appendonly yes` and `appendfsync everysec` or `always` again, \
         or delete that file and run `maybeset trust`"
    )]
    AppendOnlyOff(String),

    /// The server at this address did not put the filter's ledger, or a push, on disk in time.
    #[error("{0} did not sync its append-only file in time; try again")]
    NotSynced(String),

    /// A server's snapshot says that it has every key, and the server did not take a new one.
    #[error(
        "{server} must take a snapshot before this filter changes, and did not: {reason}; \
         try again, as a user who may run BGSAVE"
    )]
    NotSaved {
        /// Its address.
        server: String,
        /// What happened.
        reason: String,
    },

    /// The server at this address has no `run_id`. See
    /// [`Client::accept_data_loss`](crate::Client::accept_data_loss).
    #[error(
        "{0} reports no run_id, so a restart that loses keys would go unnoticed; \
         to write anyway, use `accept_data_loss` (--accept-data-loss on the command line)"
    )]
    Unidentified(String),

    /// The server at this address took a write, but a replica did not confirm that in time.
    #[error("a replica of {0} did not confirm the write in time, so a failover could lose it")]
    NotReplicated(String),

    /// A replica that could be promoted is not connected. Writes fail, and so do lookups if the
    /// primary has restarted, since the replica may have replaced it.
    #[error(
        "the replica {replica} is not connected to {server}, and could take its place; \
         wait for it or, if it has gone for good, run `maybeset trust`"
    )]
    ReplicaMissing {
        /// The primary's address.
        server: String,
        /// The replica's address.
        replica: String,
    },

    /// A replica of the server has been promoted, and may have keys that the server lacks.
    #[error(
        "the replica {replica} has been promoted in place of {server}; connect to it or, \
         if it was split off on purpose, run `maybeset trust`"
    )]
    Superseded {
        /// The old primary's address.
        server: String,
        /// The new one's.
        replica: String,
    },

    /// The node at this address is moving slots by `CLUSTER MIGRATESLOTS`, in a cluster of several
    /// databases.
    #[error("{0} is migrating slots, which can put writes in the wrong database; try again later")]
    Migrating(String),

    /// The server at this address is still reading its data from disk.
    #[error("{0} is loading its data; try again when that ends")]
    Loading(String),

    /// The URL is a Sentinel's, and does not say which of its primaries is meant.
    #[error("{server} is a Sentinel of [{services}]; end the URL with ?service=NAME to choose one")]
    Service {
        /// Its address.
        server: String,
        /// The names of the primaries that it watches.
        services: String,
    },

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
