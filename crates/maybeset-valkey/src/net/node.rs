//! One server: its connection, and what it says of itself.

use std::error::Error as StdError;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redis::{
    Cmd, Connection, ConnectionAddr, ErrorKind, RedisError, ServerError, ToRedisArgs, Value,
};

use super::report::{Fsync, Replication, Report};
use super::{Settings, parse};
use crate::{Error, Result};

/// How long a server's report is trusted. Asking again also finds a connection that was closed
/// while idle, before a write is risked on it.
pub const REPORT_LIFE: Duration = Duration::from_secs(1);

/// A connection with no reply outstanding, or one that a caller has taken to use.
pub struct Link {
    connection: Connection,
    pub server: String,
    pub report: Report,
    reported: Instant,
}

impl Link {
    pub fn open(address: &ConnectionAddr, settings: &Settings) -> Result<Self> {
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
        self.report = Report(parse(&self.ask("INFO")?)?);
        // Meanwhile it also says that its append-only file is off.
        if self.report.is_loading() {
            return Err(Error::Loading(self.server));
        }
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

    /// Runs one command, given as a tuple of its words.
    pub fn ask(&mut self, words: impl ToRedisArgs) -> Result<Value> {
        self.send(&Cmd::new().arg(words).get_packed_command())?;
        self.answer()
    }

    /// [`ask`](Self::ask) for a command that a server may withhold. The reply may be a refusal.
    pub fn try_ask(&mut self, words: impl ToRedisArgs) -> Result<Value> {
        self.send(&Cmd::new().arg(words).get_packed_command())?;
        self.receive()
    }

    pub fn refusal(&self, error: &ServerError) -> Error {
        let server = self.server.clone();
        let reason = format!("{} {}", error.code(), error.details().unwrap_or(""));
        match error.code() {
            "NOAUTH" => Error::Login(server),
            "LOADING" => Error::Loading(server),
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
    pub seen: Seen,
    /// Whether the last survey covered it, and it has not changed since.
    pub is_surveyed: bool,
    /// Whether it was sent commands after a survey that did not cover it, or changed after one
    /// that did. Its replies count only once it has been surveyed again.
    pub needs_survey: bool,
    /// Whether it has a new `run_id` since the last survey.
    pub has_restarted: bool,
    /// Whether it has been sent commands. A node that is importing its first slot owns none.
    pub is_in_use: bool,
}

/// The latest that a node has said of the things on which the safety of its data depends.
#[derive(Clone, Default, PartialEq)]
pub struct Seen {
    pub run_id: String,
    pub replication: Replication,
    pub fsync: Fsync,
    /// The name of its latest atomic slot migration, if those have to be watched.
    pub last_export: Option<String>,
}

impl Node {
    pub fn new(address: ConnectionAddr) -> Self {
        Self {
            address,
            link: None,
            seen: Seen::default(),
            is_surveyed: false,
            needs_survey: false,
            has_restarted: false,
            is_in_use: false,
        }
    }

    /// A connection that answered within the last second.
    pub fn take_link(&mut self, settings: &Settings) -> Result<Link> {
        match self
            .link
            .take_if(|link| link.reported.elapsed() < REPORT_LIFE)
        {
            Some(link) => Ok(link),
            None => self.take_fresh_link(settings),
        }
    }

    /// A connection with a report made just now.
    pub fn take_fresh_link(&mut self, settings: &Settings) -> Result<Link> {
        let link = match self.link.take().map(Link::with_new_report) {
            None | Some(Err(Error::Connection { .. })) => Link::open(&self.address, settings),
            Some(result) => result,
        }?;
        let run_id = link.report.text("run_id");
        self.has_restarted |= !self.seen.run_id.is_empty() && self.seen.run_id != run_id;
        self.note(|seen| &mut seen.run_id, run_id);
        self.note(|seen| &mut seen.replication, link.report.replication());
        Ok(link)
    }

    /// Keeps something that the node said, and asks for a survey if it is news.
    pub fn note<T: PartialEq>(&mut self, part: fn(&mut Seen) -> &mut T, value: T) {
        let known = part(&mut self.seen);
        if *known != value {
            *known = value;
            self.needs_survey |= self.is_surveyed;
            self.is_surveyed = false;
        }
    }

    /// The host, for a cluster that leaves it out of the addresses of its nodes.
    pub fn host(&self) -> &str {
        match &self.address {
            ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. } => host,
            _ => "localhost",
        }
    }
}
