//! A crawler that fetches a page again only after a day, and remembers that across restarts.
//!
//! `cargo run --release -p maybeset --features window --example crawler`

use std::error::Error;
use std::io::ErrorKind::NotFound;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use maybeset::{LoadError, WindowFilter};

const HOUR: Duration = Duration::from_secs(3_600);

/// One run at the time `now`. It returns how many of the links it fetched.
fn crawl(state: &Path, now: Duration, links: &[String]) -> Result<usize, Box<dyn Error>> {
    let mut fetched = match WindowFilter::load(state) {
        // A false positive skips a page, so the rate is low.
        Err(LoadError::Io(error)) if error.kind() == NotFound => WindowFilter::builder()
            .period(24 * HOUR)
            .capacity(100_000)
            .fpr(1e-6)
            .build()?,
        loaded => loaded?,
    };
    fetched.advance_to(now);

    let mut count = 0;
    for link in links {
        // An insert renews a key, so a page that is linked often would otherwise never be due.
        if !fetched.contains(link) {
            fetched.insert(link);
            count += 1;
        }
    }
    fetched.save(state)?;
    Ok(count)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let state = folder.path().join("fetched.mset");
    let links = Vec::from_iter((0..1_000).map(|page| format!("https://example.org/{page}")));

    // The clock must mean the same after a restart, so it is the time since 1970.
    let start = UNIX_EPOCH.elapsed()?;
    for hours in [0, 1, 23, 37] {
        let count = crawl(&state, start + hours * HOUR, &links)?;
        println!("After {hours} hours, {count} pages were due.");
    }
    Ok(())
}
