//! Growing or purging a filter while it is in use.

use std::fmt;
use std::time::{Duration, Instant};

use maybeset::{BlockedBuilder, BlockedFilter, Key};

use crate::catalog::Entry;
use crate::claim::{Claim, Purpose};
use crate::generation::{Generation, ROUND_KEYS};
use crate::insert::{Destination, insert};
use crate::ledger::Ledger;
use crate::name::Name;
use crate::net::Router;
use crate::publish::{self, Contents};
use crate::session::{ATTEMPTS, Session, Use};
use crate::{Error, IfExists, Result, SharedFilter, sweep, transfer};

const RENEWAL_PERIOD: Duration = Duration::from_secs(1);

/// A new, empty generation of a filter, which [`Client::rebuild`](crate::Client::rebuild) starts.
///
/// From then on every client inserts into it too, while lookups stay with the old one. Refill it
/// with the keys of your own store, and [`finish`](Self::finish). Dropping it cancels the rebuild.
///
/// A key that was inserted before the rebuild began must be among those you refill it with. So read
/// the store only once the rebuild has begun, and have writers store a key before they insert it.
///
/// ```no_run
/// # let client = maybeset_valkey::Client::new("redis://127.0.0.1:6379")?;
/// # let pages_of_names: [Vec<String>; 0] = [];
/// let mut rebuild = client.rebuild("names", 10_000_000, 0.01)?;
/// for page in pages_of_names {
///     rebuild.insert_many(&page)?;
/// }
/// rebuild.finish()?;
/// # Ok::<(), maybeset_valkey::Error>(())
/// ```
#[must_use = "the rebuild is cancelled unless it is finished"]
pub struct Rebuild {
    filter: SharedFilter,
    generation: Generation,
    /// The ledger's number of losses at the start. A later one may have hit the new generation.
    losses: u64,
    renewed: Instant,
    is_finished: bool,
}

impl Rebuild {
    pub(crate) fn begin(mut router: Router, name: Name, size: BlockedBuilder) -> Result<Self> {
        // An impossible size is refused before anything is made.
        size.shape()?;
        if Entry::read(&mut router, &name)?.published()?.is_none() {
            let least = BlockedFilter::builder().bits(1).hashes(1).shape()?;
            let (contents, if_exists) = (Contents::Unfilled, IfExists::Fail);
            match publish::publish(&mut router, &name, least, contents, if_exists, &mut |_| {}) {
                Ok(_) | Err(Error::Exists(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let mut session = Session::open(router, name)?;
        session.review(Use::Write)?;
        // With the same hasher, a key that was hashed for one generation fits the other.
        let hasher = session.generation.shape.hasher();
        let builder = size.hash(hasher.kind()).seed(hasher.seed());
        let shape = builder
            .ignore_ascii_case(hasher.ignores_ascii_case())
            .shape()?;
        let mut this = Self {
            generation: publish::new_generation(&mut session.router, shape)?,
            losses: session.ledger.losses,
            filter: SharedFilter::new(session),
            renewed: Instant::now(),
            is_finished: false,
        };
        let (router, claim) = this.claim();
        claim.acquire(router, Purpose::Rebuild)?;
        publish::upload(router, &claim, None, &mut |_| {})?;
        claim.announce(router)?;
        this.check()?;
        Ok(this)
    }

    /// Adds keys to the new generation. After an error the call can be repeated.
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        let destination = Destination::Rebuild(self.generation.id);
        for keys in keys.chunks(ROUND_KEYS) {
            if self.renewed.elapsed() > RENEWAL_PERIOD {
                let (router, claim) = self.claim();
                claim.renew(router)?;
                self.renewed = Instant::now();
            }
            let hashes = self.filter.hash_all(keys);
            insert(&mut self.filter.session, destination, &hashes, None)?;
        }
        Ok(())
    }

    /// Switches every client to the new generation, and deletes the old one.
    ///
    /// # Errors
    /// [`Interrupted`](Error::Interrupted) if a server may have lost writes since the rebuild began,
    /// or if it made no call for over ten seconds and another took its place.
    pub fn finish(mut self) -> Result<()> {
        for _ in 0..ATTEMPTS {
            self.check()?;
            let session = &self.filter.session;
            let revision = session.reviewed.map(|(version, _)| version.revision);
            let ledger = Ledger {
                stopped: None,
                is_rebuilt: true,
                ..session.ledger.clone()
            };
            let (router, claim) = self.claim();
            transfer::verify(router, claim.name, claim.generation)?;
            if claim.publish(router, &ledger, revision)? {
                // What this leaves stays listed, for the next push, rebuild or drop.
                _ = sweep::delete_unused(router, claim.name);
                self.is_finished = true;
                return Ok(());
            }
        }
        Err(self.filter.session.unsteady())
    }

    /// An error unless every insert since the start has reached the new generation, and is there.
    fn check(&mut self) -> Result<()> {
        let session = &mut self.filter.session;
        session.review(Use::Write)?;
        let is_next = session
            .next
            .is_some_and(|next| next.id == self.generation.id);
        match is_next && session.ledger.losses == self.losses {
            true => Ok(()),
            false => Err(Error::Interrupted(session.name.to_string())),
        }
    }

    fn claim(&mut self) -> (&mut Router, Claim<'_>) {
        let Session { router, name, .. } = &mut self.filter.session;
        let generation = &self.generation;
        (router, Claim { name, generation })
    }
}

impl Drop for Rebuild {
    fn drop(&mut self) {
        if !self.is_finished {
            let (router, claim) = self.claim();
            _ = publish::abandon(router, &claim);
        }
    }
}

impl fmt::Debug for Rebuild {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rebuild")
            .field("name", &self.filter.name())
            .field("shape", &self.generation.shape)
            .finish_non_exhaustive()
    }
}
