//! Saving, loading and mapping, beside plain writes and reads of the same bytes.
//!
//! Files go to Cargo's target folder, since the system's temporary one may be in memory. Reads come
//! from the page cache, where no disk hides the cost of the checksum.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Instant;

use maybeset::MappedFilter;
use maybeset::prelude::*;
use maybeset::variant::Lines;

/// Prints the median and range of `passes` timings of `work`, whose result goes to `check` untimed.
///
/// A first pass is left out. In a virtual machine, memory that nobody used lately costs five times
/// as much to touch, which would favour whichever call came second.
fn time<R>(name: &str, passes: usize, work: impl Fn() -> R, check: impl Fn(R)) {
    let pass = |_| {
        let start = Instant::now();
        let result = work();
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        check(result);
        milliseconds
    };
    let mut times = Vec::from_iter((0..=passes).map(pass)).split_off(1);
    times.sort_by(f64::total_cmp);
    let [least, median, most] = [0, passes / 2, passes - 1].map(|at| times[at]);
    println!("{name:32} {median:10.3} ms  ({least:.3} to {most:.3})");
}

fn write_synced(path: &Path, bytes: &[u8]) {
    let mut file = File::create(path).unwrap();
    file.write_all(bytes).unwrap();
    file.sync_all().unwrap();
}

/// Into the kind of memory that a filter has, whose huge pages make it faster than `fs::read`.
fn read_into_lines(path: &Path, length: usize) -> Lines {
    let mut lines = Lines::zeroed(length as u64).unwrap();
    File::open(path)
        .unwrap()
        .read_exact(lines.as_mut())
        .unwrap();
    lines
}

/// Keeps the cost of freeing the file's blocks out of the next timing.
fn remove_synced(path: &Path) {
    fs::remove_file(path).unwrap();
    #[cfg(unix)]
    File::open(path.parent().unwrap())
        .unwrap()
        .sync_all()
        .unwrap();
}

#[allow(unsafe_code)]
fn measure(mebibytes: u64, passes: usize) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = &folder.path().join("filter.mset");
    let builder = BlockedFilter::builder().bits(mebibytes << 23).seed(1);
    let mut filter = builder.layout(maybeset::Layout::Lanes8x64).build().unwrap();
    let keys = mebibytes << 15;
    filter.insert_iter(0..keys);
    let bytes = filter.to_bytes();
    let probes = Vec::from_iter((0..1_000_000).map(|index| index % keys));

    println!("\n{mebibytes} MiB, median and range of {passes} passes");
    let remove = |()| {
        assert_eq!(path.metadata().unwrap().len(), bytes.len() as u64);
        remove_synced(path);
    };
    time(
        "write_all and sync_all",
        passes,
        || write_synced(path, &bytes),
        remove,
    );
    time("save", passes, || filter.save(path).unwrap(), remove);

    filter.save(path).unwrap();
    let same_bytes = |read: &[u8]| assert!(read == bytes);
    let same_filter = |loaded: BlockedFilter| assert!(loaded == filter);
    time(
        "fs::read",
        passes,
        || fs::read(path).unwrap(),
        |read| same_bytes(&read),
    );
    let plain = || read_into_lines(path, bytes.len());
    time("read_exact into huge pages", passes, plain, |read| {
        same_bytes(read.as_ref())
    });
    time(
        "load",
        passes,
        || BlockedFilter::load(path).unwrap(),
        same_filter,
    );
    let stream = || BlockedFilter::read_from(File::open(path).unwrap()).unwrap();
    time("read_from", passes, stream, same_filter);

    // SAFETY: the folder is this program's own, and the file is not written again.
    let map = || unsafe { MappedFilter::map(path) }.unwrap();
    // SAFETY: as above.
    let map_unverified = || unsafe { MappedFilter::map_unverified(path) }.unwrap();
    let has_keys = |mapped: MappedFilter| assert!(mapped.contains(&0));
    time("map", passes, map, has_keys);
    time("map_unverified", passes, map_unverified, has_keys);

    for (name, filter) in [
        ("a million lookups, in memory", &filter as &dyn Lookup),
        ("a million lookups, mapped", &map()),
    ] {
        let look_up = || {
            let mut answers = vec![false; probes.len()];
            filter.contains_many(&probes, &mut answers);
            answers
        };
        time(name, passes, look_up, |answers| {
            assert!(!answers.contains(&false))
        });
    }
}

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if std::env::args().any(|argument| argument == "--bench") {
        measure(1, 51);
        measure(1024, 3);
    }
}
