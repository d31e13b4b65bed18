//! What a server says of itself.

use std::collections::HashMap;

use redis::Value;
use serde::{Deserialize, Serialize};

use super::parse;

/// A reply to `INFO`, which managed servers allow where they forbid `CONFIG`.
#[derive(Default)]
pub struct Report(pub String);

/// A node's place in replication.
#[derive(Clone, Default, PartialEq)]
pub struct Replication {
    pub is_replica: bool,
    pub id: String,
    /// The addresses of the replicas that follow its writes, in order.
    pub replicas: Vec<String>,
}

/// One run of a server, with one history of its data.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Process {
    /// New at every start.
    pub run_id: String,
    /// New at every start and promotion, and when replicas first come or have long been gone.
    pub replication_id: String,
    /// How much it has been sent as a replica.
    pub replicated_bytes: u64,
}

/// When a server puts writes on disk.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fsync {
    /// Before it answers.
    Always,
    EverySecond,
    /// At no time that a client can count on.
    Never,
    /// It has an append-only file, and does not say.
    #[default]
    Unknown,
}

impl Fsync {
    pub const QUESTION: &[&str] = &[
        "CONFIG",
        "GET",
        "appendonly",
        "appendfsync",
        "no-appendfsync-on-rewrite",
    ];

    pub fn parse(reply: &Value) -> Self {
        let settings: HashMap<String, String> = parse(reply).unwrap_or_default();
        let value = |name| settings.get(name).map(String::as_str);
        match [2, 3, 4].map(|word| value(Self::QUESTION[word])) {
            [Some("yes"), Some("always"), Some("no")] => Self::Always,
            [Some("yes"), Some("everysec"), Some("no")] => Self::EverySecond,
            [Some(_), Some(_), Some(_)] => Self::Never,
            _ => Self::Unknown,
        }
    }
}

impl Report {
    fn get(&self, field: &str) -> Option<&str> {
        self.0
            .lines()
            .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))
    }

    /// Empty if the field is missing.
    pub fn text(&self, field: &str) -> String {
        self.get(field).unwrap_or_default().to_owned()
    }

    /// Zero if the field is missing.
    pub fn number(&self, field: &str) -> u64 {
        self.get(field)
            .and_then(|value| value.parse().ok())
            .unwrap_or(0)
    }

    pub fn is_cluster(&self) -> bool {
        self.number("cluster_enabled") == 1
    }

    pub fn is_sentinel(&self) -> bool {
        self.get("sentinel_masters").is_some()
    }

    pub fn is_loading(&self) -> bool {
        self.number("loading") == 1
    }

    /// Whether it is set to keep an append-only file.
    pub fn is_append_only(&self) -> bool {
        self.number("aof_enabled") == 1
    }

    /// Whether it has one. After `CONFIG SET appendonly yes`, a rewrite must first make the file.
    pub fn has_append_only_file(&self) -> bool {
        let awaits_rewrite = self.number("aof_rewrite_in_progress") == 1
            || self.number("aof_rewrite_scheduled") == 1
            || self.get("aof_last_bgrewrite_status") == Some("err");
        self.is_append_only() && (!awaits_rewrite || self.number("aof_base_size") > 0)
    }

    /// The numbers of the databases that have keys.
    pub fn databases(&self) -> impl Iterator<Item = u64> {
        let number = |line: &str| line.strip_prefix("db")?.split_once(':')?.0.parse().ok();
        self.0.lines().filter_map(number)
    }

    pub fn process(&self) -> Process {
        Process {
            run_id: self.text("run_id"),
            replication_id: self.text("master_replid"),
            replicated_bytes: self.number("total_net_repl_input_bytes"),
        }
    }

    /// The replication ID before a promotion, or the one in the snapshot that it started from.
    pub fn previous_replication_id(&self) -> Option<String> {
        let id = self.text("master_replid2");
        id.contains(|digit| digit != '0').then_some(id)
    }

    /// Every call reads this, so it takes one pass.
    pub fn replication(&self) -> Replication {
        let mut replication = Replication::default();
        for line in self.0.lines() {
            if let Some(role) = line.strip_prefix("role:") {
                replication.is_replica = role != "master";
            } else if let Some(id) = line.strip_prefix("master_replid:") {
                replication.id = id.to_owned();
                break;
            } else if let Some((address, _)) = replica(line) {
                replication.replicas.push(address);
            }
        }
        replication.replicas.sort_unstable();
        replication
    }

    /// Each replica's address, and how much of the primary's stream it has confirmed.
    pub fn replica_offsets(&self) -> impl Iterator<Item = (String, u64)> {
        self.0.lines().filter_map(replica)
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

/// Reads `slave0:ip=10.0.0.2,port=6379,state=online,offset=42,lag=0`. A backup by `--rdb` is listed
/// too, with port 0.
fn replica(line: &str) -> Option<(String, u64)> {
    let (_, fields) = line.strip_prefix("slave")?.split_once(':')?;
    let field = |name| fields.split(',').find_map(|pair| pair.strip_prefix(name));
    let (ip, port, offset) = (field("ip=")?, field("port=")?, field("offset=")?);
    let follows = field("state=")? == "online" && port != "0";
    follows.then_some((format!("{ip}:{port}"), offset.parse().ok()?))
}
