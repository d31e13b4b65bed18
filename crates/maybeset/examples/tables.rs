//! One filter per table in a storage engine. A read hashes its key once, and opens only the tables
//! whose filter may have it.
//!
//! `cargo run --release -p maybeset --example tables`

use std::collections::BTreeMap;
use std::sync::Arc;

use maybeset::prelude::*;
use maybeset::{Error, HashKind, KeyHasher, OwnedView};

/// The engine's one seed. Every table's filter has it, so that one hash serves them all.
const SEED: u64 = 0x5eed;

/// A sorted table that never changes, with its filter's block as read from the table's file.
struct Table {
    rows: BTreeMap<u64, String>,
    filter: OwnedView<BlockedFilter>,
}

impl Table {
    fn write(rows: BTreeMap<u64, String>) -> Result<Self, Error> {
        let builder = BlockedFilter::builder().hash(HashKind::Mix).seed(SEED);
        let mut filter = builder.capacity(rows.len() as u64).fpr(0.01).build()?;
        filter.insert_iter(rows.keys());

        // The view is verified once, and then queries the block where it lies in the engine's cache.
        let block: Arc<[u8]> = filter.to_bytes().into();
        Ok(Self {
            rows,
            filter: BlockedFilter::view_owned(block)?,
        })
    }
}

fn main() -> Result<(), Error> {
    let rows_of = |table: u64| {
        (0..10_000)
            .map(|row| (20 * row + table, format!("row {row}")))
            .collect()
    };
    let tables = (0..20)
        .map(|table| Table::write(rows_of(table)))
        .collect::<Result<Vec<_>, _>>()?;

    let (hasher, mut opened) = (KeyHasher::new(HashKind::Mix, SEED), 0);
    for key in 0..200_000_u64 {
        let (hashed, mut found) = (hasher.hashed(&key), None);
        for table in tables.iter().rev() {
            // A table that was written with another seed is an error here, and never "absent".
            if found.is_none() && table.filter.contains_hashed(&hashed)? {
                opened += 1;
                found = table.rows.get(&key);
            }
        }
        assert!(found.is_some());
    }
    println!(
        "200000 reads of {} tables opened {opened} of them.",
        tables.len()
    );
    Ok(())
}
