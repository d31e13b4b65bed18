//! Adding the bits of a local filter to those on the server, a shard at a time.

use maybeset::{Blocked, Shape};

use crate::catalog::Status;
use crate::generation::ranges;
use crate::net::{Access, Job, parse};
use crate::session::{ATTEMPTS, Session, Use};
use crate::{Error, Result};

/// Shards sent between reports of progress.
const SHARDS_A_JOB: u64 = 8;

/// One atomic step, so that no insert made meanwhile is overwritten. The keys are the shard and a
/// scratch key of its slot, and the arguments are the lines and the marker.
const SCRIPT: &str = "
local length = #ARGV[1]
if redis.call('GETRANGE', KEYS[1], length, length + 7) ~= ARGV[2] then return 0 end
redis.call('SET', KEYS[2], ARGV[1])
local result = redis.pcall('BITOP', 'OR', KEYS[1], KEYS[1], KEYS[2])
redis.call('UNLINK', KEYS[2])
if type(result) == 'table' then return result end
redis.call('BITFIELD', KEYS[1], 'INCRBY', 'i64', 8 * length + 64, 1)
return 1";

pub fn merge(
    session: &mut Session,
    shape: &Shape<Blocked>,
    lines: &[u8],
    progress: &mut dyn FnMut(u64),
) -> Result<()> {
    for _ in 0..ATTEMPTS {
        session.review(Use::Write)?;
        session.generation.shape.check_matches(shape)?;
        // Bits cannot be carried over to a filter of another size.
        let status = Status::read_live(&mut session.router, &session.name)?;
        if status.until.is_some() || session.next.is_some() {
            return Err(Error::Busy(session.name.to_string()));
        }
        let lost = send(session, lines, progress)?;
        session.router.await_moves()?;
        let status = Status::read(&mut session.router, &session.name)?;
        if session.is_write_confirmed_by(status)? {
            return lost.map_or(Ok(()), |key| Err(Error::LostShard(key)));
        }
    }
    Err(session.unsteady())
}

/// Returns the key of a shard that had no marker, if any.
fn send(
    session: &mut Session,
    lines: &[u8],
    progress: &mut dyn FnMut(u64),
) -> Result<Option<String>> {
    let (generation, mut lost) = (session.generation, None);
    let marker = generation.id.to_be_bytes();
    for shards in ranges(generation.shards(), SHARDS_A_JOB) {
        let keys = generation.keys(&session.name, shards.clone());
        session.router.run(Job {
            access: Access::Write,
            keys: &keys,
            encode: &|task, wire| {
                let (key, span) = (&keys[task], generation.span(shards.start + task as u64));
                let (scratch, lines) = (
                    format!("maybeset:{{{key}}}"),
                    &lines[span.start as usize..span.end as usize],
                );
                wire.push(("EVAL", SCRIPT, 2, key, scratch, lines, &marker[..]));
            },
            accept: &mut |task, replies| {
                if !parse::<bool>(&replies[0])? {
                    lost = Some(keys[task].clone());
                }
                Ok(())
            },
        })?;
        progress(generation.span(shards.end - 1).end);
    }
    Ok(lost)
}
