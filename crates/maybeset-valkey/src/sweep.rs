//! Finding and deleting shards that no published filter uses.

use crate::Result;
use crate::catalog::{self, Entry, Name};
use crate::generation::ranges;
use crate::net::{Access, Job, Router, bytes, parse};

/// Keys that one `SCAN` looks at, or one pipeline deletes: about a millisecond of work.
const STEP: u64 = 1000;

pub fn delete_keys(router: &mut Router, keys: &[String]) -> Result<()> {
    router.run(Job {
        access: Access::Tidy,
        keys,
        // Freeing a string takes time in proportion to it, even with UNLINK.
        encode: &|task, wire| {
            wire.push(("UNLINK", &keys[task]));
            wire.costs(16 << 10);
        },
        accept: &mut |_, _| Ok(()),
    })
}

pub fn delete_generation(router: &mut Router, name: &Name, id: u64, shards: u64) -> Result<()> {
    for range in ranges(shards, STEP) {
        let keys: Vec<_> = range.map(|shard| name.shard_key(id, shard)).collect();
        delete_keys(router, &keys)?;
    }
    catalog::unlist(router, name, id)
}

/// Deletes the generations that were replaced, dropped or abandoned. It needs no claim, since none
/// of them can ever be published.
pub fn delete_unused(router: &mut Router, name: &Name) -> Result<()> {
    let entry = Entry::read(router, name)?;
    for (id, shards) in entry.listed().filter(|&(id, _)| !entry.needs(id)) {
        delete_generation(router, name, id, shards)?;
    }
    Ok(())
}

/// The whole shards of this name that its catalog entry does not list: what is left of a filter
/// whose entry was evicted. It scans every key, so it is only for a name with no filter.
pub fn orphans(router: &mut Router, name: &Name) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    for node in router.primaries() {
        let mut cursor = 0_u64;
        loop {
            let mut scan = redis::cmd("SCAN");
            scan.arg((cursor, "MATCH", name.shard_pattern(), "COUNT", STEP));
            let (next, found): (u64, Vec<String>) = parse(&router.ask(node, &scan)?)?;
            keys.extend(found);
            cursor = next;
            if cursor == 0 {
                break;
            }
        }
    }
    // In this order, shards that another client is making or deleting are never taken for orphans:
    // they are listed before they exist, and until they are gone.
    let listed: Vec<_> = Entry::read(router, name)?.listed().collect();
    keys.retain(|key| {
        Name::generation_of(key).is_some_and(|id| listed.iter().all(|other| other.0 != id))
    });
    let mut orphans = Vec::new();
    router.run(Job {
        access: Access::Read,
        keys: &keys,
        encode: &|task, wire| wire.push(("GETRANGE", &keys[task], -16, -9)),
        accept: &mut |task, replies| {
            let marker = bytes(&replies[0])?.try_into().ok().map(u64::from_be_bytes);
            if marker == Name::generation_of(&keys[task]) {
                orphans.push(keys[task].clone());
            }
            Ok(())
        },
    })?;
    Ok(orphans)
}
