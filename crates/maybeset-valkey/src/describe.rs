//! Reading a filter's bits: all of them, or a sample that says how full it is.

use std::collections::BTreeSet;

use maybeset::{Blocked, BlockedFilter, Lookup, Shape};

use crate::Result;
use crate::catalog::Status;
use crate::generation::{Generation, LINE_BITS, LINE_BYTES};
use crate::session::Session;
use crate::transfer::{self, Piece};

/// The most that a description reads, unless that is less than a line of each shard.
const SAMPLE_BYTES: u64 = 4 << 20;

/// What a quick estimate reads. At a rate of 1%, that holds about 13,000 keys of a full filter.
const GLANCE_BYTES: u64 = 16 << 10;

/// A filter's shape, and how full it is. Up to 4 MiB the figures come from all its bits, and beyond
/// that from 4 MiB taken evenly from its shards.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Description {
    /// The size, k, layout, hash and seed.
    pub shape: Shape<Blocked>,
    /// The number of keys on the server that hold its bits.
    pub shards: u64,
    /// The number of primaries that hold those.
    pub nodes: usize,
    /// The share of its bits that are set.
    pub fill: f64,
    /// The number of distinct keys that the bits suggest.
    pub estimated_len: u64,
    /// The false-positive rate that follows from the bits.
    pub current_fpr: f64,
}

pub fn pull(session: &mut Session, progress: &mut dyn FnMut(u64)) -> Result<BlockedFilter> {
    session.read(|session| {
        let generation = session.generation;
        let mut filter = generation.shape.build()?;
        let extent = (generation.shards(), generation.shard_lines);
        let status = read_into(session, &mut filter, extent, progress)?;
        Ok((filter, status))
    })
}

pub fn describe(session: &mut Session) -> Result<Description> {
    let sample = sample(session, |generation| {
        match generation.shape.size_in_bytes() {
            ..=SAMPLE_BYTES => (generation.shards(), generation.shard_lines),
            _ => (
                generation.shards(),
                SAMPLE_BYTES / LINE_BYTES / generation.shards(),
            ),
        }
    })?;
    let Generation { id, shape, .. } = session.generation;
    let shards = session.generation.shards();
    let owner = |shard| session.router.owner(&session.name.shard_key(id, shard));
    let ones = sample.as_bytes().iter().map(|byte| byte.count_ones());
    Ok(Description {
        shape,
        shards,
        nodes: (0..shards).map(owner).collect::<BTreeSet<_>>().len(),
        fill: ones.map(u64::from).sum::<u64>() as f64 / sample.shape().cells() as f64,
        estimated_len: scaled_len(&sample, &shape),
        current_fpr: sample.current_fpr(),
    })
}

/// The number of keys, from the start of the first shard.
pub fn estimate_len(session: &mut Session) -> Result<u64> {
    let sample = sample(session, |_| (1, GLANCE_BYTES / LINE_BYTES))?;
    Ok(scaled_len(&sample, &session.generation.shape))
}

/// Keys fall evenly, so any set of lines is a smaller filter with its share of them. `extent` gives
/// a number of shards, and the lines to take from each.
fn sample(session: &mut Session, extent: fn(&Generation) -> (u64, u64)) -> Result<BlockedFilter> {
    session.read(|session| {
        let (generation, shape) = (session.generation, session.generation.shape);
        let (shards, lines_each) = extent(&generation);
        let lines_each = lines_each.clamp(1, generation.shard_lines);
        let last_lines = lines_each.min(generation.length(shards - 1) / LINE_BYTES);
        let bits = ((shards - 1) * lines_each + last_lines) * LINE_BITS;
        let builder = BlockedFilter::builder().bits(bits).hashes(shape.hashes());
        let mut sample = builder.layout(shape.geometry().layout()).build()?;
        let status = read_into(session, &mut sample, (shards, lines_each), &mut |_| {})?;
        // A layout of several lines per key rounds the size up. Empty lines would dilute the sample.
        let (bytes, filled) = (sample.as_bytes_mut(), (bits / 8) as usize);
        bytes.copy_within(..filled.min(bytes.len() - filled), filled);
        Ok((sample, status))
    })
}

fn scaled_len(sample: &BlockedFilter, whole: &Shape<Blocked>) -> u64 {
    let scale = whole.cells() as f64 / sample.shape().cells() as f64;
    (sample.estimated_len() as f64 * scale) as u64
}

/// Fills `filter` with the first lines of the first shards.
fn read_into(
    session: &mut Session,
    filter: &mut BlockedFilter,
    (shards, lines_each): (u64, u64),
    progress: &mut dyn FnMut(u64),
) -> Result<Status> {
    let (generation, step, mut received) = (&session.generation, lines_each * LINE_BYTES, 0);
    transfer::download(
        &mut session.router,
        &session.name,
        (generation, shards),
        &|shard| generation.length(shard).min(step),
        &mut |Piece { shard, lines, .. }| {
            let start = (shard * step) as usize;
            filter.as_bytes_mut()[start..][..lines.len()].copy_from_slice(lines);
            received += lines.len() as u64;
            progress(received);
        },
    )?;
    Status::read(&mut session.router, &session.name)
}
