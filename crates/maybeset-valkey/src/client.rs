//! Making, opening, replacing, rebuilding and dropping filters by name.

use std::fmt;
use std::time::Duration;

use maybeset::variant::Fixed;
use maybeset::{Blocked, BlockedFilter, Shape};

use crate::name::Name;
use crate::net::{Router, Settings};
use crate::publish::{self, Contents};
use crate::session::Session;
use crate::{IfExists, Rebuild, Result, SharedFilter};

/// The address of a server or cluster, and what to ask of it. It holds no connection: each filter
/// that it opens has its own.
#[derive(Clone)]
#[must_use]
pub struct Client {
    settings: Settings,
}

impl Client {
    /// Takes `redis://[[user]:password@]host[:port][/database]`, the same with `valkey://`, or with
    /// `rediss://` for TLS, or `unix:///path`. For a cluster, any one node will do.
    /// A Sentinel will do too, with `?service=NAME` if it watches several primaries.
    ///
    /// # Errors
    /// If the URL is malformed. The message never repeats it.
    pub fn new(url: &str) -> Result<Self> {
        Settings::new(url).map(|settings| Self { settings })
    }

    /// The password, in place of any in the URL.
    pub fn password(mut self, password: &str) -> Self {
        let login = self.settings.seed.redis_settings().clone();
        let seed = self.settings.seed;
        self.settings.seed = seed.set_redis_settings(login.set_password(password));
        self
    }

    /// How long to wait for a connection, a reply or a replica: 5 seconds by default, and kept
    /// between a millisecond and a day.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout.clamp(Duration::from_millis(1), Duration::from_hours(24));
        self
    }

    /// Whether to go on where keys may have been lost, as a cache might. This client then answers
    /// from a filter that has [`Stopped`](crate::Error::Stopped), and writes to servers whose losses
    /// could not be noticed. No server needs it merely for lacking an append-only file.
    pub fn accept_data_loss(mut self, accept: bool) -> Self {
        self.settings.accepts_data_loss = accept;
        self
    }

    /// Whether a write returns only once every replica has it. It does by default. After a write
    /// that did not wait, a failover stops the filter.
    pub fn wait_for_replica(mut self, wait: bool) -> Self {
        self.settings.waits_for_replicas = wait;
        self
    }

    /// Opens the filter of this name, first making it, for `capacity` keys at the rate `fpr`, if
    /// there is none. Clients that call this at once end up with one filter.
    ///
    /// A server that was wiped looks like a new one. [`SharedFilter::was_created`] tells whether
    /// the filter is new. Where an empty filter would be a wrong answer, [`open`](Self::open) it,
    /// and [`rebuild`](Self::rebuild) it if that fails.
    ///
    /// # Errors
    /// If the name has a filter of another size, unless a rebuild gave it that, or the remains of
    /// an evicted one.
    pub fn create(&self, name: &str, capacity: u64, fpr: f64) -> Result<SharedFilter> {
        let builder = BlockedFilter::builder().capacity(capacity).fpr(fpr);
        self.create_with_shape(name, builder.shape()?)
    }

    /// [`create`](Self::create) with a shape from [`BlockedFilter::builder`]. A filter that exists
    /// keeps its own seed.
    pub fn create_with_shape(&self, name: &str, shape: Shape<Blocked>) -> Result<SharedFilter> {
        let (router, name) = self.connect(name)?;
        publish::create(router, name, shape)
    }

    /// Opens the filter of this name.
    ///
    /// # Errors
    /// [`NotFound`](crate::Error::NotFound) if there is none.
    pub fn open(&self, name: &str) -> Result<SharedFilter> {
        let (router, name) = self.connect(name)?;
        Session::open(router, name).map(SharedFilter::new)
    }

    /// Publishes a copy of `filter` under this name, in place of any filter there. Readers see the
    /// old filter or the new one, never a mixture, and inserts fail while it runs. The server holds
    /// both filters meanwhile.
    ///
    /// The keys that only the old filter holds are dropped. To keep what other clients insert, use
    /// [`rebuild`](Self::rebuild) or [`SharedFilter::merge`].
    ///
    /// # Errors
    /// [`Busy`](crate::Error::Busy) if another push of this name is under way. After any error the
    /// name stands for the whole of one filter or the other.
    pub fn push<S: AsRef<[u8]>>(
        &self,
        name: &str,
        filter: &Fixed<Blocked, S>,
    ) -> Result<SharedFilter> {
        self.push_with(name, filter, IfExists::Replace, |_| {})
    }

    /// [`push`](Self::push), with a choice about replacing. `progress` gets the bytes sent so far.
    pub fn push_with<S: AsRef<[u8]>>(
        &self,
        name: &str,
        filter: &Fixed<Blocked, S>,
        if_exists: IfExists,
        mut progress: impl FnMut(u64),
    ) -> Result<SharedFilter> {
        let (mut router, name) = self.connect(name)?;
        let (shape, contents) = (*filter.shape(), Contents::Lines(filter.as_bytes()));
        let generation = publish::publish(
            &mut router,
            &name,
            shape,
            contents,
            if_exists,
            &mut progress,
        )?;
        Ok(SharedFilter::new(Session::new(router, name, generation)))
    }

    /// Starts to replace the filter of this name with one for `capacity` keys at the rate `fpr`,
    /// without losing what other clients insert meanwhile. See [`Rebuild`].
    ///
    /// It also restores a filter that has stopped or lost shards. If the name has no filter, lookups
    /// fail until the rebuild has finished.
    ///
    /// # Errors
    /// [`Busy`](crate::Error::Busy) if a push or another rebuild of this name is under way.
    pub fn rebuild(&self, name: &str, capacity: u64, fpr: f64) -> Result<Rebuild> {
        let (router, name) = self.connect(name)?;
        Rebuild::begin(
            router,
            name,
            BlockedFilter::builder().capacity(capacity).fpr(fpr),
        )
    }

    /// Vouches that the filter of this name has every key, so that one which has
    /// [`Stopped`](crate::Error::Stopped) answers again. Insert the recent keys again first.
    ///
    /// It also declares that the replicas which are not connected will never be promoted.
    ///
    /// # Errors
    /// [`LostShard`](crate::Error::LostShard) if a whole shard is gone.
    pub fn trust(&self, name: &str) -> Result<()> {
        self.open(name)?.session.trust()
    }

    /// Deletes the filter of this name, or what is left of it. False if there was nothing. Calls on
    /// a handle that has it open fail from then on.
    pub fn drop_filter(&self, name: &str) -> Result<bool> {
        let (mut router, name) = self.connect(name)?;
        publish::withdraw(&mut router, &name)
    }

    fn connect(&self, name: &str) -> Result<(Router, Name)> {
        let name = Name::new(name)?;
        Ok((Router::connect(&self.settings)?, name))
    }
}

/// Shows the address, and never the password.
impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("server", &self.settings.seed.addr().to_string())
            .finish_non_exhaustive()
    }
}
