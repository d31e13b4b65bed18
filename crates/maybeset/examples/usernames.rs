//! Is this username free? Most names that people try are, and a filter says so without a query.
//!
//! `cargo run --release -p maybeset --example usernames`

use std::error::Error;

use maybeset::prelude::*;
use maybeset::{Guarded, Store, StoreMut};
use rusqlite::Connection;

const ACCOUNTS: u64 = 100_000;

struct Users(Connection);

impl Store<str> for Users {
    type Error = rusqlite::Error;

    fn contains(&mut self, name: &str) -> rusqlite::Result<bool> {
        self.0
            .prepare_cached("SELECT 1 FROM users WHERE name = ?1")?
            .exists([name])
    }
}

impl StoreMut<str> for Users {
    fn insert(&mut self, name: &str) -> rusqlite::Result<bool> {
        Ok(self
            .0
            .prepare_cached("INSERT OR IGNORE INTO users VALUES (?1)")?
            .execute([name])?
            == 1)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut table = Users(Connection::open_in_memory()?);
    table
        .0
        .execute("CREATE TABLE users (name TEXT PRIMARY KEY)", [])?;
    for number in 0..ACCOUNTS {
        table.insert(&format!("user{number}"))?;
    }

    // At start-up, the filter learns every name that is taken, and any error stops the service. An
    // empty filter would call every name free. It has room for as many sign-ups again.
    let mut filter = BlockedFilter::new(2 * ACCOUNTS, 0.01)?;
    for name in table
        .0
        .prepare("SELECT name FROM users")?
        .query_map([], |row| row.get::<_, String>(0))?
    {
        filter.insert(&name?);
    }
    let mut users = Guarded::new(filter, table);

    // A sign-up goes through the guard. The primary key still settles a race for one name.
    assert!(users.insert("ada")?);
    assert!(users.contains("ada")?);

    // One name in ten that is tried is taken.
    let mut free = 0;
    for attempt in 0..ACCOUNTS {
        free += u64::from(!users.contains(format!("user{}", 10 * attempt).as_str())?);
    }
    assert_eq!(free, ACCOUNTS / 10 * 9);

    let stats = users.stats();
    println!(
        "A filter of {} kB saved {} of {} queries. {} were for names that proved free.",
        users.filter().size_in_bytes() / 1000,
        stats.saved,
        stats.lookups(),
        stats.false_positives,
    );
    Ok(())
}
