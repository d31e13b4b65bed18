//! Giving a name a filter: upload the shards under keys that nobody reads yet, then switch the name.

use std::thread;
use std::time::Duration;

use maybeset::{Blocked, HashKind, Shape};

use crate::catalog::{self, Entry};
use crate::claim::{Claim, Purpose};
use crate::generation::{Generation, ranges};
use crate::ledger::{Ledger, all_sync};
use crate::name::Name;
use crate::net::{Fsync, Member, Router};
use crate::review::check_identified;
use crate::session::{Session, Use};
use crate::succession::Succession;
use crate::{Error, Result, SharedFilter, sweep, transfer};

/// Shards uploaded between renewals of the claim.
const SHARDS_A_RENEWAL: u64 = 8;

/// What a push does if its name already has a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// Replace that filter, and lose the keys that only it holds.
    Replace,
    /// Fail with [`Error::Exists`].
    Fail,
}

/// What a new filter starts with.
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Lines(&'a [u8]),
    Empty,
    /// Nothing yet, so it takes inserts but gives no answers.
    Unfilled,
}

/// The filter of this name, made empty if there is none.
pub fn create(mut router: Router, name: Name, shape: Shape<Blocked>) -> Result<SharedFilter> {
    loop {
        let entry = Entry::read(&mut router, &name)?;
        if let Some(found) = entry.published()? {
            let is_rebuilt = entry.ledger()?.is_some_and(|ledger| ledger.is_rebuilt);
            if !will_do(&found.shape, &shape, is_rebuilt) {
                return Err(Error::Mismatch(name.to_string()));
            }
            return Session::at(router, name, &entry).map(SharedFilter::new);
        }
        // An empty filter in place of an evicted one would call all its keys absent.
        if !sweep::orphans(&mut router, &name)?.is_empty() {
            return Err(Error::LostShape(name.to_string()));
        }
        match publish(
            &mut router,
            &name,
            shape,
            Contents::Empty,
            IfExists::Fail,
            &mut |_| {},
        ) {
            Ok(generation) => {
                return Ok(SharedFilter {
                    session: Session::new(router, name, generation),
                    was_created: true,
                });
            }
            Err(Error::Exists(_)) => {}
            // The other client publishes, gives up or lets its lease run out.
            Err(Error::Busy(_)) => thread::sleep(Duration::from_millis(20)),
            Err(error) => return Err(error),
        }
    }
}

/// Whether `create` may open the filter that it found. A program must still start when defaults
/// have changed since it made the filter, or when a rebuild has grown it.
fn will_do(found: &Shape<Blocked>, wanted: &Shape<Blocked>, is_rebuilt: bool) -> bool {
    let has_target = wanted.target().is_some() && found.target() == wanted.target();
    let has_size = is_rebuilt || has_target || found.geometry() == wanted.geometry();
    let (found, wanted) = (found.hasher(), wanted.hasher());
    let has_hash = [found.kind(), HashKind::default()].contains(&wanted.kind());
    has_size && has_hash && found.ignores_ascii_case() == wanted.ignores_ascii_case()
}

/// Publishes a filter of a new lineage. `progress` gets the number of bytes sent so far.
pub fn publish(
    router: &mut Router,
    name: &Name,
    shape: Shape<Blocked>,
    contents: Contents,
    if_exists: IfExists,
    progress: &mut dyn FnMut(u64),
) -> Result<Generation> {
    let entry = Entry::read(router, name)?;
    let members = router.survey(true)?;
    check_identified(router, &members)?;
    let old_ledger = check_replicas(router, &entry, &members)?;

    let generation = &new_generation(router, shape)?;
    let mut ledger = Ledger::new(generation.id, &members, router.settings.waits_for_replicas);
    let lines = match contents {
        Contents::Lines(lines) => {
            // A push can wait the second that it takes to reach the disk. Inserts cannot.
            ledger.is_on_disk = all_sync(&members, &[Fsync::Always, Fsync::EverySecond]);
            ledger.is_in_snapshot = router.can_rely_on_snapshot(&members, lines.len() as u64)?;
            Some(lines)
        }
        Contents::Empty => None,
        Contents::Unfilled => {
            ledger.is_rebuilt = true;
            ledger.stop("the rebuild that first fills it has not finished".to_owned());
            None
        }
    };
    ledger.inherit_snapshots(&old_ledger);
    // After `FLUSHDB`, the snapshot may still have an earlier filter of this name, and its promise.
    let has_no_past = !ledger.is_in_snapshot && !matches!(entry.ledger(), Ok(Some(_)));
    if has_no_past && router.can_rely_on_snapshot(&members, 0)? {
        router.take_snapshots()?;
    }
    // Until the switch is as safe as both ledgers promise, the old one could come back.
    let ledgers = [&ledger, &old_ledger];
    let needs_disk = ledgers.iter().any(|ledger| ledger.is_on_disk);
    let needs_replicas = ledgers.iter().any(|ledger| ledger.is_replicated);
    ledger.is_pending = old_ledger.is_on_disk && !ledger.is_on_disk
        || old_ledger.is_replicated && !ledger.is_replicated
        || ledger.needs_snapshot();

    let claim = Claim { name, generation };
    let purpose = match if_exists {
        IfExists::Replace => Purpose::Replace,
        IfExists::Fail => Purpose::Create,
    };
    let mut attempt = || {
        claim.acquire(router, purpose)?;
        upload(router, &claim, lines, progress)?;
        // A server that evicts may have made room for the last shards with the first.
        transfer::verify(router, name, generation)?;
        claim.publish(router, &ledger, None)?;
        if ledger.needs_snapshot() {
            router.take_snapshots()?;
        }
        settle(router, name, needs_disk, needs_replicas)
    };
    // Whatever either clean-up leaves stays listed, for the next push or drop.
    match attempt() {
        Ok(()) => {
            _ = sweep::delete_unused(router, name);
            _ = sweep::delete_orphans(router, name);
            Ok(*generation)
        }
        Err(error @ (Error::Busy(_) | Error::Exists(_))) => Err(error),
        Err(error) => {
            _ = abandon(router, &claim);
            Err(error)
        }
    }
}

