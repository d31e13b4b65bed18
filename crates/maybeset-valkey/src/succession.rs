//! Deciding whether the primaries of today have all that those in a ledger had.

use crate::ledger::{Holder, Ledger};
use crate::net::{Fsync, Member, Router};
use crate::{Error, Result};

/// What has become of a ledger's holders.
#[derive(Debug, Default)]
pub struct Succession {
    /// The holders to list from now on.
    pub holders: Vec<Holder>,
    /// Why keys may have been lost.
    pub loss: Option<String>,
    /// The sign of the loss would vanish if the append-only file were turned on.
    pub loss_can_hide: bool,
    /// The listed replicas that are not connected.
    pub missing: Vec<MissingReplica>,
    /// A primary restarted and lacks a replica, which may have taken its place meanwhile.
    pub unconfirmed: Option<MissingReplica>,
    /// A node has taken over that keeps no append-only file.
    pub has_left_disk: bool,
    /// A listed process that no longer syncs its writes.
    pub stopped_syncing: Option<String>,
}

#[derive(Clone, Debug)]
pub struct MissingReplica {
    pub server: String,
    pub replica: String,
}

impl From<MissingReplica> for Error {
    fn from(MissingReplica { server, replica }: MissingReplica) -> Self {
        Self::ReplicaMissing { server, replica }
    }
}

/// How a primary of today is related to a holder, from the closest relation to the loosest.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    /// The same process, which has not been a replica since.
    Same,
    /// One of its listed replicas, promoted straight from following it.
    Promoted,
    /// A new process at its address, which has never been a replica.
    Restarted,
    /// At its address or that of a replica, with some other history.
    Unknown,
}

impl Relation {
    const ALL: [Self; 4] = [Self::Same, Self::Promoted, Self::Restarted, Self::Unknown];

    fn holds(self, holder: &Holder, member: &Member) -> bool {
        let (then, now) = (&holder.process, &member.process);
        let is_at_address = !holder.aliases.is_disjoint(&member.aliases);
        let is_listed_replica = !holder.replicas.is_disjoint(&member.aliases);
        match self {
            // The replication ID also changes when replicas come and go.
            Self::Same => {
                then.run_id == now.run_id
                    && (then.replication_id == now.replication_id
                        || member.previous_replication_id.is_none()
                            && then.replicated_bytes == now.replicated_bytes)
            }
            // A replica that restarted from a snapshot has the ID too, but has been sent nothing
            // or is not yet in step.
            Self::Promoted => {
                member.previous_replication_id.as_ref() == Some(&then.replication_id)
                    && is_listed_replica
                    && now.replicated_bytes > 0
                    && member.has_backlog
            }
            Self::Restarted => is_at_address && then.run_id != now.run_id && !member.was_replica(),
            Self::Unknown => is_at_address || is_listed_replica,
        }
    }
}

impl Succession {
    /// `members` is a survey that was made after `ledger` was read.
    pub fn of(router: &mut Router, ledger: &Ledger, members: &[Member]) -> Result<Self> {
        let is_cluster = !router.keeps_order();
        Self::judge(ledger, members, is_cluster, || router.survey_others())
    }

    fn judge(
        ledger: &Ledger,
        members: &[Member],
        is_cluster: bool,
        survey_others: impl FnOnce() -> Result<Vec<Member>>,
    ) -> Result<Self> {
        let mut this = Self::default();
        let mut gone: Vec<_> = ledger.holders.iter().collect();
        let mut newcomers: Vec<_> = members.iter().collect();
        for relation in Relation::ALL {
            newcomers.retain(|member| {
                let found = gone
                    .iter()
                    .position(|holder| relation.holds(holder, member));
                let holder = found.map(|index| gone.remove(index));
                holder
                    .map(|holder| this.inherit(ledger, holder, member, relation))
                    .is_none()
            });
        }
        for member in newcomers {
            // Resharding gives a new node whole shards. One with a past may have older ones.
            let has_past = member.was_replica() || member.has_loaded_keys && !member.is_append_only;
            if has_past || !is_cluster {
                this.loss = Some(unknown_history(member));
            }
            this.has_left_disk |= !member.is_append_only;
            this.holders.push(Holder::of(member));
        }
        let others = if gone.is_empty() {
            Vec::new()
        } else {
            survey_others()?
        };
        for holder in gone {
            this.retire(ledger, holder, &others);
        }
        this.holders.sort();
        Ok(this)
    }

    fn inherit(&mut self, ledger: &Ledger, holder: &Holder, member: &Member, relation: Relation) {
        let server = &member.address;
        let mut heir = Holder::of(member);
        let absent = (holder.replicas.difference(&member.replicas))
            .filter(|replica| !member.aliases.contains(*replica));
        let mut missing = absent.clone().map(|replica| MissingReplica {
            server: server.clone(),
            replica: replica.clone(),
        });
        if ledger.is_replicated {
            heir.replicas.extend(absent.cloned());
            self.missing.extend(missing.clone());
        }
        self.has_left_disk |= relation != Relation::Same && !member.is_append_only;
        let loss = match relation {
            Relation::Same => {
                // Clients know a node by different names, and must not take turns to list theirs.
                heir.aliases.clone_from(&holder.aliases);
                if member.fsync == Fsync::Never {
                    self.stopped_syncing = Some(server.clone());
                }
                return self.holders.push(heir);
            }
            Relation::Promoted if ledger.is_replicated => None,
            Relation::Promoted => Some(format!(
                "{server} took over as primary, and writes had not waited for replicas"
            )),
            Relation::Restarted if !member.is_append_only && ledger.is_in_snapshot => {
                self.unconfirmed = self.unconfirmed.take().or(missing.next());
                None
            }
            Relation::Restarted if !member.is_append_only => {
                self.loss_can_hide = true;
                Some(format!("{server} restarted without an append-only file"))
            }
            Relation::Restarted if ledger.is_on_disk => {
                self.unconfirmed = self.unconfirmed.take().or(missing.next());
                None
            }
            Relation::Restarted => Some(format!(
                "{server} restarted, and writes had not been made under `appendfsync always`"
            )),
            Relation::Unknown => Some(unknown_history(member)),
        };
        self.loss = self.loss.take().or(loss);
        self.holders.push(heir);
    }

    /// A holder that owns no slot has given its shards away, or is being given its first.
    fn retire(&mut self, ledger: &Ledger, holder: &Holder, others: &[Member]) {
        let is_alive = |other: &&Member| other.process.run_id == holder.process.run_id;
        match others.iter().find(is_alive) {
            Some(other) if other.is_replica || !other.has_keys => {}
            Some(other) if Relation::Same.holds(holder, other) => {
                self.inherit(ledger, holder, other, Relation::Same);
            }
            _ if ledger.is_on_disk && ledger.is_replicated => {}
            _ => {
                let server = holder.aliases.first().map_or("a primary", String::as_str);
                let reason = format!("{server} has gone, and may have lost writes before it went");
                self.loss.get_or_insert(reason);
            }
        }
    }
}

fn unknown_history(member: &Member) -> String {
    format!(
        "{} has its data from a snapshot, or from a replica that is not known to have had every \
         write",
        member.address
    )
}
