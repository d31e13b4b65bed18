//! Inverting a model: the smallest filter that keeps a rate.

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
