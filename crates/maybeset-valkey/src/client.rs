//! Making, opening, replacing and dropping filters by name.

use std::fmt;
use std::time::Duration;

use maybeset::variant::Fixed;
use maybeset::{Blocked, BlockedFilter, Shape};

use crate::catalog::{self, Entry, Name};
use crate::net::{Router, Settings};
use crate::{IfExists, Result, SharedFilter, publish, sweep};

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

    /// Whether to write to a server whose append-only file is off. If such a server restarts from
    /// a snapshot, the keys inserted since then read as absent, and nothing can tell.
    pub fn accept_data_loss(mut self, accept: bool) -> Self {
        self.settings.needs_append_only = !accept;
        self
    }

    /// Whether a write to a server that has replicas returns only once one of them has it. It does
    /// by default. Without that, a failover can silently lose the latest keys.
    pub fn wait_for_replica(mut self, wait: bool) -> Self {
        self.settings.waits_for_replica = wait;
        self
    }

    /// Opens the filter of this name, first making it, for `capacity` keys at the rate `fpr`, if
    /// there is none. Clients that call this at once end up with one filter.
    ///
    /// A server that was wiped looks like a new one. So where an empty filter would be a wrong
    /// answer, create it once and have everything else [`open`](Self::open) it.
    ///
    /// # Errors
    /// If the name has a filter of another size, or the remains of an evicted one.
    pub fn create(&self, name: &str, capacity: u64, fpr: f64) -> Result<SharedFilter> {
        let builder = BlockedFilter::builder().capacity(capacity).fpr(fpr);
        self.create_with_shape(name, builder.shape()?)
    }

    /// [`create`](Self::create) with a shape from [`BlockedFilter::builder`]. A filter that exists
    /// keeps its own seed.
    pub fn create_with_shape(&self, name: &str, shape: Shape<Blocked>) -> Result<SharedFilter> {
        let (mut router, name) = self.connect(name)?;
        let generation = publish::create(&mut router, &name, shape)?;
        Ok(SharedFilter::new(router, name, generation))
    }

    /// Opens the filter of this name.
    ///
    /// # Errors
    /// [`NotFound`](crate::Error::NotFound) if there is none.
    pub fn open(&self, name: &str) -> Result<SharedFilter> {
        let (router, name) = self.connect(name)?;
        SharedFilter::open(router, name)
    }

    /// Publishes a copy of `filter` under this name, in place of any filter there. Readers see the
    /// old filter or the new one, never a mixture, and inserts fail while it runs. The server holds
    /// both filters meanwhile.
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
        if !Entry::read(&mut router, &name)?.is_published() {
            let orphans = sweep::orphans(&mut router, &name)?;
            sweep::delete_keys(&mut router, &orphans)?;
        }
        let (shape, lines) = (*filter.shape(), Some(filter.as_bytes()));
        let generation =
            publish::publish(&mut router, &name, shape, lines, if_exists, &mut progress)?;
        Ok(SharedFilter::new(router, name, generation))
    }

    /// Deletes the filter of this name, or what is left of it. False if there was nothing. Calls on
    /// a handle that has it open fail from then on.
    pub fn drop_filter(&self, name: &str) -> Result<bool> {
        let (mut router, name) = self.connect(name)?;
        let existed = catalog::unpublish(&mut router, &name)?;
        sweep::delete_unused(&mut router, &name)?;
        if existed {
            return Ok(true);
        }
        let orphans = sweep::orphans(&mut router, &name)?;
        sweep::delete_keys(&mut router, &orphans)?;
        Ok(!orphans.is_empty())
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
