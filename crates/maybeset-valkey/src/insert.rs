//! Inserts: write to every generation that needs the keys, then check that those were the right
//! ones, on servers that the ledger knows.

use maybeset::KeyHash;

use crate::bitfield::{self, Findings};
use crate::catalog::{Entry, Status};
use crate::session::{ATTEMPTS, Session, Use};
use crate::{Error, Result, sweep};

/// If a call may write to more shards than this, the name is checked first as well. Each write could
/// otherwise recreate a shard of a filter that has been replaced.
const UNCHECKED_SHARDS: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// The published generation, and any that a rebuild is filling.
    Filter,
    /// Only the generation with this ID, which a rebuild is filling.
    Rebuild(u64),
}

/// The writes of one call to one generation.
struct Outcome {
    id: u64,
    /// Whether it was the published generation during the call.
    was_published: bool,
    findings: Findings,
}

/// Inserts at most a round of keys.
pub fn insert(
    session: &mut Session,
    destination: Destination,
    hashes: &[KeyHash],
    was_new: Option<&mut [bool]>,
) -> Result<()> {
    let mut outcomes = Vec::new();
    let result = write_until_confirmed(
        session,
        destination,
        hashes,
        was_new.is_some(),
        &mut outcomes,
    );
    if let Ok(()) | Err(Error::Replaced(_) | Error::NotFound(_) | Error::Interrupted(_)) = result
        && outcomes
            .iter()
            .any(|outcome| !outcome.findings.lost.is_empty())
    {
        _ = delete_recreated(session, &outcomes);
    }
    result?;
    let id = match destination {
        Destination::Filter => session.generation.id,
        Destination::Rebuild(id) => id,
    };
    let last = outcomes.iter_mut().find(|outcome| outcome.id == id);
    if let Some(key) = last.and_then(|outcome| outcome.findings.lost.pop_last()) {
        return Err(Error::LostShard(key));
    }
    // If a rebuild finished meanwhile, another client may have been told "new" by either filter.
    for (index, was_new) in was_new.into_iter().flatten().enumerate() {
        *was_new = outcomes
            .iter()
            .all(|it| !it.was_published || it.findings.was_new[index]);
    }
    Ok(())
}

fn write_until_confirmed(
    session: &mut Session,
    destination: Destination,
    hashes: &[KeyHash],
    wants_answers: bool,
    outcomes: &mut Vec<Outcome>,
) -> Result<()> {
    for _ in 0..ATTEMPTS {
        session.prepare(Use::Write)?;
        let generations = match (destination, session.next) {
            (Destination::Filter, next) => [Some(session.generation), next],
            (Destination::Rebuild(id), Some(next)) if next.id == id => [None, Some(next)],
            _ => return Err(Error::Interrupted(session.name.to_string())),
        };
        // "New" would be as wrong as "absent". The filter may have been trusted since the review.
        let is_stopped = wants_answers && session.check_running().is_err();
        let is_large = session.generation.shards().min(hashes.len() as u64) > UNCHECKED_SHARDS;
        if is_stopped || is_large {
            let status = Status::read(&mut session.router, &session.name)?;
            if !session.is_write_confirmed_by(status)? {
                continue;
            }
            if is_stopped {
                return session.check_running();
            }
        }
        let mut status = None;
        for generation in generations.iter().flatten() {
            let outcome = outcome_of(
                outcomes,
                generation.id,
                hashes.len() * usize::from(wants_answers),
            );
            outcome.was_published |= generation.id == session.generation.id;
            status = bitfield::write(session, generation, hashes, &mut outcome.findings)?;
        }
        session.router.await_moves()?;
        let status = match status {
            Some(status) => status,
            None => Status::read(&mut session.router, &session.name)?,
        };
        if session.is_write_confirmed_by(status)? {
            return Ok(());
        }
    }
    Err(session.unsteady())
}

fn outcome_of(outcomes: &mut Vec<Outcome>, id: u64, answers: usize) -> &mut Outcome {
    let index = outcomes.iter().position(|outcome| outcome.id == id);
    let index = index.unwrap_or_else(|| {
        outcomes.push(Outcome {
            id,
            was_published: false,
            findings: Findings {
                was_new: vec![false; answers],
                ..Findings::default()
            },
        });
        outcomes.len() - 1
    });
    &mut outcomes[index]
}

/// A write to a generation that has been deleted brings back its shards, which nothing lists.
fn delete_recreated(session: &mut Session, outcomes: &[Outcome]) -> Result<()> {
    let entry = Entry::read(&mut session.router, &session.name)?;
    let unused = outcomes.iter().filter(|outcome| !entry.needs(outcome.id));
    let keys: Vec<_> = unused
        .flat_map(|outcome| outcome.findings.lost.clone())
        .collect();
    sweep::delete_keys(&mut session.router, &keys)
}
