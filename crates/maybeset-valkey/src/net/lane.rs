//! The part of a job that goes to one node, as a pipeline of bounded depth.

use std::collections::VecDeque;
use std::mem;

use redis::Value;

use super::node::{Link, Node};
use super::report::{Fsync, Report};
use super::slots::{Export, Redirect};
use super::{Access, Job, Settings, Wire, parse};
use crate::{Error, Result};

/// The weight at which commands are sent off.
const SLICE_BYTES: usize = 64 << 10;

/// Enough that the server works on one slice while the client reads the replies to another.
const SLICES_IN_FLIGHT: usize = 3;

/// A task, and whether it follows an `ASK`.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub task: usize,
    pub asking: bool,
}

/// What is asked after the last task, on the same connection.
#[derive(Clone, Copy)]
enum Closing {
    /// Whether this many replicas have the writes.
    Wait { replicas: usize, millis: u64 },
    /// Whether the node is still the same primary, with the same replicas.
    Replication,
    /// Whether the node still puts each write on disk before it answers.
    Fsync,
    /// Whether the node is moving slots in a way that can lose writes.
    Exports,
}

pub struct Lane {
    pub node: usize,
    link: Link,
    unsent: VecDeque<Ticket>,
    /// For each slice, its tasks and their numbers of commands.
    in_flight: VecDeque<Vec<(Ticket, usize)>>,
    closing: Vec<Closing>,
    is_cluster: bool,
    accepted_any: bool,
    redirected: Vec<(usize, Redirect)>,
}

impl Lane {
    /// Checks that the node is fit for `access`. Nothing is sent yet.
    pub fn open(
        (index, node): (usize, &mut Node),
        tickets: VecDeque<Ticket>,
        access: Access,
        settings: &Settings,
    ) -> Result<Self> {
        let link = node.take_link(settings)?;
        let is_cluster = link.report.is_cluster();
        if !is_cluster && node.seen.replication.is_replica {
            return Err(Error::Replica(link.server));
        }
        node.is_in_use = true;
        node.needs_survey |= !node.is_surveyed;

        let is_write = matches!(access, Access::Write | Access::WriteOnce);
        let replicas = node.seen.replication.replicas.len();
        // Less than the socket's limit, to tell a slow replica from a dead primary. Zero would
        // wait for ever.
        let millis = (settings.timeout.as_millis() as u64 * 3 / 4).max(1);
        let waits = is_write && settings.waits_for_replicas && replicas > 0;
        // A demoted server goes on answering reads, unless it is in a cluster.
        let may_be_demoted = access == Access::Read && !is_cluster;
        let closing = [
            waits.then_some(Closing::Wait { replicas, millis }),
            (is_write || may_be_demoted).then_some(Closing::Replication),
            (is_write && node.seen.fsync == Fsync::Always).then_some(Closing::Fsync),
            (is_write && node.seen.last_export.is_some()).then_some(Closing::Exports),
        ];
        Ok(Self {
            node: index,
            link,
            unsent: tickets,
            in_flight: VecDeque::new(),
            closing: closing.into_iter().flatten().collect(),
            is_cluster,
            accepted_any: false,
            redirected: Vec::new(),
        })
    }

    pub fn is_done(&self) -> bool {
        self.unsent.is_empty() && self.in_flight.is_empty()
    }

    /// Sends until the pipeline is full.
    pub fn send(&mut self, job: &Job, wire: &mut Wire) -> Result<()> {
        while self.in_flight.len() < SLICES_IN_FLIGHT && !self.unsent.is_empty() {
            wire.clear();
            let mut slice = Vec::new();
            while wire.weight() < SLICE_BYTES
                && let Some(ticket) = self.unsent.pop_front()
            {
                let before = wire.commands;
                wire.asking = ticket.asking;
                (job.encode)(ticket.task, wire);
                slice.push((ticket, wire.commands - before));
            }
            wire.asking = false;
            for question in self.closing.iter().filter(|_| self.unsent.is_empty()) {
                match *question {
                    Closing::Wait { replicas, millis } => wire.push(("WAIT", replicas, millis)),
                    Closing::Replication => wire.push(("INFO", "replication")),
                    Closing::Fsync => wire.push(Fsync::QUESTION),
                    Closing::Exports => wire.push(Export::QUESTION),
                }
            }
            self.link.send(&wire.bytes)?;
            self.in_flight.push_back(slice);
        }
        Ok(())
    }

    /// Reads the replies to the oldest slice.
    pub fn receive(&mut self, job: &mut Job, replies: &mut Vec<Value>) -> Result<()> {
        for (ticket, commands) in self.in_flight.pop_front().unwrap_or_default() {
            replies.clear();
            let mut redirect = None;
            for _ in 0..commands {
                if ticket.asking {
                    self.link.answer()?;
                }
                match self.link.receive()? {
                    Value::ServerError(error) if error.code() == "WRONGTYPE" => {
                        return Err(Error::Damaged {
                            key: job.keys[ticket.task].clone(),
                            reason: "it holds another type of value".to_owned(),
                        });
                    }
                    Value::ServerError(error) => {
                        let to = Redirect::parse(&error).filter(|_| self.is_cluster);
                        redirect = Some(to.ok_or_else(|| self.link.refusal(&error))?);
                    }
                    reply => replies.push(reply),
                }
            }
            if let Some(redirect) = redirect {
                self.redirected.push((ticket.task, redirect));
            } else {
                self.accepted_any = true;
                (job.accept)(ticket.task, replies)?;
            }
        }
        Ok(())
    }

    /// Confirms what was accepted, gives the connection back and returns the redirected tasks.
    pub fn close(mut self, node: &mut Node) -> Result<Vec<(usize, Redirect)>> {
        for question in mem::take(&mut self.closing) {
            let reply = self.link.receive()?;
            // A node that redirected everything has nothing to vouch for.
            if self.accepted_any {
                self.conclude(question, &reply, node)?;
            }
        }
        node.link = Some(self.link);
        Ok(self.redirected)
    }

    fn conclude(&self, question: Closing, reply: &Value, node: &mut Node) -> Result<()> {
        let server = || self.link.server.clone();
        match (question, reply) {
            (Closing::Fsync, _) => node.note(|seen| &mut seen.fsync, Fsync::parse(reply)),
            (_, Value::ServerError(error)) => return Err(self.link.refusal(error)),
            (Closing::Wait { replicas, .. }, _) => {
                if parse::<usize>(reply)? < replicas {
                    return Err(Error::NotReplicated(server()));
                }
            }
            (Closing::Replication, _) => {
                let replication = Report(parse(reply)?).replication();
                node.note(|seen| &mut seen.replication, replication);
                if node.seen.replication.is_replica {
                    return Err(Error::Replica(server()));
                }
            }
            (Closing::Exports, _) => {
                let export = Export::parse(reply)?;
                if export.is_under_way {
                    return Err(Error::Migrating(server()));
                }
                node.note(|seen| &mut seen.last_export, Some(export.latest));
            }
        }
        Ok(())
    }
}
