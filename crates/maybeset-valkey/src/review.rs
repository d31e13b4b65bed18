//! Comparing a filter's ledger with its servers, and bringing the ledger up to date.

use std::time::{Duration, Instant};

use crate::catalog::{Entry, Version};
use crate::ledger::{Ledger, all_sync};
use crate::net::{Fsync, Member, Router};
use crate::session::{ATTEMPTS, Session, Use};
use crate::succession::{MissingReplica, Succession};
use crate::{Error, Result, sweep, transfer};

/// How often a reader asks a missing replica whether it has been promoted.
const RECHECK_PERIOD: Duration = Duration::from_secs(1);

impl Session {
    /// Takes the filter as it is for whole, and the replicas that are connected for all there are.
    pub fn trust(&mut self) -> Result<()> {
        for _ in 0..ATTEMPTS {
            let entry = self.read_entry()?;
            let members = self.router.survey(true)?;
            transfer::verify(&mut self.router, &self.name, &self.generation)?;
            let waits = self.router.settings.waits_for_replicas;
            let mut ledger = Ledger::new(self.ledger.lineage, &members, waits);
            if let Some(stored) = entry.ledger()? {
                // A rebuild that has seen a loss must not finish, whatever is said of the filter.
                let loss = Succession::of(&mut self.router, &stored, &members)?.loss;
                ledger.losses = stored.losses.saturating_add(loss.is_some().into());
                ledger.is_rebuilt = stored.is_rebuilt;
                ledger.inherit_snapshots(&stored);
                ledger.trusts = stored.trusts.wrapping_add(1);
            } else {
                ledger = self.adopt(&members, Use::Write)?;
            }
            ledger.is_pending = true;
            self.router.await_replicas()?;
            if entry
                .version()
                .amend(&mut self.router, &self.name, &ledger)?
                .is_some()
            {
                return self.review(Use::Write);
            }
        }
        Err(self.unsteady())
    }

