//! The parts that false-positive models share, as pure functions.
//!
//! Only IEEE arithmetic and `libm` are used, so every platform sizes a filter alike.

/// The rate at which a new key has the same 64-bit hash as one of `keys` others.
pub fn collision_fpr(keys: u64) -> f64 {
    keys as f64 / 18_446_744_073_709_551_616.0
}

/// The number of keys that leaves `occupied` of `cells` in use on average, where one key leaves a
/// given cell alone with probability e^`log_miss`.
pub fn estimated_keys(cells: u64, occupied: u64, log_miss: f64) -> u64 {
    // A full filter would give infinity, so it counts as having half a cell to spare.
    let fill = (occupied as f64).min(cells as f64 - 0.5) / cells as f64;
    let keys = libm::round(libm::log1p(-fill) / log_miss) as u64;
    keys.max(u64::from(occupied > 0))
}

/// The mean of a probability f(X), for X binomial over `trials` that each succeed with `chance`.
/// `next` returns f(0), f(1) and so on. Time grows with the mean of X, which the caller bounds.
#[inline]
pub fn binomial_mean(trials: f64, chance: f64, mut next: impl FnMut() -> f64) -> f64 {
    if chance >= 1.0 {
        return (0..=trials as u64).fold(0.0, |_, _| next());
    }
    // Weights are relative and normalised at the end, since the first one can underflow.
    let odds = chance / (1.0 - chance);
    let (mut weight, mut total, mut sum, mut successes) = (1.0, 0.0, 0.0, 0.0);
    loop {
        total += weight;
        sum += weight * next();
        let ratio = odds * (trials - successes) / (successes + 1.0);
        weight *= ratio;
        successes += 1.0;
        // Ratios only fall and f is at most 1, so the tail is at most weight / (1 - ratio). It is
        // held against the sum, not the total: at low rates the tail is most of the answer.
        if ratio < 1.0 && weight <= 1e-17 * sum * (1.0 - ratio) {
            return (sum / total).min(1.0);
        }
        if weight > 1e100 {
            (weight, total, sum) = (weight * 1e-100, total * 1e-100, sum * 1e-100);
        }
    }
}

/// `base` to a whole power, by squaring. `powi` is not in `core`, and rounds differently between
/// platforms.
#[inline(always)]
pub fn power(mut base: f64, mut exponent: u32) -> f64 {
    let mut result = 1.0;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result *= base;
        }
        (base, exponent) = (base * base, exponent / 2);
    }
    result
}
