//! Finding the primaries: the server of the URL, the one that a Sentinel names, or a cluster's.

use std::collections::BTreeSet;

use super::node::Node;
use super::sentinel::Sentinels;
use super::slots::{Endpoint, Listing, SLOTS, SlotRange, live_nodes, slot_of};
use super::{Router, parse};
use crate::{Error, Result};

impl Router {
    pub fn owner(&self, key: &str) -> usize {
        match &self.owners[..] {
            [] => self.primary,
            owners => owners[slot_of(key)],
        }
    }

    pub fn primaries(&self) -> BTreeSet<usize> {
        match &self.owners[..] {
            [] => [self.primary].into(),
            owners => owners.chunk_by(usize::eq).map(|run| run[0]).collect(),
        }
    }

    /// Learns what kind of server the URL names.
    pub(super) fn discover(&mut self) -> Result<()> {
        let kind = self.with_link(0, |link| {
            Ok((link.report.is_cluster(), link.report.is_sentinel()))
        });
        match kind {
            Ok((true, _)) => self.owners = vec![0; SLOTS],
            Ok((false, false)) => {}
            Ok((false, true)) => self.sentinels = Some(Sentinels::connect(&self.settings)?),
            // A Sentinel has no databases, and may have no password though its servers do.
            Err(error @ (Error::Login(_) | Error::Connection { .. })) => {
                self.sentinels = match Sentinels::connect(&self.settings) {
                    Err(Error::Login(_) | Error::Connection { .. }) => return Err(error),
                    result => Some(result?),
                }
            }
            Err(error) => return Err(error),
        }
        self.read_owners()
    }

    pub(super) fn read_owners(&mut self) -> Result<()> {
        if let Some(sentinels) = &mut self.sentinels {
            let primary = sentinels.primary();
            self.primary = self.node_at(&primary, 0);
        }
        if self.owners.is_empty() {
            return Ok(());
        }
        // From the first node that answers, trying connected ones first.
        let mut candidates: Vec<_> = (0..self.nodes.len()).collect();
        candidates.sort_by_key(|&node| self.nodes[node].link.is_none());
        let mut failure = Error::Protocol;
        for from in candidates {
            match self.ask(from, ("CLUSTER", "SLOTS")) {
                Ok(reply) => {
                    self.set_owners(SlotRange::parse_all(&reply)?, from);
                    return Ok(());
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// The live nodes of a cluster that own no slot.
    pub(super) fn other_nodes(&mut self) -> Result<BTreeSet<usize>> {
        let primaries = self.primaries();
        let Some(&from) = primaries.first().filter(|_| !self.owners.is_empty()) else {
            return Ok(BTreeSet::new());
        };
        let reply = self.with_link(from, |link| link.try_ask(("CLUSTER", "NODES")))?;
        let table: String = parse(&reply).unwrap_or_default();
        let nodes = live_nodes(&table).map(|listing| self.listed_node(listing, from));
        Ok(&nodes.collect() - &primaries)
    }

    /// The node that a redirect from the node `from` names.
    pub(super) fn redirected_to(&mut self, endpoint: &Endpoint, from: usize) -> Result<usize> {
        let is_known = self.hostnames.is_empty() || self.hostnames.contains_key(endpoint);
        if !is_known {
            self.other_nodes()?;
        }
        Ok(self.node_at(endpoint, from))
    }

    fn set_owners(&mut self, ranges: Vec<SlotRange>, from: usize) {
        for SlotRange { slots, nodes } in ranges {
            let nodes = nodes.into_iter().map(|node| self.listed_node(node, from));
            let owner = nodes.collect::<Vec<_>>()[0];
            self.owners[slots].fill(owner);
        }
        self.keys_have_moved = true;
    }

    fn listed_node(&mut self, Listing { endpoint, hostname }: Listing, from: usize) -> usize {
        if let Some(hostname) = hostname.filter(|_| self.settings.needs_hostnames()) {
            self.hostnames.insert(endpoint.clone(), hostname);
        }
        self.node_at(&endpoint, from)
    }

    /// The index of the node that the node `from` named.
    fn node_at(&mut self, endpoint @ (host, port): &Endpoint, from: usize) -> usize {
        let host = match self.hostnames.get(endpoint).unwrap_or(host).as_str() {
            "" => self.nodes[from].host(),
            host => host,
        };
        let address = self.settings.address(host, *port);
        let known = self.nodes.iter().position(|node| node.address == address);
        known.unwrap_or_else(|| {
            self.nodes.push(Node::new(address));
            self.nodes.len() - 1
        })
    }
}
