//! One published filter, cut into shards of whole lines.
//!
//! A shard is a string: its lines as they are in memory, then an 8-byte marker, then an 8-byte
//! count that inserts raise. Only publishing writes the marker, so a shard that was lost and then recreated
//! by an insert has zeros there.

use std::hash::{BuildHasher, RandomState};
use std::mem;
use std::ops::Range;

use maybeset::variant::BitGeometry;
use maybeset::{Blocked, KeyHash, Shape};
use redis::Value;

use crate::name::Name;
use crate::net::{Wire, bytes};
use crate::{Error, Result};

pub const LINE_BYTES: u64 = 64;
pub const LINE_BITS: u64 = 8 * LINE_BYTES;

/// The lines of a shard fill a power of two but for one, which leaves the trailer and the server's
/// own header room in the same allocation. At 1 MiB, making or moving a shard takes milliseconds.
pub const MOST_SHARD_LINES: u64 = (1 << 20) / LINE_BYTES - 1;
const LEAST_SHARD_LINES: u64 = (16 << 10) / LINE_BYTES - 1;

/// A filter gets about this many shards, or down to half as many, if their sizes allow it: enough
/// to spread over a cluster, and few enough that a batch reads far more lines than markers.
const USUAL_SHARDS: u64 = 64;

/// 4 TiB in shards of the largest size.
pub const MOST_SHARDS: u64 = 1 << 22;

/// The keys whose commands are planned together.
pub const ROUND_KEYS: usize = 1 << 16;

/// One of the lines of one key of a batch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probe {
    pub shard: u32,
    /// Counted from the start of the shard.
    pub line: u32,
    /// The key's place in the batch.
    pub index: u32,
}

#[derive(Clone, Copy)]
pub struct Generation {
    /// Random, and part of every shard's key. It is also the marker: never zero, and below 2^63
    /// so that `BITFIELD` reads it as a positive `i64`.
    pub id: u64,
    pub shape: Shape<Blocked>,
    pub shard_lines: u64,
}

impl Generation {
    pub fn new(shape: Shape<Blocked>) -> Result<Self> {
        let largest = MOST_SHARDS * MOST_SHARD_LINES * LINE_BYTES;
        maybeset::Error::check_range("the size in bytes", shape.size_in_bytes(), 1..=largest)?;
        let even_share = shape.geometry().lines().div_ceil(USUAL_SHARDS);
        Ok(Self {
            id: random_id(),
            shape,
            shard_lines: (even_share.next_power_of_two() - 1)
                .clamp(LEAST_SHARD_LINES, MOST_SHARD_LINES),
        })
    }

    pub fn shards(&self) -> u64 {
        self.shape.geometry().lines().div_ceil(self.shard_lines)
    }

    pub fn keys(&self, name: &Name, shards: impl Iterator<Item = u64>) -> Vec<String> {
        shards.map(|shard| name.shard_key(self.id, shard)).collect()
    }

    /// Where a shard's lines are in the whole filter, in bytes.
    pub fn span(&self, shard: u64) -> Range<u64> {
        let step = self.shard_lines * LINE_BYTES;
        shard * step..self.shape.size_in_bytes().min((shard + 1) * step)
    }

    /// The bytes of a shard's lines, and so the offset of its marker.
    pub fn length(&self, shard: u64) -> u64 {
        let span = self.span(shard);
        span.end - span.start
    }

    /// The marker, and a count of zero.
    pub fn trailer(&self) -> [u8; 16] {
        (u128::from(self.id) << 64).to_be_bytes()
    }

    /// Asks for the marker and the count. The marker vouches only for what was read before it.
    pub fn read_trailer(&self, key: &str, shard: u64, wire: &mut Wire) {
        wire.get_range(key, self.length(shard), 16);
    }

