//! Having a server that keeps no append-only file put all that it holds in its snapshot.

use std::thread;
use std::time::{Duration, Instant};

use redis::Value;

use super::{Member, Router, parse};
use crate::{Error, Result};

/// The first insert after a push waits for a snapshot, and one of a larger server takes too long.
const MOST_BYTES: u64 = 1 << 30;

/// How much longer than the timeout a snapshot may take, with any that was already running.
const PATIENCE: Duration = Duration::from_secs(60);

const PAUSE: Duration = Duration::from_millis(10);

impl Router {
    /// Whether these are one server that restarts from its snapshot, and that will take one quickly
    /// when asked, even with `more_bytes` of data. Replicas and the other nodes of a cluster have
    /// snapshots of their own, of other moments.
    pub fn can_rely_on_snapshot(&mut self, members: &[Member], more_bytes: u64) -> Result<bool> {
        let is_alone = |member: &Member| !member.has_backlog && !member.was_replica();
        if !matches!(members, [member] if is_alone(member) && !member.is_append_only) {
            return Ok(false);
        }
        self.with_link(self.primary, |link| {
            if link.report.is_cluster()
                || link.report.text("rdb_last_bgsave_status") != "ok"
                || link.report.number("used_memory") + more_bytes > MOST_BYTES
            {
                return Ok(false);
            }
            // An operator who has turned snapshots off does not want the server to fork.
            let schedule = parse::<(String, String)>(&link.try_ask(("CONFIG", "GET", "save"))?);
            if !schedule.is_ok_and(|(_, times)| !times.is_empty()) {
                return Ok(false);
            }
            // Only a user who may run the command is told that its argument is wrong.
            let reply = link.try_ask(("BGSAVE", "allowed?"))?;
            Ok(matches!(reply, Value::ServerError(it) if it.details() == Some("syntax error")))
        })
    }

    /// Waits until each primary has finished a snapshot that began after this call did.
    pub fn take_snapshots(&mut self) -> Result<()> {
        let mut nodes = self.primaries().into_iter();
        nodes.try_for_each(|node| self.take_snapshot(node))
    }

    fn take_snapshot(&mut self, node: usize) -> Result<()> {
        let deadline = Instant::now() + self.settings.timeout + PATIENCE;
        let server = self.nodes[node].address.to_string();
        let failure = |reason: &str| Error::NotSaved {
            server: server.clone(),
            reason: reason.to_owned(),
        };
        // Only the time of the last snapshot tells one that finished from one that was cancelled.
        let mut time_before = None;
        while Instant::now() < deadline {
            let link = self.nodes[node].take_fresh_link(&self.settings)?;
            let report = &self.nodes[node].link.insert(link).report;
            let time = report.number("rdb_last_save_time");
            let is_idle = report.number("rdb_bgsave_in_progress") == 0
                && report.number("aof_rewrite_in_progress") == 0;
            match time_before {
                Some(before) if time != before => return Ok(()),
                Some(_) if is_idle && report.text("rdb_last_bgsave_status") != "ok" => {
                    return Err(failure("it failed, and the server's log says why"));
                }
                // That time is in seconds, so a snapshot in the same second would not change it.
                _ if is_idle && report.number("server_time_usec") / 1_000_000 != time => {
                    time_before = Some(time);
                    let reply =
                        self.with_link(node, |link| link.try_ask(("BGSAVE", "SCHEDULE")))?;
                    if let Value::ServerError(error) = reply {
                        let reason = error.details().unwrap_or("it was refused");
                        if !reason.contains("already in progress") {
                            return Err(failure(reason));
                        }
                    }
                }
                _ => {}
            }
            thread::sleep(PAUSE);
        }
        Err(failure("it took too long"))
    }
}
