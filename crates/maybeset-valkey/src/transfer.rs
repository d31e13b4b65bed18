//! Whole shards, to the server and back.

use std::ops::Range;

use crate::generation::{Generation, ranges};
use crate::name::Name;
use crate::net::{Access, Job, Router, bytes};
use crate::session::Counts;
use crate::{Error, Result};

/// Shards whose keys are held in memory at a time.
const SHARDS_A_JOB: u64 = 256;

/// Writes shards with their markers. `lines` is the whole filter, or `None` for zeros.
pub fn upload(
    router: &mut Router,
    name: &Name,
    generation: &Generation,
    shards: Range<u64>,
    lines: Option<&[u8]>,
) -> Result<()> {
    let (keys, trailer) = (generation.keys(name, shards.clone()), generation.trailer());
    router.run(Job {
        access: Access::Write,
        keys: &keys,
        encode: &|task, wire| {
            let Range { start, end } = generation.span(shards.start + task as u64);
            if let Some(lines) = lines {
                let lines = &lines[start as usize..end as usize];
                wire.push(("SET", &keys[task], [lines, &trailer].concat()));
            } else {
                wire.push(("SETRANGE", &keys[task], end - start, &trailer[..]));
                wire.costs(end - start);
            }
        },
        accept: &mut |_, _| Ok(()),
    })
}

/// The start of a shard.
pub struct Piece<'a> {
    pub shard: u64,
    pub lines: &'a [u8],
    pub count: u64,
}

/// Hands over the first `wanted(shard)` bytes of each of the first `shards`, in any order.
pub fn download(
    router: &mut Router,
    name: &Name,
    (generation, shards): (&Generation, u64),
    wanted: &dyn Fn(u64) -> u64,
    take: &mut dyn FnMut(Piece),
) -> Result<()> {
    for shards in ranges(shards, SHARDS_A_JOB) {
        let keys = generation.keys(name, shards.clone());
        router.run(Job {
            access: Access::Read,
            keys: &keys,
            encode: &|task, wire| {
                let shard = shards.start + task as u64;
                if wanted(shard) > 0 {
                    wire.get_range(&keys[task], 0, wanted(shard));
                }
                generation.read_trailer(&keys[task], shard, wire);
            },
            accept: &mut |task, replies| {
                let shard = shards.start + task as u64;
                let (replies, count) = generation.vouched(&keys[task], replies)?;
                let lines = replies.first().map_or(Ok(&[][..]), bytes)?;
                if lines.len() as u64 != wanted(shard) {
                    return Err(Error::LostShard(keys[task].clone()));
                }
                take(Piece {
                    shard,
                    lines,
                    count,
                });
                Ok(())
            },
        })?;
    }
    Ok(())
}

/// Checks every shard's marker.
pub fn verify(router: &mut Router, name: &Name, generation: &Generation) -> Result<()> {
    download(
        router,
        name,
        (generation, generation.shards()),
        &|_| 0,
        &mut |_| {},
    )
}

/// Whether a shard now has a lower count than it was seen with.
pub fn is_any_count_below(
    router: &mut Router,
    name: &Name,
    generation: &Generation,
    seen: &Counts,
) -> Result<bool> {
    let shards = seen.0.keys().max().map_or(0, |&last| u64::from(last) + 1);
    let mut is_below = false;
    download(router, name, (generation, shards), &|_| 0, &mut |piece| {
        is_below |= seen.0.get(&(piece.shard as u32)) > Some(&piece.count);
    })?;
    Ok(is_below)
}
