//! Asking every primary who it is, and how well it keeps what it is given.

use std::collections::BTreeSet;
use std::time::Duration;

use redis::{ConnectionAddr, Value};

use super::node::Link;
use super::slots::{Endpoint, Export, parse_endpoint};
use super::{Fsync, Process, Router, Settings, parse};
use crate::{Error, Result};

/// A replica that is missing is most likely down, and lookups should not wait long for it.
const PROBE_TIMEOUT: Duration = Duration::from_millis(100);

/// One node, at the time of a survey.
#[derive(Clone, Debug, Default)]
pub struct Member {
    pub address: String,
    /// Every address by which it is known, as a primary might list it among its replicas.
    pub aliases: BTreeSet<String>,
    pub process: Process,
    pub previous_replication_id: Option<String>,
    /// Whether it keeps a replication backlog, which a replica starts once it is in step.
    pub has_backlog: bool,
    pub is_replica: bool,
    pub replicas: BTreeSet<String>,
    pub has_keys: bool,
    /// Whether it has loaded keys from disk or from a primary.
    pub has_loaded_keys: bool,
    pub is_append_only: bool,
    pub has_append_only_file: bool,
    /// Only writers ask.
    pub fsync: Fsync,
}

impl Member {
    pub fn was_replica(&self) -> bool {
        self.previous_replication_id.is_some() || self.process.replicated_bytes > 0
    }
}

impl Router {
    /// Whether a reply since the last survey came from a node that it does not describe.
    pub fn needs_survey(&self) -> bool {
        self.nodes.iter().any(|node| node.needs_survey)
    }

    /// Whether a node has been seen to restart since the last survey.
    pub fn has_restarted(&self) -> bool {
        self.nodes.iter().any(|node| node.has_restarted)
    }

    /// Describes the primaries that own slots, and any that holds keys on their way to it.
    pub fn survey(&mut self, for_writes: bool) -> Result<Vec<Member>> {
        let result = self.describe_primaries(for_writes);
        self.owners_in_doubt = result.is_err();
        result
    }

    /// Describes the nodes of a cluster that own no slot, as far as they answer.
    pub fn survey_others(&mut self) -> Result<Vec<Member>> {
        let nodes = self.other_nodes()?.into_iter();
        let others = nodes.filter_map(|node| self.describe(node, false).ok());
        Ok(others.collect())
    }

    /// Whether the replica at this address answers, and says that it has become a primary.
    pub fn has_been_promoted(&self, replica: &str) -> bool {
        let settings = Settings {
            timeout: self.settings.timeout.min(PROBE_TIMEOUT),
            ..self.settings.clone()
        };
        let open =
            |(host, port): Endpoint| Link::open(&settings.address(&host, port), &settings).ok();
        parse_endpoint(replica)
            .and_then(open)
            .is_some_and(|Link { report, .. }| {
                !report.replication().is_replica && report.previous_replication_id().is_some()
            })
    }

    fn describe_primaries(&mut self, for_writes: bool) -> Result<Vec<Member>> {
        self.read_owners()?;
        let (owners, mut members) = (self.primaries(), Vec::new());
        for index in 0..self.nodes.len() {
            let member = if owners.contains(&index) {
                let member = self.describe(index, for_writes)?;
                if member.is_replica {
                    return Err(Error::Replica(member.address));
                }
                Some(member)
            } else if self.nodes[index].is_in_use && !self.owners.is_empty() {
                let member = self.describe(index, for_writes).ok();
                member.filter(|member| member.has_keys && !member.is_replica)
            } else {
                None
            };
            let node = &mut self.nodes[index];
            (node.is_surveyed, node.is_in_use) = (member.is_some(), member.is_some());
            (node.needs_survey, node.has_restarted) = (false, false);
            // A cluster may know one node by two addresses.
            let is_new = |new: &Member| {
                members
                    .iter()
                    .all(|old: &Member| old.process != new.process)
            };
            members.extend(member.filter(is_new));
        }
        Ok(members)
    }

    fn describe(&mut self, index: usize, for_writes: bool) -> Result<Member> {
        let node = &mut self.nodes[index];
        let mut link = node.take_fresh_link(&self.settings)?;
        if for_writes {
            let fsync = match link.report.is_append_only() {
                true => Fsync::parse(&link.try_ask(Fsync::QUESTION)?),
                false => Fsync::Never,
            };
            let database = self.settings.seed.redis_settings().db();
            let last_export = last_export(&mut link, database != 0)?;
            node.note(|seen| &mut seen.fsync, fsync);
            node.note(|seen| &mut seen.last_export, last_export);
            if self.settings.waits_for_replicas && !node.seen.replication.replicas.is_empty() {
                self.settings.waits_for_replicas = has_wait(&mut link)?;
            }
        }
        let aliases = aliases(&mut link, &node.address)?;
        let report = &link.report;
        let member = Member {
            address: link.server.clone(),
            aliases,
            process: report.process(),
            previous_replication_id: report.previous_replication_id(),
            has_backlog: report.number("repl_backlog_active") == 1,
            is_replica: node.seen.replication.is_replica,
            replicas: node.seen.replication.replicas.iter().cloned().collect(),
            has_keys: report.databases().next().is_some(),
            has_loaded_keys: report.number("rdb_last_load_keys_loaded") > 0,
            is_append_only: report.is_append_only(),
            has_append_only_file: report.has_append_only_file(),
            fsync: node.seen.fsync,
        };
        node.link = Some(link);
        Ok(member)
    }
}

/// The address that was dialled, and the one at which the server sees itself, with both its ports.
fn aliases(link: &mut Link, dialled: &ConnectionAddr) -> Result<BTreeSet<String>> {
    let client: String = parse(&link.try_ask(("CLIENT", "INFO"))?).unwrap_or_default();
    let local = match dialled {
        ConnectionAddr::Unix(_) => Some("127.0.0.1:0"),
        _ => client
            .split(' ')
            .find_map(|field| field.strip_prefix("laddr=")),
    };
    let mut aliases = BTreeSet::from([link.server.clone()]);
    if let Some((host, port)) = local.and_then(|address| address.rsplit_once(':')) {
        let host = host.trim_matches(['[', ']']);
        let ports = [port.to_owned(), link.report.text("tcp_port")].into_iter();
        aliases.extend(
            ports
                .filter(|port| port != "0")
                .map(|port| format!("{host}:{port}")),
        );
    }
    Ok(aliases)
}

/// Some managed servers have no `WAIT`. A user who is not allowed it gets an error later.
fn has_wait(link: &mut Link) -> Result<bool> {
    let reply = link.try_ask(("WAIT", 0, 1))?;
    Ok(!matches!(reply, Value::ServerError(error) if error.code() == "ERR"))
}

/// `None` unless the node is of a cluster that has several databases and atomic slot migration.
fn last_export(link: &mut Link, is_in_other_database: bool) -> Result<Option<String>> {
    if !link.report.is_cluster() {
        return Ok(None);
    }
    let setting = parse::<(String, u64)>(&link.try_ask(("CONFIG", "GET", "cluster-databases"))?);
    let has_several = setting.is_ok_and(|(_, count)| count > 1)
        || is_in_other_database
        || link.report.databases().any(|number| number > 0);
    if !has_several {
        return Ok(None);
    }
    match link.try_ask(Export::QUESTION)? {
        Value::ServerError(error) if error.code() == "ERR" => Ok(None),
        Value::ServerError(error) => Err(link.refusal(&error)),
        reply => Ok(Some(Export::parse(&reply)?.latest)),
    }
}
