//! A URL blocklist shipped as a small file. A browser asks the server, which has the full list, only
//! about the URLs that the filter may hold.
//!
//! `cargo run --release -p maybeset --features fuse --example blocklist`

use std::collections::HashSet;
use std::convert::Infallible;
use std::error::Error;
use std::fs;

use maybeset::prelude::*;
use maybeset::{Guarded, Store};

/// Stands for a request over the network.
struct Server(HashSet<String>);

impl Store<str> for Server {
    type Error = Infallible;

    fn contains(&mut self, url: &str) -> Result<bool, Infallible> {
        Ok(self.0.contains(url))
    }
}

fn url(number: u32) -> String {
    format!("https://site{number}.example/account/login")
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let shipped = folder.path().join("blocklist.mset");

    // The publisher. `maybeset build urls.txt.gz -o blocklist.mset --kind fuse --fpr 0.1%` does the same.
    let list: HashSet<String> = (0..200_000).map(url).collect();
    let list_bytes: usize = list.iter().map(|url| url.len() + 1).sum();
    FuseFilter::from_keys(&list, 0.001)?.save(&shipped)?;

    // The browser. A download that was cut short or damaged fails to load.
    // One page in a thousand that it visits is on the list.
    let mut blocklist = Guarded::new(FuseFilter::load(&shipped)?, Server(list));
    let mut blocked = 0;
    for visit in 0..100_000 {
        blocked += u32::from(blocklist.contains(url(2000 * visit).as_str())?);
    }
    assert_eq!(blocked, 100);

    let stats = blocklist.stats();
    println!(
        "Shipped {} kB in place of {} kB.",
        fs::metadata(&shipped)?.len() / 1000,
        list_bytes / 1000
    );
    println!(
        "The filter saved {} of {} requests. The server confirmed {blocked} URLs and cleared {}.",
        stats.saved,
        stats.lookups(),
        stats.false_positives,
    );
    Ok(())
}
