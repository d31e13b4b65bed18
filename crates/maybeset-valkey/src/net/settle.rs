//! Waiting until all that the primaries hold is on their disks, and on their replicas.
//!
//! `WAITAOF` and `WAIT` speak only for the writes of their own connection, and Redis 7.0 lacks the
//! first. So both waits watch `INFO`.

use std::thread;
use std::time::{Duration, Instant};

use redis::Cmd;

use super::report::Report;
use super::{Fsync, Router, parse};
use crate::{Error, Result};

const PAUSE: Duration = Duration::from_millis(2);

/// What `appendfsync everysec` waits between calls of `fsync`, in microseconds.
const FSYNC_PERIOD: u64 = 1_000_000;

/// How far a node has been seen to get with putting earlier writes on disk.
#[derive(Clone, Copy, PartialEq)]
enum Flush {
    /// An `fsync` that began before them may still run.
    Unseen,
    /// None was running, so the next covers them. It begins by this time on the node's clock.
    DueBy(u64),
    Begun,
    Done,
}

impl Flush {
    fn after(self, report: &Report) -> Self {
        let now = report.number("server_time_usec");
        let is_idle = report.number("aof_pending_bio_fsync") == 0;
        match self {
            // Redis 7.0 syncs when the second changes, and later versions a period after the last.
            Self::Unseen if is_idle && report.text("redis_version").starts_with("7.0.") => {
                Self::DueBy((now + 1).next_multiple_of(FSYNC_PERIOD))
            }
            Self::Unseen if is_idle => Self::DueBy(now + FSYNC_PERIOD),
            // It begins before this reply is sent, but after the reply was made.
            Self::DueBy(time) if now >= time => Self::Begun,
            Self::Begun if is_idle => Self::Done,
            _ => self,
        }
    }
}

impl Router {
    /// Waits for the nodes that sync their append-only file every second, or may do so.
    pub fn flush(&mut self) -> Result<()> {
        let is_periodic = |node: &usize| {
            matches!(
                self.nodes[*node].seen.fsync,
                Fsync::EverySecond | Fsync::Unknown
            )
        };
        let nodes = self.nodes_in_use().into_iter().filter(is_periodic);
        let mut waiting: Vec<_> = nodes.map(|node| (node, Flush::Unseen)).collect();
        let deadline = Instant::now() + self.settings.timeout + Duration::from_micros(FSYNC_PERIOD);
        loop {
            for (node, flush) in &mut waiting {
                let link = self.nodes[*node].take_fresh_link(&self.settings)?;
                *flush = flush.after(&link.report);
                self.nodes[*node].link = Some(link);
            }
            waiting.retain(|(_, flush)| *flush != Flush::Done);
            match waiting.first() {
                None => return Ok(()),
                Some((node, _)) if Instant::now() > deadline => {
                    return Err(Error::NotSynced(self.nodes[*node].address.to_string()));
                }
                Some(_) => thread::sleep(5 * PAUSE),
            }
        }
    }

    /// Waits until each connected replica has all that its primary has now.
    pub fn await_replicas(&mut self) -> Result<()> {
        let deadline = Instant::now() + self.settings.timeout * 3 / 4;
        for node in self.nodes_in_use() {
            let replicas = self.nodes[node].seen.replication.replicas.clone();
            let mut goal = None;
            loop {
                let report = Report(parse(&self.ask(node, ("INFO", "replication"))?)?);
                self.nodes[node].note(|seen| &mut seen.replication, report.replication());
                let goal = *goal.get_or_insert(report.number("master_repl_offset"));
                let has_all = |(address, offset): &(String, u64)| {
                    *offset >= goal && replicas.contains(address)
                };
                if report.replica_offsets().filter(has_all).count() >= replicas.len() {
                    break;
                }
                if Instant::now() > deadline {
                    return Err(Error::NotReplicated(self.nodes[node].address.to_string()));
                }
                self.request_confirmations(node, replicas.len())?;
            }
        }
        self.keys_have_moved = false;
        Ok(())
    }

    /// A replica that missed the departure of a shard would serve its old copy after a failover.
    /// So a write counts only once the replicas of every node know where the shards are.
    pub fn await_moves(&mut self) -> Result<()> {
        if !self.keys_have_moved || !self.settings.waits_for_replicas {
            return Ok(());
        }
        match self.await_replicas() {
            Err(Error::Signal(_)) => self.await_replicas(),
            result => result,
        }
    }

    /// Replicas report their progress once a second, or at once when a `WAIT` has to block.
    fn request_confirmations(&mut self, node: usize, replicas: usize) -> Result<()> {
        self.with_link(node, |link| {
            link.send(
                &Cmd::new()
                    .arg(("WAIT", replicas + 1, 1))
                    .get_packed_command(),
            )?;
            thread::sleep(PAUSE);
            // An idle server notices the end of a wait only when something wakes it.
            link.send(&Cmd::new().arg(("INFO", "cluster")).get_packed_command())?;
            link.receive().and_then(|_| link.receive()).map(drop)
        })
    }

    fn nodes_in_use(&self) -> Vec<usize> {
        (0..self.nodes.len())
            .filter(|&node| self.nodes[node].is_in_use)
            .collect()
    }
}
