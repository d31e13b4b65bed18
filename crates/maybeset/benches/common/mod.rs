//! What both benchmarks need.

use std::time::{Duration, Instant};

pub fn timed(call: impl FnOnce()) -> Duration {
    let start = Instant::now();
    call();
    start.elapsed()
}

/// Scrambles a number, and gives no two the same result.
pub fn mix(number: u64) -> u64 {
    let step = |value: u64| (value ^ (value >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let value = step(step(number));
    value ^ (value >> 32)
}
