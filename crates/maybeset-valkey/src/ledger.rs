//! The record, kept with a filter, of which server processes have held it and how well.
//!
//! A server that comes back with an older copy of a filter also has an older copy of this record,
//! which names a process that has ended. Whether that matters depends on the record's two promises.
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
