//! Lookups: fetch each key's line and test it here. One `GETRANGE` costs the server a fraction of
//! the k reads of a `BITFIELD_RO`.

use maybeset::KeyHash;

use crate::catalog::Status;
use crate::generation::{Generation, LINE_BYTES, Probe, groups};
use crate::net::{Access, Job, bytes};
use crate::session::Session;
use crate::{Error, Result};

/// The most keys that one marker vouches for.
const KEYS_A_TASK: usize = 512;

/// Lines at most this far apart are fetched by one command, whose request and reply are about two
/// lines long.
const NEAR_LINES: u32 = 4;

/// Answers for at most a round of keys.
pub fn look_up(session: &mut Session, hashes: &[KeyHash], answers: &mut [bool]) -> Result<()> {
    session.read(|session| {
        let generation = session.generation;
        let probes = generation.probes(hashes);
        answers.fill(true);
        let status = test_lines(session, &generation, &probes, hashes, |probe, is_set| {
            answers[probe.index as usize] &= is_set;
        })?;
        Ok(((), status))
    })
}

/// Tells `found` whether each probe's bits are all set.
pub fn test_lines(
    session: &mut Session,
    generation: &Generation,
    probes: &[Probe],
    hashes: &[KeyHash],
    mut found: impl FnMut(&Probe, bool),
) -> Result<Status> {
    let groups = groups(probes, KEYS_A_TASK);
    let shards = groups.iter().map(|group| group[0].shard.into());
    let mut keys = generation.keys(&session.name, shards);
    // A replaced filter's shards outlive it for a moment, or for good if the pusher dies. The name
    // may be checked at any time during the call: every earlier insert then went to this filter.
    keys.push(session.name.key());
    let (mut status, keeps_counts) = (None, session.keeps_counts(generation));
    session.router.run(Job {
        access: Access::Read,
        keys: &keys,
        encode: &|task, wire| {
            let Some(group) = groups.get(task) else {
                return Status::encode(&keys[task], wire);
            };
            for run in runs(group) {
                wire.get_range(&keys[task], offset(&run[0]), length(run));
            }
            generation.read_trailer(&keys[task], group[0].shard.into(), wire);
        },
        accept: &mut |task, replies| {
            let Some(group) = groups.get(task) else {
                status = Some(Status::parse(&replies[0])?);
                return Ok(());
            };
            let (replies, count) = generation.vouched(&keys[task], replies)?;
            if keeps_counts {
                session.counts.raise(group[0].shard, count);
            }
            for (run, reply) in runs(group).zip(replies) {
                let lines = bytes(reply)?;
                if lines.len() as u64 != length(run) {
                    return Err(Error::LostShard(keys[task].clone()));
                }
                for probe in run {
                    let line = &lines[(offset(probe) - offset(&run[0])) as usize..];
                    let mut all_set = 1;
                    generation.for_each_bit(probe, hashes, |bit| {
                        all_set &= line[bit as usize / 8] >> (bit % 8);
                    });
                    found(probe, all_set == 1);
                }
            }
            Ok(())
        },
    })?;
    status.ok_or(Error::Protocol)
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
