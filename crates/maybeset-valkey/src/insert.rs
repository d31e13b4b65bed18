//! Inserts: one `BITFIELD` sets the bits of several keys of a shard, returns what they were, and
//! reads the marker, all at once.

use redis::{Cmd, Value};

use crate::catalog::{Currency, Name};
use crate::generation::{Generation, LINE_BITS, Probe, groups};
use crate::net::{Access, Job, Router};
use crate::{Error, Result, sweep};

/// The most bits that one command sets.
const BITS_A_COMMAND: usize = 128;

/// With more commands than this, the name is checked first as well. Each could otherwise recreate a
/// shard of a filter that has been replaced.
const UNCHECKED_COMMANDS: usize = 8;

/// Inserts at most a round of keys.
pub fn insert(
    router: &mut Router,
    name: &Name,
    generation: &Generation,
    hashes: &[u64],
    mut was_new: Option<&mut [bool]>,
) -> Result<()> {
    let k = generation.shape.hashes() as usize;
    let probes = generation.probes(hashes);
    let groups = groups(&probes, BITS_A_COMMAND / k);
    let mut keys = generation.keys(name, groups.iter().map(|group| group[0].shard.into()));
    let currency = Currency {
        name,
        generation: generation.id,
        for_insert: true,
    };
    if groups.len() > UNCHECKED_COMMANDS {
        currency.check(router)?;
    }
    // The check that counts comes after the writes. On one connection it can travel with them.
    let is_in_order = router.keeps_order();
    if is_in_order {
        keys.push(name.key());
    }
    let (mut checked, mut lost) = (None, Vec::new());
    let written = router.run(Job {
        // Sent again, an insert would take its own bits for proof that the key was not new.
        access: if was_new.is_some() {
            Access::WriteOnce
        } else {
            Access::Write
        },
        keys: &keys,
        encode: &|task, wire| match groups.get(task) {
            Some(group) => wire.push_with(|command| {
                // On one connection, a replica that has the last command has all before it.
                let must_replicate = !is_in_order || task + 1 == groups.len();
                command.arg(("BITFIELD", &keys[task]));
                encode(generation, group, hashes, must_replicate, command);
            }),
            None => currency.encode(&keys[task], wire),
        },
        accept: &mut |task, replies| {
            let Some(group) = groups.get(task) else {
                checked = Some(currency.accept(replies));
                return Ok(());
            };
            let old_bits = match replies[0].as_sequence() {
                Some([bits @ .., marker]) if bits.len() >= k * group.len() => {
                    if *marker != Value::Int(generation.id as i64) {
                        lost.push(keys[task].clone());
                    }
                    bits
                }
                _ => return Err(Error::Protocol),
            };
            if let Some(was_new) = &mut was_new {
                for (probe, bits) in group.iter().zip(old_bits.chunks(k)) {
                    was_new[probe.index as usize] = bits.contains(&Value::Int(0));
                }
            }
            Ok(())
        },
    });
    let outcome = written.and_then(|()| checked.unwrap_or_else(|| currency.check(router)));
    if let Err(Error::Replaced(_) | Error::NotFound(_)) = outcome {
        // The writes recreated these shards, and nothing lists them any more.
        lost.dedup();
        _ = sweep::delete_keys(router, &lost);
    }
    outcome?;
    lost.pop().map_or(Ok(()), |key| Err(Error::LostShard(key)))
}

fn encode(
    generation: &Generation,
    group: &[Probe],
    hashes: &[u64],
    must_replicate: bool,
    command: &mut Cmd,
) {
    for probe in group {
        let line = u64::from(probe.line) * LINE_BITS;
        generation.for_each_bit(hashes[probe.index as usize], |bit| {
            // The server counts from a byte's high bit, and the filter from its low one.
            command.arg(("SET", "u1", line + (bit ^ 7), "1"));
        });
    }
    let marker = 8 * generation.length(group[0].shard.into());
    // A command that changes nothing is not replicated, and `WAIT` would then pass at once, though
    // no replica may have the earlier write that set these bits. The count always changes.
    if must_replicate {
        command.arg(("INCRBY", "i64", marker + 64, 1));
    }
    command.arg(("GET", "i64", marker));
}
