//! Finding and deleting shards that no published filter uses.
//!
//! The catalog lists every generation that has shards. Two witness keys repeat that list, so that
//! the remains of a filter whose catalog was lost are found without a scan of the database.

use std::collections::BTreeMap;

use crate::Result;
use crate::catalog::{self, Entry};
use crate::generation::{Generation, MOST_SHARDS, ranges};
use crate::name::Name;
use crate::net::{Access, Job, Router, Wire, parse};

/// Keys that one `SCAN` looks at, or one pipeline deletes: about a millisecond of work.
const STEP: u64 = 1000;

pub fn delete_keys(router: &mut Router, keys: &[String]) -> Result<()> {
    router.run(Job {
        access: Access::Unconfirmed,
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
    tell_witnesses(router, name, &|key, wire| wire.push(("HDEL", key, id)))?;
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

/// Tells the witnesses of a generation, which the catalog must list already.
pub fn witness(router: &mut Router, name: &Name, generation: &Generation) -> Result<()> {
    let (id, shards) = (generation.id, generation.shards());
    tell_witnesses(router, name, &|key, wire| {
        wire.push(("HSET", key, id, shards))
    })
}

/// The generations that a witness lists and the catalog does not, and their numbers of shards.
pub fn orphans(router: &mut Router, name: &Name) -> Result<BTreeMap<u64, u64>> {
    let mut orphans = witnessed(router, name)?;
    if !orphans.is_empty() {
        // Witnesses learn of a generation after the catalog, and forget it first. So one that
        // another client is making or deleting is not witnessed on both sides of this reading.
        let listed: BTreeMap<_, _> = Entry::read(router, name)?.listed().collect();
        let remaining = witnessed(router, name)?;
        orphans.retain(|id, _| remaining.contains_key(id) && !listed.contains_key(id));
    }
    Ok(orphans)
}

/// False if there were none.
pub fn delete_orphans(router: &mut Router, name: &Name) -> Result<bool> {
    let orphans = orphans(router, name)?;
    for (&id, &shards) in &orphans {
        delete_generation(router, name, id, shards.min(MOST_SHARDS))?;
    }
    Ok(!orphans.is_empty())
}

/// Deletes the shards of a name that has lost its witnesses too, by a scan of every key. False if
/// there were none.
pub fn delete_strays(router: &mut Router, name: &Name) -> Result<bool> {
    let mut keys = Vec::<String>::new();
    for node in router.primaries() {
        let mut cursor = 0_u64;
        loop {
            let scan = ("SCAN", cursor, "MATCH", name.shard_pattern(), "COUNT", STEP);
            let (next, found): (u64, Vec<_>) = parse(&router.ask(node, scan)?)?;
            keys.extend(found);
            cursor = next;
            if cursor == 0 {
                break;
            }
        }
    }
    // In this order, shards that another client is making are spared: they are listed first.
    for (id, _) in Entry::read(router, name)?.listed() {
        let prefix = name.shard_prefix(id);
        keys.retain(|key| !key.starts_with(&prefix));
    }
    delete_keys(router, &keys)?;
    Ok(!keys.is_empty())
}

fn witnessed(router: &mut Router, name: &Name) -> Result<BTreeMap<u64, u64>> {
    let (keys, mut generations) = (name.witness_keys(), BTreeMap::new());
    router.run(Job {
        access: Access::Read,
        keys: &keys,
        encode: &|task, wire| wire.push(("HGETALL", &keys[task])),
        accept: &mut |_, replies| {
            generations.append(&mut parse(&replies[0])?);
            Ok(())
        },
    })?;
    Ok(generations)
}

fn tell_witnesses(router: &mut Router, name: &Name, tell: &dyn Fn(&str, &mut Wire)) -> Result<()> {
    let keys = name.witness_keys();
    router.run(Job {
        access: Access::Unconfirmed,
        keys: &keys,
        encode: &|task, wire| tell(&keys[task], wire),
        accept: &mut |_, _| Ok(()),
    })
}
