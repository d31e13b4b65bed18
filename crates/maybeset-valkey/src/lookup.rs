//! Lookups: fetch each key's line and test it here. One `GETRANGE` costs the server a fraction of
//! the k reads of a `BITFIELD_RO`.

use crate::catalog::{Currency, Name};
use crate::generation::{Generation, LINE_BYTES, Probe, groups};
use crate::net::{Access, Job, Router, bytes};
use crate::{Error, Result};

/// The most keys that one marker vouches for.
const KEYS_A_TASK: usize = 512;

/// Lines at most this far apart are fetched by one command, whose request and reply are about two
/// lines long.
const NEAR_LINES: u32 = 4;

/// Answers for at most a round of keys.
pub fn look_up(
    router: &mut Router,
    name: &Name,
    generation: &Generation,
    hashes: &[u64],
    answers: &mut [bool],
) -> Result<()> {
    let probes = generation.probes(hashes);
    let groups = groups(&probes, KEYS_A_TASK);
    let mut keys = generation.keys(name, groups.iter().map(|group| group[0].shard.into()));
    // A replaced filter's shards outlive it for a moment, or for good if the pusher dies. The name
    // may be checked at any time during the call: every earlier insert then went to this filter.
    keys.push(name.key());
    let currency = Currency {
        name,
        generation: generation.id,
        for_insert: false,
    };
    let result = router.run(Job {
        access: Access::Read,
        keys: &keys,
        encode: &|task, wire| {
            let Some(group) = groups.get(task) else {
                return currency.encode(&keys[task], wire);
            };
            for run in runs(group) {
                wire.get_range(&keys[task], offset(&run[0]), length(run));
            }
            generation.read_marker(&keys[task], group[0].shard.into(), wire);
        },
        accept: &mut |task, replies| {
            let Some(group) = groups.get(task) else {
                return currency.accept(replies);
            };
            for (run, reply) in runs(group).zip(generation.vouched(&keys[task], replies)?) {
                let lines = bytes(reply)?;
                if lines.len() as u64 != length(run) {
                    return Err(Error::LostShard(keys[task].clone()));
                }
                for probe in run {
                    let line = &lines[(offset(probe) - offset(&run[0])) as usize..];
                    let mut all_set = 1;
                    generation.for_each_bit(hashes[probe.index as usize], |bit| {
                        all_set &= line[bit as usize / 8] >> (bit % 8);
                    });
                    answers[probe.index as usize] = all_set == 1;
                }
            }
            Ok(())
        },
    });
    currency.explain(router, result)
}

fn runs(group: &[Probe]) -> impl Iterator<Item = &[Probe]> {
    group.chunk_by(|a, b| b.line - a.line <= NEAR_LINES)
}

fn offset(probe: &Probe) -> u64 {
    u64::from(probe.line) * LINE_BYTES
}

fn length(run: &[Probe]) -> u64 {
    offset(&run[run.len() - 1]) + LINE_BYTES - offset(&run[0])
}
