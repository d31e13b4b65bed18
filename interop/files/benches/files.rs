//! Saving, loading and mapping, beside plain writes and reads of the same bytes.
//!
//! Files go to Cargo's target folder, since the system's temporary one may be in memory. Reads come
//! from the page cache, where no disk hides the cost of the checksum.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Instant;

use maybeset::prelude::*;
use maybeset::{Lines, MappedFilter};

/// Milliseconds for each call, in the order of their first timing.
#[derive(Default)]
struct Timings(Vec<(&'static str, Vec<f64>)>);

impl Timings {
    fn time<R>(&mut self, name: &'static str, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        match self.0.iter_mut().find(|row| row.0 == name) {
            Some((_, times)) => times.push(milliseconds),
            None => self.0.push((name, vec![milliseconds])),
        }
        result
    }

    fn print(self) {
        for (name, mut times) in self.0 {
            times.sort_by(f64::total_cmp);
            let [least, median, most] = [0, times.len() / 2, times.len() - 1].map(|at| times[at]);
            println!("{name:32} {median:10.3} ms  ({least:.3} to {most:.3})");
        }
    }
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

    let mut timings = Timings::default();
    for _ in 0..passes {
        timings.time("write_all and sync_all", || write_synced(path, &bytes));
        remove_synced(path);
        timings.time("save", || filter.save(path).unwrap());

        assert!(timings.time("fs::read", || fs::read(path).unwrap()) == bytes);
        let plain = timings.time("read_exact into huge pages", || {
            read_into_lines(path, bytes.len())
        });
        assert!(plain.as_ref() == bytes);
        drop(plain);
        assert!(timings.time("load", || BlockedFilter::load(path).unwrap()) == filter);
        let stream = || BlockedFilter::read_from(File::open(path).unwrap()).unwrap();
        assert!(timings.time("read_from", stream) == filter);

        // SAFETY: the folder is this program's own, and it never writes to a mapped file.
        let verified = timings.time("map", || unsafe { MappedFilter::map(path) }.unwrap());
        // SAFETY: as above.
        let unverified = || unsafe { MappedFilter::map_unverified(path) }.unwrap();
        assert!(timings.time("map_unverified", unverified).contains(&0));

        for (name, filter) in [
            ("a million lookups, in memory", &filter as &dyn Lookup),
            ("a million lookups, mapped", &verified),
        ] {
            let mut answers = vec![false; probes.len()];
            timings.time(name, || filter.contains_many(&probes, &mut answers));
            assert!(!answers.contains(&false));
        }
        drop(verified);
        remove_synced(path);
    }
    println!("\n{mebibytes} MiB, median and range of {passes} passes");
    timings.print();
}

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if std::env::args().any(|argument| argument == "--bench") {
        measure(1, 51);
        measure(1024, 5);
    }
}
