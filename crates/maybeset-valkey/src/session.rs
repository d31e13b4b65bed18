//! One client's knowledge of a filter, and the check that it still holds.
//!
//! A call reads the catalog's [`Status`] along with its shards, and each node says who it is. If
//! neither has changed since the last review, the call's result stands. Otherwise the filter is
//! reviewed, and the call is made again.

use std::collections::HashMap;
use std::time::Instant;

use crate::catalog::{Entry, Status, Version};
use crate::generation::Generation;
use crate::ledger::Ledger;
use crate::name::Name;
use crate::net::{Process, Router};
use crate::{Error, Result};

/// How often a call starts over before it gives up on a filter that keeps changing.
pub const ATTEMPTS: usize = 20;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Use {
    Read,
    Write,
}

/// The highest count that has been seen in each shard. Only older data has a lower one.
#[derive(Default)]
pub struct Counts(pub HashMap<u32, u64>);

impl Counts {
    pub fn raise(&mut self, shard: u32, count: u64) {
        if count > 0 {
            let highest = self.0.entry(shard).or_default();
            *highest = count.max(*highest);
        }
    }
}

pub struct Session {
    pub router: Router,
    pub name: Name,
    pub generation: Generation,
    /// The generation that a rebuild is filling.
    pub next: Option<Generation>,
    pub is_rebuilding: bool,
    pub ledger: Ledger,
    /// The state of the catalog that was last reviewed, and the use that it was found fit for.
    pub reviewed: Option<(Version, Use)>,
    /// When to review again even if nothing has changed.
    pub review_by: Option<Instant>,
    pub counts: Counts,
    /// The primaries at the last review.
    pub processes: Vec<Process>,
}

impl Session {
    pub fn at(router: Router, name: Name, entry: &Entry) -> Result<Self> {
        let generation = entry
            .published()?
            .ok_or_else(|| Error::NotFound(name.to_string()))?;
        let mut session = Self::new(router, name, generation);
        session.ledger.lineage = entry.lineage()?;
        Ok(session)
    }

    pub fn open(mut router: Router, name: Name) -> Result<Self> {
        let entry = Entry::read(&mut router, &name)?;
        Self::at(router, name, &entry)
    }

    /// For a generation that has just been pushed or created.
    pub fn new(router: Router, name: Name, generation: Generation) -> Self {
        Self {
            router,
            name,
            generation,
            next: None,
            is_rebuilding: false,
            ledger: Ledger {
                lineage: generation.id,
                ..Ledger::default()
            },
            reviewed: None,
            review_by: None,
            counts: Counts::default(),
            processes: Vec::new(),
        }
    }

    /// Another session of the same filter, with connections of its own.
    pub fn duplicate(&self) -> Result<Self> {
        let router = Router::connect(&self.router.settings)?;
        let mut session = Self::new(router, self.name.clone(), self.generation);
        session.ledger.lineage = self.ledger.lineage;
        Ok(session)
    }

    /// Moves to the filter that the name stands for now, whatever its lineage.
    pub fn reopen(&mut self) -> Result<()> {
        let entry = Entry::read(&mut self.router, &self.name)?;
        let generation = self.published(&entry)?;
        self.ledger.lineage = entry.lineage()?;
        self.follow(generation);
        self.reviewed = None;
        Ok(())
    }

    /// Runs `read` until it has run on the current generation of a filter that has every key.
    pub fn read<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<(T, Status)>) -> Result<T> {
        for _ in 0..ATTEMPTS {
            self.prepare(Use::Read)?;
            let id = self.generation.id;
            match read(self) {
                Ok((value, status)) if self.is_confirmed_by(status) => {
                    return self.check_running().map(|()| value);
                }
                Ok(_) => {}
                // The cause may be that the whole generation was replaced or dropped.
                Err(Error::LostShard(key)) => {
                    self.review(Use::Read)?;
                    if self.generation.id == id {
                        return Err(Error::LostShard(key));
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Err(self.unsteady())
    }

    /// Reviews the filter, unless the last review holds as far as is known.
    pub fn prepare(&mut self, purpose: Use) -> Result<()> {
        let is_fit = self.reviewed.is_some_and(|(_, fit_for)| fit_for >= purpose);
        let is_due = self.review_by.is_some_and(|time| Instant::now() >= time);
        match is_fit && !is_due && !self.router.needs_survey() {
            true => Ok(()),
            false => self.review(purpose),
        }
    }

    /// Whether the last review held throughout the call that read `status`.
    pub fn is_confirmed_by(&mut self, status: Status) -> bool {
        let holds = |(version, _): &(Version, Use)| *version == status.version;
        self.reviewed = self
            .reviewed
            .filter(|it| holds(it) && !self.router.needs_survey());
        self.reviewed.is_some()
    }

    /// Whether the last review held throughout a write, after which `status` was read.
    ///
    /// # Errors
    /// If a push is under way, which would discard the write.
    pub fn is_write_confirmed_by(&mut self, mut status: Status) -> Result<bool> {
        let is_pushed = status.until.is_some() && !self.is_rebuilding;
        if is_pushed {
            status = Status::read_live(&mut self.router, &self.name)?;
        }
        match self.is_confirmed_by(status) {
            true if is_pushed && status.until.is_some() => Err(Error::Busy(self.name.to_string())),
            is_confirmed => Ok(is_confirmed),
        }
    }

    /// An error if keys may be missing.
    pub fn check_running(&self) -> Result<()> {
        match &self.ledger.stopped {
            Some(reason) if !self.router.settings.accepts_data_loss => Err(Error::Stopped {
                name: self.name.to_string(),
                reason: reason.clone(),
            }),
            _ => Ok(()),
        }
    }

    /// Counts matter only where a restart does not stop the filter anyway.
    pub fn keeps_counts(&self, generation: &Generation) -> bool {
        self.ledger.is_on_disk && generation.id == self.generation.id
    }

    pub fn unsteady(&self) -> Error {
        Error::Unsteady(self.name.to_string())
    }

    pub fn follow(&mut self, generation: Generation) {
        if generation.id != self.generation.id {
            self.counts.0.clear();
        }
        self.generation = generation;
    }

    pub fn published(&self, entry: &Entry) -> Result<Generation> {
        entry
            .published()?
            .ok_or_else(|| Error::NotFound(self.name.to_string()))
    }
}
