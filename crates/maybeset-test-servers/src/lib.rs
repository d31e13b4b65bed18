//! Real servers on loopback, for tests and benchmarks. Each is killed when it is dropped, and every
//! failure is a panic.
//!
//! The program is `redis-server`, or the one that `MAYBESET_SERVER` names.

mod cluster;
#[cfg(unix)]
mod disk;
mod server;

use std::thread;
use std::time::{Duration, Instant};

pub use cluster::Cluster;
#[cfg(unix)]
pub use disk::Backup;
pub use server::Server;

/// Polls until `is_done`, and panics after half a minute.
#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(
            started.elapsed() < Duration::from_secs(30),
            "gave up waiting until {what}"
        );
        thread::sleep(Duration::from_millis(10));
    }
}
