//! The record, kept with a filter, of which server processes have held it and how well.
//!
//! A server that comes back with an older copy of a filter also has an older copy of this record,
//! which names a process that has ended. Whether that matters depends on the record's promises.
//! A promise is withdrawn on disk and on every replica before the first write that breaks it, so
//! no copy that lacks an acknowledged key can still make the promise.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::net::{Fsync, Member, Process};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// The generation that a push or create made. Its rebuilds hold the same keys.
    pub lineage: u64,
    /// Whether a rebuild has chosen the size, which `create` then does not question.
    pub is_rebuilt: bool,
    pub holders: Vec<Holder>,
    /// Every acknowledged write is on disk, so a restart loses nothing.
    pub is_on_disk: bool,
    /// The filter was only pushed, so a snapshot that has this record has every key.
    #[serde(default)]
    pub is_in_snapshot: bool,
    /// The servers whose snapshots may still make that promise. Each takes a new one before it is
    /// next written to, which may be long after a failover.
    #[serde(default)]
    pub promising_snapshots: BTreeSet<String>,
    /// Every acknowledged write is on each listed replica, so promoting one loses nothing.
    pub is_replicated: bool,
    /// This record may not be on disk and on the replicas yet. Writers first wait until it is.
    pub is_pending: bool,
    /// Why keys may be missing.
    pub stopped: Option<String>,
    /// How often keys may have been lost.
    pub losses: u64,
    /// How often an operator has vouched for the filter.
    pub trusts: u64,
}

/// A primary that may hold part of the filter.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Holder {
    pub process: Process,
    pub aliases: BTreeSet<String>,
    /// Those that could be promoted. They stay listed while they are down.
    pub replicas: BTreeSet<String>,
}

impl Holder {
    pub fn of(member: &Member) -> Self {
        Self {
            process: member.process.clone(),
            aliases: member.aliases.clone(),
            replicas: member.replicas.clone(),
        }
    }
}

impl Ledger {
    /// The record of a filter that these primaries hold, with the promises that inserts can keep.
    pub fn new(lineage: u64, members: &[Member], is_replicated: bool) -> Self {
        let mut holders: Vec<_> = members.iter().map(Holder::of).collect();
        holders.sort();
        Self {
            lineage,
            holders,
            is_on_disk: all_sync(members, &[Fsync::Always]),
            is_replicated,
            ..Self::default()
        }
    }

    /// Notes that the holders' snapshots may promise every key, as the earlier record's could.
    pub fn inherit_snapshots(&mut self, earlier: &Self) {
        let mut servers = earlier.promising_snapshots.clone();
        if self.is_in_snapshot || earlier.is_in_snapshot {
            servers.extend(self.addresses().cloned());
        }
        self.promising_snapshots = servers;
    }

    /// Whether a holder could restart from a snapshot that promises every key.
    pub fn needs_snapshot(&self) -> bool {
        (self.addresses()).any(|address| self.promising_snapshots.contains(address))
    }

    /// Notes that the holders have taken snapshots which promise nothing.
    pub fn forget_snapshots(&mut self) {
        let holders = self.addresses().cloned().collect();
        self.promising_snapshots = &self.promising_snapshots - &holders;
    }

    /// Whether a writer that ignores this record could break one of its promises.
    pub fn binds_writers(&self) -> bool {
        let has_replicas = self.holders.iter().any(|it| !it.replicas.is_empty());
        self.is_on_disk || self.is_replicated && has_replicas
    }

    fn addresses(&self) -> impl Iterator<Item = &String> {
        self.holders.iter().flat_map(|holder| &holder.aliases)
    }

    pub fn stop(&mut self, reason: String) {
        self.stopped = Some(reason);
        self.losses = self.losses.saturating_add(1);
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a ledger has no map, and so no key that JSON lacks")
    }
}

/// Whether every member has an append-only file, and syncs it in one of these ways.
pub fn all_sync(members: &[Member], ways: &[Fsync]) -> bool {
    let syncs = |member: &Member| member.has_append_only_file && ways.contains(&member.fsync);
    members.iter().all(syncs)
}
