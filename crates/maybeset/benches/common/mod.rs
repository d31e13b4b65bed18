//! What both benchmarks need.

use std::time::{Duration, Instant};

pub fn timed(call: impl FnOnce()) -> Duration {
    let start = Instant::now();
    call();
    start.elapsed()
}

/// Scrambles a number, and gives no two the same result.
pub fn mix(number: u64) -> u64 {
    maybeset_core::split_mix(0, number)
}