/// Deletes the filter of this name, or what is left of it. False if there was nothing.
pub fn withdraw(router: &mut Router, name: &Name) -> Result<bool> {
    let entry = Entry::read(router, name)?;
    let members = router.survey(true)?;
    let ledger = check_replicas(router, &entry, &members)?;
    let mut last = Ledger::new(ledger.lineage, &members, false);
    last.inherit_snapshots(&ledger);
    if last.needs_snapshot() {
        // The promise goes first. If that fails, the ledger is still there to ask for it again.
        Session::open(Router::connect(&router.settings)?, name.clone())?.review(Use::Write)?;
    }
    let existed = catalog::unpublish(router, name)?;
    sweep::delete_unused(router, name)?;
    let had_orphans = sweep::delete_orphans(router, name)?;
    // Otherwise the filter could come back, in place of the next one of this name.
    settle(router, name, ledger.is_on_disk, ledger.is_replicated)?;
    Ok(existed || had_orphans || sweep::delete_strays(router, name)?)
}

/// A generation of this shape, if the servers have room for it.
pub fn new_generation(router: &mut Router, shape: Shape<Blocked>) -> Result<Generation> {
    let (bytes, room) = (shape.size_in_bytes(), router.room()?);
    if bytes > room {
        return Err(Error::TooLarge { bytes, room });
    }
    Generation::new(shape)
}

/// Writes the shards of a claimed generation, with these lines or with zeros.
pub fn upload(
    router: &mut Router,
    claim: &Claim,
    lines: Option<&[u8]>,
    progress: &mut dyn FnMut(u64),
) -> Result<()> {
    let Claim { name, generation } = claim;
    sweep::delete_unused(router, name)?;
    sweep::witness(router, name, generation)?;
    for shards in ranges(generation.shards(), SHARDS_A_RENEWAL) {
        transfer::upload(router, name, generation, shards.clone(), lines)?;
        progress(generation.span(shards.end - 1).end);
        claim.renew(router)?;
    }
    Ok(())
}

pub fn abandon(router: &mut Router, claim: &Claim) -> Result<()> {
    let Claim { name, generation } = claim;
    claim.release(router)?;
    // The switch may have happened, and only its confirmation have failed.
    if Entry::read(router, name)?.needs(generation.id) {
        return Ok(());
    }
    sweep::delete_generation(router, name, generation.id, generation.shards())
}

/// The ledger of the filter that is about to go, if all its replicas will see it go. One that did
/// not would bring it back in a failover.
fn check_replicas(router: &mut Router, entry: &Entry, members: &[Member]) -> Result<Ledger> {
    let Ok(Some(ledger)) = entry.ledger() else {
        // A replica may yet hold a filter that its primary has lost.
        return Ok(Ledger {
            is_replicated: true,
            ..Ledger::default()
        });
    };
    match Succession::of(router, &ledger, members)?.missing.pop() {
        Some(missing) => Err(missing.into()),
        None => Ok(ledger),
    }
}

fn settle(router: &mut Router, name: &Name, needs_disk: bool, needs_replicas: bool) -> Result<()> {
    if needs_disk {
        router.flush()?;
    }
    if needs_replicas {
        router.await_replicas()?;
    }
    // A server that restarted meanwhile may have lost the change before it was safe.
    match router.has_restarted() {
        true => Err(Error::Interrupted(name.to_string())),
        false => Ok(()),
    }
}
