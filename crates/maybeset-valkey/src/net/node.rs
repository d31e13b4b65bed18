//! One server: its connection, and what it says of itself.

use std::error::Error as StdError;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redis::{Cmd, Connection, ConnectionAddr, ErrorKind, RedisError, ServerError, Value};

use super::{Settings, parse};
use crate::{Error, Result};

/// How long a server's report is trusted. Asking again also finds a connection that was closed
/// while idle, before a write is risked on it.
const REPORT_LIFE: Duration = Duration::from_secs(1);

/// A reply to `INFO`, which managed servers allow where they forbid `CONFIG`.
#[derive(Default)]
pub struct Report(pub String);

impl Report {
    fn get(&self, field: &str) -> Option<&str> {
        self.0
            .lines()
            .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))
    }

    /// Zero if the field is missing.
    fn number(&self, field: &str) -> u64 {
        self.get(field)
            .and_then(|value| value.parse().ok())
            .unwrap_or(0)
    }

    pub fn is_cluster(&self) -> bool {
        self.number("cluster_enabled") == 1
    }

    pub fn is_append_only(&self) -> bool {
        self.number("aof_enabled") == 1
    }

    pub fn is_replica(&self) -> bool {
        matches!(self.get("role"), Some("slave" | "replica"))
    }

    pub fn has_replica(&self) -> bool {
        self.number("connected_slaves") > 0
    }

    /// The most bytes that new keys could have, if others were evicted for them.
    pub fn room(&self) -> u64 {
        match (self.number("maxmemory"), self.number("total_system_memory")) {
            (0, 0) => u64::MAX,
            (0, system) => system.saturating_sub(self.number("used_memory")),
            (limit, _) => limit,
        }
    }
}

/// A connection with no reply outstanding, or one that a caller has taken to use.
pub struct Link {
    connection: Connection,
    pub server: String,
    pub report: Report,
    reported: Instant,
}

impl Link {
    fn open(address: &ConnectionAddr, settings: &Settings) -> Result<Self> {
        let server = address.to_string();
        let connect = || {
            let client = redis::Client::open(settings.seed.clone().set_addr(address.clone()))?;
            let connection = client.get_connection_with_timeout(settings.timeout)?;
            connection.set_read_timeout(Some(settings.timeout))?;
            connection.set_write_timeout(Some(settings.timeout))?;
            Ok(connection)
        };
        let link = Self {
            connection: connect().map_err(|error| broken(&server, &error))?,
            server,
            report: Report::default(),
            reported: Instant::now(),
        };
        link.with_new_report()
    }

    fn with_new_report(mut self) -> Result<Self> {
        self.report = Report(parse(&self.ask(&redis::cmd("INFO"))?)?);
        self.reported = Instant::now();
        Ok(self)
    }

    pub fn send(&mut self, commands: &[u8]) -> Result<()> {
        self.connection
            .send_packed_command(commands)
            .map_err(|error| broken(&self.server, &error))
    }

    /// The next reply, which may be a refusal.
    pub fn receive(&mut self) -> Result<Value> {
        self.connection
            .recv_response()
            .map_err(|error| broken(&self.server, &error))
    }

    /// The next reply, with a refusal as an error.
    pub fn answer(&mut self) -> Result<Value> {
        match self.receive()? {
            Value::ServerError(error) => Err(self.refusal(&error)),
            reply => Ok(reply),
        }
    }

    pub fn ask(&mut self, command: &Cmd) -> Result<Value> {
        self.send(&command.get_packed_command())?;
        self.answer()
    }

    pub fn refusal(&self, error: &ServerError) -> Error {
        let server = self.server.clone();
        let reason = format!("{} {}", error.code(), error.details().unwrap_or(""));
        match error.code() {
            "NOAUTH" => Error::Login(server),
            "READONLY" => Error::Replica(server),
            // Some versions wrap a script's refusal in an error of their own.
            _ if reason.contains("OOM command not allowed") => Error::OutOfMemory(server),
            _ => Error::Refused { server, reason },
        }
    }
}

fn broken(server: &str, error: &RedisError) -> Error {
    let server = server.to_owned();
    if error.is_timeout() {
        return Error::Timeout(server);
    }
    if io_kind(error) == Some(io::ErrorKind::Interrupted) {
        return Error::Signal(server);
    }
    // A server's own words about a login can repeat the password.
    if error.kind() == ErrorKind::AuthenticationFailed {
        return Error::Login(server);
    }
    let reason = error.to_string();
    Error::Connection { server, reason }
}

fn io_kind(error: &RedisError) -> Option<io::ErrorKind> {
    let cause: &Arc<dyn StdError + Send + Sync> = error.source()?.downcast_ref()?;
    Some(cause.downcast_ref::<io::Error>()?.kind())
}

pub struct Node {
    pub address: ConnectionAddr,
    /// A user takes it, and puts it back only when every reply has been read. So a late reply is
    /// never matched to a later command.
    pub link: Option<Link>,
    /// Stays true if the replica goes away: it may only be cut off, and about to be promoted.
    pub had_replica: bool,
}

impl Node {
    pub fn new(address: ConnectionAddr) -> Self {
        Self {
            address,
            link: None,
            had_replica: false,
        }
    }

    /// A connection that answered within the last second.
    pub fn take_link(&mut self, settings: &Settings) -> Result<Link> {
        let link = match self.link.take() {
            Some(link) if link.reported.elapsed() < REPORT_LIFE => return Ok(link),
            Some(link) => match link.with_new_report() {
                Err(Error::Connection { .. }) => Link::open(&self.address, settings),
                result => result,
            },
            None => Link::open(&self.address, settings),
        }?;
        self.had_replica |= link.report.has_replica();
        Ok(link)
    }

    /// The host, for a cluster that leaves it out of the addresses of its nodes.
    pub fn host(&self) -> &str {
        match &self.address {
            ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. } => host,
            _ => "localhost",
        }
    }
}