    /// Reads the catalog, surveys the servers, and brings the ledger up to date.
    pub fn review(&mut self, purpose: Use) -> Result<()> {
        (self.reviewed, self.review_by) = (None, None);
        for _ in 0..ATTEMPTS {
            match self.try_review(purpose) {
                Ok(Some(version)) => {
                    self.reviewed = Some((version, purpose));
                    return Ok(());
                }
                Ok(None) | Err(Error::Signal(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Err(self.unsteady())
    }

    /// `None` if another client changed the catalog meanwhile.
    fn try_review(&mut self, purpose: Use) -> Result<Option<Version>> {
        let entry = self.read_entry()?;
        let members = self.router.survey(purpose == Use::Write)?;

        let (stored, mut version) = (entry.ledger()?, Some(entry.version()));
        let (mut ledger, is_worth_storing) = match &stored {
            Some(stored) => self.advance(stored, &members, purpose)?,
            None => (self.adopt(&members, purpose)?, false),
        };
        if Some(&ledger) != stored.as_ref() && (purpose == Use::Write || is_worth_storing) {
            ledger.is_pending = true;
            match entry.version().amend(&mut self.router, &self.name, &ledger) {
                // A reader may lack the right to write. It has only been saving others an error.
                Err(_) if purpose == Use::Read => {}
                result => version = result?,
            }
        }
        if let Some(pending) = version.filter(|_| purpose == Use::Write && ledger.is_pending) {
            self.router.flush()?;
            if ledger.needs_snapshot() {
                self.router.take_snapshots()?;
                ledger.forget_snapshots();
            }
            self.router.await_replicas()?;
            // A server that restarted meanwhile may have lost the ledger again.
            if self.router.needs_survey() {
                return Ok(None);
            }
            ledger.is_pending = false;
            version = pending.amend(&mut self.router, &self.name, &ledger)?;
        }
        self.ledger = ledger;
        self.processes = members.into_iter().map(|member| member.process).collect();
        Ok(version)
    }

    /// The ledger as it must be before this client goes on, and whether a reader should store it.
    fn advance(
        &mut self,
        stored: &Ledger,
        members: &[Member],
        purpose: Use,
    ) -> Result<(Ledger, bool)> {
        let mut succession = Succession::of(&mut self.router, stored, members)?;
        let is_careful = !self.router.settings.accepts_data_loss;
        let mut ledger = Ledger {
            holders: succession.holders,
            is_on_disk: stored.is_on_disk && !succession.has_left_disk,
            ..stored.clone()
        };
        ledger.inherit_snapshots(stored);
        // A stop is stored only where it would not be found again. The old server may yet return.
        let mut is_worth_storing = succession.loss.is_none() || succession.loss_can_hide;
        if let Some(reason) = succession.loss {
            ledger.stop(reason);
        } else if let Some(missing) = succession.unconfirmed {
            is_worth_storing = false;
            if is_careful || purpose == Use::Write {
                return Err(missing.into());
            }
        } else if self.has_gone_back(stored, members)? {
            ledger.stop("the server has older data than it had earlier".to_owned());
        }
        if purpose == Use::Read && is_careful {
            self.check_not_superseded(succession.missing)?;
        } else if purpose == Use::Write {
            if let Some(missing) = succession.missing.pop() {
                return Err(missing.into());
            }
            // Its disk has a ledger that promises every write, and cannot be told otherwise.
            if let Some(server) = succession.stopped_syncing
                && ledger.is_on_disk
                && is_careful
            {
                return Err(Error::AppendOnlyOff(server));
            }
            ledger.is_in_snapshot = false;
            ledger.is_on_disk &= all_sync(members, &[Fsync::Always]);
            ledger.is_replicated &= self.router.settings.waits_for_replicas;
            check_identified(&self.router, members)?;
        }
        Ok((ledger, is_worth_storing))
    }

    /// A primary that has lost sight of a replica may have been replaced by it, so it is asked.
    fn check_not_superseded(&mut self, missing: Vec<MissingReplica>) -> Result<()> {
        for MissingReplica { server, replica } in missing {
            if self.router.has_been_promoted(&replica) {
                return Err(Error::Superseded { server, replica });
            }
            self.review_by = Some(Instant::now() + RECHECK_PERIOD);
        }
        Ok(())
    }

    /// The first ledger of a filter of format 1, whose past has to be taken on trust.
    fn adopt(&mut self, members: &[Member], purpose: Use) -> Result<Ledger> {
        if purpose == Use::Write {
            check_identified(&self.router, members)?;
            sweep::witness(&mut self.router, &self.name, &self.generation)?;
        }
        let waits = self.router.settings.waits_for_replicas;
        let mut ledger = Ledger::new(self.ledger.lineage, members, waits);
        // The snapshot has no ledger, or that of a filter which this one replaced. Either would
        // give answers after a restart.
        if purpose == Use::Write && self.router.can_rely_on_snapshot(members, 0)? {
            ledger.promising_snapshots.clone_from(&members[0].aliases);
        }
        Ok(ledger)
    }

    /// Whether a restart that should have lost nothing has lowered a count that was seen before.
    fn has_gone_back(&mut self, stored: &Ledger, members: &[Member]) -> Result<bool> {
        let is_new = |member: &&Member| !self.processes.contains(&member.process);
        let mut new = members.iter().filter(is_new).peekable();
        let has_changed = new.peek().is_some();
        // A replica may lack a write that was seen, but never acknowledged.
        if new.any(Member::was_replica) || stored.trusts != self.ledger.trusts {
            self.counts.0.clear();
        }
        // A reader that could not store its finding has to make it again.
        let is_in_doubt = has_changed || self.ledger.stopped.is_some();
        if !is_in_doubt || stored.stopped.is_some() {
            return Ok(false);
        }
        transfer::is_any_count_below(&mut self.router, &self.name, &self.generation, &self.counts)
    }

    /// Reads the catalog, and follows any rebuild.
    fn read_entry(&mut self) -> Result<Entry> {
        let entry = Entry::read(&mut self.router, &self.name)?;
        let generation = self.published(&entry)?;
        if entry.lineage()? != self.ledger.lineage {
            return Err(Error::Replaced(self.name.to_string()));
        }
        self.follow(generation);
        (self.next, self.is_rebuilding) = (entry.next()?, entry.is_rebuilding());
        Ok(entry)
    }
}

/// An error for a server that gives no way to tell one of its runs from the next.
pub fn check_identified(router: &Router, members: &[Member]) -> Result<()> {
    match members
        .iter()
        .find(|member| member.process.run_id.is_empty())
    {
        Some(member) if !router.settings.accepts_data_loss => {
            Err(Error::Unidentified(member.address.clone()))
        }
        _ => Ok(()),
    }
}
