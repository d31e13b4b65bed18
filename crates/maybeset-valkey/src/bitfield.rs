//! Setting keys' bits in one generation. One `BITFIELD` sets the bits of several keys of a shard,
//! returns what they were, and reads the marker, all at once.

use std::collections::BTreeSet;

use maybeset::KeyHash;
use maybeset::variant::Geometry;
use redis::{Cmd, Value};

use crate::catalog::Status;
use crate::generation::{Generation, LINE_BITS, Probe, groups};
use crate::lookup::test_lines;
use crate::net::{Access, Job};
use crate::session::Session;
use crate::{Error, Result};

/// About the most bits that one command sets.
const BITS_A_COMMAND: u32 = 128;

/// What the writes of one call found in one generation.
#[derive(Default)]
pub struct Findings {
    /// Whether each key had a bit that was not set. Empty if nobody asks.
    pub was_new: Vec<bool>,
    /// The keys of the shards that had no marker.
    pub lost: BTreeSet<String>,
}

/// Sets the bits of the keys. It returns the catalog's status after that, if the same round trip
/// can read it.
pub fn write(
    session: &mut Session,
    generation: &Generation,
    hashes: &[KeyHash],
    findings: &mut Findings,
) -> Result<Option<Status>> {
    let mut probes = generation.probes(hashes);
    if !findings.was_new.is_empty() && probes.len() > hashes.len() {
        let deciders = deciding_shards(session, generation, &probes, hashes)?;
        let early: Vec<_>;
        (probes, early) = (probes.iter()).partition(|it| deciders[it.index as usize] == it.shard);
        if !early.is_empty() {
            let mut unheeded = Findings::default();
            set_bits(session, generation, &early, hashes, &mut unheeded)?;
            findings.lost.append(&mut unheeded.lost);
        }
    }
    set_bits(session, generation, &probes, hashes, findings)
}

/// The shard that says whether each key was new, and so is written last.
///
/// No command is atomic over two shards. For a key that has lines in several, it is the first in
/// which a bit is missing. A client that finds a bit missing there has set all the others already,
/// so no second client can find one missing elsewhere.
fn deciding_shards(
    session: &mut Session,
    generation: &Generation,
    probes: &[Probe],
    hashes: &[KeyHash],
) -> Result<Vec<u32>> {
    let mut deciders = vec![0; hashes.len()];
    for probe in probes {
        deciders[probe.index as usize] = probe.shard;
    }
    let is_before_last = |probe: &&Probe| probe.shard < deciders[probe.index as usize];
    let before_last: Vec<_> = probes.iter().filter(is_before_last).copied().collect();
    if before_last.is_empty() {
        return Ok(deciders);
    }
    let tested = test_lines(
        session,
        generation,
        &before_last,
        hashes,
        |probe, is_set| {
            let decider = &mut deciders[probe.index as usize];
            if !is_set {
                *decider = probe.shard.min(*decider);
            }
        },
    );
    match tested {
        // The write finds a lost shard too, and its caller knows what that means.
        Ok(_) | Err(Error::LostShard(_)) => Ok(deciders),
        Err(error) => Err(error),
    }
}

fn set_bits(
    session: &mut Session,
    generation: &Generation,
    probes: &[Probe],
    hashes: &[KeyHash],
    findings: &mut Findings,
) -> Result<Option<Status>> {
    let shape = &generation.shape;
    let lines_a_command = BITS_A_COMMAND * shape.geometry().lines_per_key() / shape.hashes();
    let groups = groups(probes, lines_a_command as usize);
    let shards = groups.iter().map(|group| group[0].shard.into());
    let mut keys = generation.keys(&session.name, shards);
    // The check that counts comes after the writes. On one connection it can travel with them.
    let is_in_order = session.router.keeps_order();
    if is_in_order {
        keys.push(session.name.key());
    }
    let keeps_counts = session.keeps_counts(generation);
    // A command that changes nothing is not replicated, and `WAIT` would then pass at once, though
    // no replica may have the earlier write that set these bits. The count always changes. On one
    // connection, a replica that has the last command has all before it.
    let raises_count = |task| keeps_counts || !is_in_order || task + 1 == groups.len();
    let mut status = None;
    session.router.run(Job {
        // Sent again, an insert would take its own bits for proof that the key was not new.
        access: match findings.was_new.is_empty() {
            true => Access::Write,
            false => Access::WriteOnce,
        },
        keys: &keys,
        encode: &|task, wire| match groups.get(task) {
            Some(group) => wire.push_with(|command| {
                command.arg(("BITFIELD", &keys[task]));
                encode(generation, group, hashes, raises_count(task), command);
            }),
            None => Status::encode(&keys[task], wire),
        },
        accept: &mut |task, replies| {
            let Some(group) = groups.get(task) else {
                status = Some(Status::parse(&replies[0])?);
                return Ok(());
            };
            let Some([before @ .., marker]) = replies[0].as_sequence() else {
                return Err(Error::Protocol);
            };
            let is_lost = *marker != Value::Int(generation.id as i64);
            if is_lost {
                findings.lost.insert(keys[task].clone());
            } else if keeps_counts && let Some(&Value::Int(count)) = before.last() {
                session.counts.raise(group[0].shard, count as u64);
            }
            let mut old_bits = before.iter();
            for probe in *group {
                let Some(was_new) = findings.was_new.get_mut(probe.index as usize) else {
                    break;
                };
                // A shard that a rebuild has deleted leaves the answer to the new filter.
                generation.for_each_bit(probe, hashes, |_| {
                    *was_new |= matches!(old_bits.next(), Some(Value::Int(0))) || is_lost;
                });
            }
            Ok(())
        },
    })?;
    Ok(status)
}

fn encode(
    generation: &Generation,
    group: &[Probe],
    hashes: &[KeyHash],
    raises_count: bool,
    command: &mut Cmd,
) {
    for probe in group {
        let line = u64::from(probe.line) * LINE_BITS;
        generation.for_each_bit(probe, hashes, |bit| {
            // The server counts from a byte's high bit, and the filter from its low one.
            command.arg(("SET", "u1", line + (bit ^ 7), "1"));
        });
    }
    let marker = 8 * generation.length(group[0].shard.into());
    if raises_count {
        command.arg(("INCRBY", "i64", marker + 64, 1));
    }
    command.arg(("GET", "i64", marker));
}
