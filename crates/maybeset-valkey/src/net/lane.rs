//! The part of a job that goes to one node, as a pipeline of bounded depth.

use std::collections::VecDeque;

use redis::{Cmd, ToRedisArgs, Value};

use super::node::{Link, Node, Report};
use super::slots::Redirect;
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
#[derive(Clone, Copy, PartialEq)]
enum Closing {
    Nothing,
    /// Whether the node is still a primary, and whether it has gained a replica.
    Role,
    Wait,
}

pub struct Lane {
    pub node: usize,
    link: Link,
    unsent: VecDeque<Ticket>,
    /// For each slice, its tasks and their numbers of commands.
    in_flight: VecDeque<Vec<(Ticket, usize)>>,
    closing: Closing,
    needs_replica: bool,
    wait_millis: u64,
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
        if !is_cluster && link.report.is_replica() {
            return Err(Error::Replica(link.server));
        }
        let is_write = matches!(access, Access::Write | Access::WriteOnce);
        if is_write && settings.needs_append_only && !link.report.is_append_only() {
            return Err(Error::AppendOnlyOff(link.server));
        }
        let needs_replica = is_write && settings.waits_for_replica;
        let closing = match access {
            _ if needs_replica && node.had_replica => Closing::Wait,
            _ if needs_replica => Closing::Role,
            // A demoted server goes on answering reads, unless it is in a cluster.
            Access::Read if !is_cluster => Closing::Role,
            _ => Closing::Nothing,
        };
        Ok(Self {
            node: index,
            link,
            unsent: tickets,
            in_flight: VecDeque::new(),
            closing,
            needs_replica,
            // Less than the socket's limit, to tell a slow replica from a dead primary. Zero would
            // wait for ever.
            wait_millis: (settings.timeout.as_millis() as u64 * 3 / 4).max(1),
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
            match self.closing {
                Closing::Role if self.unsent.is_empty() => wire.push(("INFO", "replication")),
                Closing::Wait if self.unsent.is_empty() => wire.push(self.wait()),
                _ => {}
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
        match self.closing {
            Closing::Nothing => {}
            // A node that redirected everything has nothing to vouch for.
            _ if !self.accepted_any => drop(self.link.receive()?),
            Closing::Wait => self.check_replicated()?,
            Closing::Role => {
                let report = Report(parse(&self.link.answer()?)?);
                if report.is_replica() {
                    return Err(Error::Replica(self.link.server));
                }
                node.had_replica |= report.has_replica();
                if self.needs_replica && node.had_replica {
                    let wait = Cmd::new().arg(self.wait()).get_packed_command();
                    self.link.send(&wait)?;
                    self.check_replicated()?;
                }
            }
        }
        node.link = Some(self.link);
        Ok(self.redirected)
    }

    fn wait(&self) -> impl ToRedisArgs {
        ("WAIT", 1, self.wait_millis)
    }

    fn check_replicated(&mut self) -> Result<()> {
        match parse::<u64>(&self.link.answer()?)? {
            0 => Err(Error::NotReplicated(self.link.server.clone())),
            _ => Ok(()),
        }
    }
}
