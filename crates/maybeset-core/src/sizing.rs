//! Inverting a model: the smallest filter that keeps a rate.

use crate::model::{MAX_HASHES, exact_fpr};

/// The most bits or counters in one filter.
pub const MAX_CELLS: u64 = 1 << 56;

/// The smallest size from 1 to `max` whose `rate` is at most `target`, if there is one.
/// `rate` must fall as the size grows. A good `guess` only saves time.
pub fn smallest(guess: f64, max: u64, target: f64, rate: impl Fn(u64) -> f64) -> Option<u64> {
    // Every size up to `fails` is too small, and every size from `fits` on is large enough.
    let (mut fails, mut fits) = (0, max + 1);
    let mut next = guess;
    let mut last: Option<(f64, f64)> = None;
    for round in 0_u32.. {
        if fits - fails <= 1 {
            break;
        }
        let size = (libm::ceil(next) as u64).clamp(fails + 1, fits - 1);
        let found = rate(size);
        *(if found <= target {
            &mut fits
        } else {
            &mut fails
        }) = size;

        // The rate is close to a power of the size, so secant steps on log scales land within one
        // in a few rounds. Bisection takes over where they do not.
        let (x, y) = (libm::log(size as f64), libm::log(found / target));
        let slope = last.map_or(0.7 * libm::log(target), |(x0, y0)| (y - y0) / (x - x0));
        last = Some((x, y));
        next = size as f64 * libm::exp(-y / slope);
        if round >= 10 || !next.is_finite() {
            next = if fits > max {
                2.0 * fails as f64
            } else {
                fails.midpoint(fits) as f64
            };
        }
    }
    (fits <= max).then_some(fits)
}

/// The fewest cells, and then the fewest probes, with which a classic or counting filter of `keys`
/// has an exact rate of at most `fpr`.
pub fn cells_and_hashes(keys: u64, fpr: f64) -> Option<(u64, u32)> {
    let cells_for = |hashes: u32, max| {
        let k = f64::from(hashes);
        let textbook = -k * keys as f64 / libm::log1p(-libm::pow(fpr, 1.0 / k));
        smallest(textbook, max, fpr, |cells| exact_fpr(cells, hashes, keys))
    };
    // Large filters do best next to log2(1/p) probes and small ones with fewer, so walk down.
    let mut hashes = (libm::ceil(-libm::log2(fpr)) as u32).clamp(1, MAX_HASHES);
    let mut cells = cells_for(hashes, MAX_CELLS)?;
    while hashes > 1 && exact_fpr(cells, hashes - 1, keys) <= fpr {
        hashes -= 1;
        cells = cells_for(hashes, cells)?;
    }
    Some((cells, hashes))
}