    /// The replies before the last one, and the count, if the last one is the trailer.
    pub fn vouched<'a>(&self, key: &str, replies: &'a [Value]) -> Result<(&'a [Value], u64)> {
        let (trailer, before) = replies.split_last().ok_or(Error::Protocol)?;
        match bytes(trailer)?.try_into().map(u128::from_be_bytes) {
            Ok(trailer) if (trailer >> 64) as u64 == self.id => Ok((before, trailer as u64)),
            _ => Err(Error::LostShard(key.to_owned())),
        }
    }

    /// Calls `visit` with each of the key's bits in the probe's line, counted from its start.
    #[inline]
    pub fn for_each_bit(&self, probe: &Probe, hashes: &[KeyHash], mut visit: impl FnMut(u64)) {
        let line = u64::from(probe.shard) * self.shard_lines + u64::from(probe.line);
        let geometry = self.shape.geometry();
        geometry.for_each_position(hashes[probe.index as usize].bits(), |position| {
            if position / LINE_BITS == line {
                visit(position % LINE_BITS);
            }
        });
    }

    /// The lines of at most [`ROUND_KEYS`] keys, in order. Keys of one line keep their own order.
    pub fn probes(&self, hashes: &[KeyHash]) -> Vec<Probe> {
        let mut probes = Vec::with_capacity(hashes.len());
        for (index, &hash) in (0..).zip(hashes) {
            // `for_each_line` counts in `usize`, and a 32-bit client may use a filter beyond that.
            let mut previous = u64::MAX;
            self.shape
                .geometry()
                .for_each_position(hash.bits(), |position| {
                    let line = position / LINE_BITS;
                    if mem::replace(&mut previous, line) != line {
                        probes.push(Probe {
                            shard: (line / self.shard_lines) as u32,
                            line: (line % self.shard_lines) as u32,
                            index,
                        });
                    }
                });
        }
        probes.sort_unstable_by_key(|probe| {
            u64::from(probe.shard) << 40 | u64::from(probe.line) << 20 | u64::from(probe.index)
        });
        probes.dedup();
        probes
    }
}

/// Never zero, and below 2^63.
pub fn random_id() -> u64 {
    RandomState::new().hash_one(()) >> 1 | 1
}

/// Cuts sorted probes into groups of one shard and at most `most` keys.
pub fn groups(probes: &[Probe], most: usize) -> Vec<&[Probe]> {
    probes
        .chunk_by(|a, b| a.shard == b.shard)
        .flat_map(|shard| shard.chunks(most))
        .collect()
}

/// Cuts `0..count` into ranges of at most `most`.
pub fn ranges(count: u64, most: u64) -> impl Iterator<Item = Range<u64>> {
    (0..count.div_ceil(most)).map(move |index| index * most..count.min((index + 1) * most))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use maybeset::BlockedFilter;

    use super::*;

    #[test]
    fn shards_tile_the_filter_and_probes_cover_each_key() {
        for lines in [1, 255, 256, 20_000, 16_383 * 64, (1 << 33) + 5] {
            let builder = BlockedFilter::builder().bits(lines * LINE_BITS).hashes(7);
            let shape = builder.seed(lines).shape().unwrap();
            let generation = Generation::new(shape).unwrap();
            let mut end = 0;
            for span in (0..generation.shards()).map(|shard| generation.span(shard)) {
                assert!(span.start == end && span.end > end && span.end - end < 1 << 20);
                end = span.end;
            }
            assert_eq!(end, shape.size_in_bytes());

            let hashes: Vec<_> = (0..500_u32).map(|key| shape.hasher().hash(&key)).collect();
            let probes = generation.probes(&hashes);
            assert!(probes.is_sorted());
            let mut found = vec![BTreeSet::new(); hashes.len()];
            for probe @ &Probe { shard, line, index } in &probes {
                let start = 8 * generation.span(shard.into()).start + u64::from(line) * LINE_BITS;
                generation.for_each_bit(probe, &hashes, |bit| {
                    found[index as usize].insert(start + bit);
                });
            }
            for (key, found) in (0_u32..).zip(found) {
                assert_eq!(found, shape.positions(&key).into_iter().collect());
            }
        }
    }
}
