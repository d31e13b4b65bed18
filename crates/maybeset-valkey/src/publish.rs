//! Giving a name a filter: upload the shards under keys that nobody reads yet, then switch the name.

use std::thread;
use std::time::Duration;

use maybeset::{Blocked, Shape};

use crate::catalog::{Claim, Entry, Name};
use crate::generation::{Generation, ranges};
use crate::net::Router;
use crate::{Error, Result, sweep, transfer};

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

/// The filter of this name, made empty if there is none.
pub fn create(router: &mut Router, name: &Name, shape: Shape<Blocked>) -> Result<Generation> {
    let mut sought_orphans = false;
    loop {
        if let Some(found) = Entry::read(router, name)?.published()? {
            let layout = |shape: Shape<Blocked>| (*shape.geometry(), shape.hasher().kind());
            let matches = layout(found.shape) == layout(shape);
            return matches
                .then_some(found)
                .ok_or_else(|| Error::Mismatch(name.to_string()));
        }
        // An empty filter in place of an evicted one would call all its keys absent.
        if !sought_orphans && !sweep::orphans(router, name)?.is_empty() {
            return Err(Error::LostShape(name.to_string()));
        }
        sought_orphans = true;
        match publish(router, name, shape, None, IfExists::Fail, &mut |_| {}) {
            Err(Error::Exists(_)) => {}
            // The other client publishes, gives up or lets its lease run out.
            Err(Error::Busy(_)) => thread::sleep(Duration::from_millis(20)),
            result => return result,
        }
    }
}

/// Publishes these lines, or zeros. `progress` gets the number of bytes sent so far.
pub fn publish(
    router: &mut Router,
    name: &Name,
    shape: Shape<Blocked>,
    lines: Option<&[u8]>,
    if_exists: IfExists,
    progress: &mut dyn FnMut(u64),
) -> Result<Generation> {
    let (bytes, room) = (shape.size_in_bytes(), router.room()?);
    if bytes > room {
        return Err(Error::TooLarge { bytes, room });
    }
    let generation = &Generation::new(shape)?;
    let claim = Claim { name, generation };
    let mut attempt = || {
        claim.acquire(router, if_exists == IfExists::Replace)?;
        sweep::delete_unused(router, name)?;
        for shards in ranges(generation.shards(), SHARDS_A_RENEWAL) {
            transfer::upload(router, name, generation, shards.clone(), lines)?;
            progress(generation.span(shards.end - 1).end);
            claim.renew(router)?;
        }
        // A server that evicts may have made room for the last shards with the first.
        transfer::download(router, name, generation, &|_| 0, &mut |_| {})?;
        claim.publish(router)
    };
    // Whatever either clean-up leaves stays listed, for the next push or drop.
    match attempt() {
        Ok(()) => {
            _ = sweep::delete_unused(router, name);
            Ok(*generation)
        }
        Err(error @ (Error::Busy(_) | Error::Exists(_))) => Err(error),
        Err(error) => {
            _ = abandon(router, &claim);
            Err(error)
        }
    }
}

fn abandon(router: &mut Router, claim: &Claim) -> Result<()> {
    let Claim { name, generation } = claim;
    claim.release(router)?;
    // The switch may have happened, and only its confirmation have failed.
    if Entry::read(router, name)?.needs(generation.id) {
        return Ok(());
    }
    sweep::delete_generation(router, name, generation.id, generation.shards())
}
