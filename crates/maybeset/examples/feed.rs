//! A feed that never shows a reader the same post twice. Skipping a few unseen posts does no harm,
//! so there is no exact store: each reader has only a filter, which grows as they read.
//!
//! `cargo run --release -p maybeset --features scalable --example feed`

use std::collections::HashSet;
use std::error::Error;

use maybeset::prelude::*;

const DAYS: u32 = 100;

fn main() -> Result<(), Box<dyn Error>> {
    // What the reader's row in a database would hold.
    let mut row = ScalableFilter::new(500, 0.01)?.to_bytes();
    // Only here to check the filter's work.
    let (mut shown, mut offered) = (HashSet::new(), HashSet::new());
    let mut skipped = 0;

    for day in 0..DAYS {
        let mut seen = ScalableFilter::from_bytes(&row)?;
        // The ranker offers 500 posts a day, of which 100 are new.
        for number in 100 * day..100 * day + 500 {
            let post = format!("https://news.example/posts/{number}");
            offered.insert(number);
            if seen.insert(&post) {
                assert!(shown.insert(post), "a post was shown twice");
            } else {
                skipped += 1;
            }
        }
        row = seen.to_bytes();
    }

    let missed = offered.len() - shown.len();
    let history_bytes: usize = shown.iter().map(String::len).sum();
    println!(
        "Showed {} posts, and skipped {} repeats and {missed} unseen posts.",
        shown.len(),
        skipped - missed
    );
    println!(
        "The reader's history takes {} kB in place of {} kB.",
        row.len() / 1000,
        history_bytes / 1000
    );
    Ok(())
}
