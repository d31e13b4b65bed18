//! False-positive rates under ideal hashing, as pure functions.
//!
//! Only IEEE arithmetic and `libm` are used, so every platform sizes a filter alike.

/// The most probes a key that the models take.
pub const MAX_HASHES: u32 = 64;

/// Past this many throws a cell, one of 64 probed cells is clear with probability below 2e-18.
pub const SATURATING_LOAD: f64 = 45.0;

/// The exact rate of a classic or counting filter of `cells` bits or counters with `hashes` probes,
/// after `keys` distinct keys: the mean of (occupied / cells)^hashes (Bose et al. 2008).
///
/// It takes about a microsecond at any size, and is good to about 1e-14.
///
/// ```
/// use maybeset_core::model::{exact_fpr, textbook_fpr};
/// assert!(exact_fpr(64, 11, 4) > 1.27 * textbook_fpr(64, 11, 4));
/// ```
///
/// # Panics
/// If `cells` is zero, or `hashes` is not from 1 to 64.
pub fn exact_fpr(cells: u64, hashes: u32, keys: u64) -> f64 {
    // The closed form is an alternating sum that cancels, and powers of the transition matrix cost
    // k^3 log(kn). Instead, mark k cells that include the query's. Only the throws that land on
    // those matter, their number is binomial with a mean near k, and every term is positive.
    let marked = cells.min(u64::from(hashes));
    let mut query = Query::new(cells, hashes, marked);
    let throws = keys as f64 * f64::from(hashes);
    if throws / cells as f64 > SATURATING_LOAD {
        return 1.0;
    }
    binomial_mean(throws, marked as f64 / cells as f64, || {
        let rate = query.hit_probability();
        query.throw();
        rate
    })
}

/// The textbook rate, (1 - e^(-kn/m))^k. It is a lower bound, and too low for small filters.
pub fn textbook_fpr(cells: u64, hashes: u32, keys: u64) -> f64 {
    let k = f64::from(hashes);
    libm::pow(-libm::expm1(-k * keys as f64 / cells as f64), k)
}

/// The textbook size for a rate, -n ln p / (ln 2)^2 bits. Small filters need more.
pub fn textbook_bits(keys: u64, fpr: f64) -> f64 {
    -(keys as f64) * libm::log(fpr) / (core::f64::consts::LN_2 * core::f64::consts::LN_2)
}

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

/// The distribution of how many of a query's cells are still clear, as throws land.
#[derive(Clone, Debug)]
pub struct Query {
    clear: [f64; MAX_HASHES as usize + 2],
    /// For each number of clear cells, the chance that a throw lands on one of them.
    lands: [f64; MAX_HASHES as usize + 2],
    most: usize,
}

impl Query {
    /// A query of `hashes` probes into `cells` clear cells. Throws will land evenly on `targets`
    /// cells that include the query's.
    ///
    /// # Panics
    /// If `cells` is zero, or `hashes` is not from 1 to 64.
    pub fn new(cells: u64, hashes: u32, targets: u64) -> Self {
        assert!(
            cells > 0 && (1..=MAX_HASHES).contains(&hashes),
            "no such filter"
        );
        let mut clear = [0.0; MAX_HASHES as usize + 2];
        clear[0] = 1.0;
        let most = cells.min(u64::from(hashes)) as usize;
        // Converted once, since each conversion costs as much as the arithmetic that uses it.
        let (mut lands, mut others) = (
            [0.0; MAX_HASHES as usize + 2],
            [0.0; MAX_HASHES as usize + 2],
        );
        let (per_cell, per_target) = (1.0 / cells as f64, 1.0 / targets as f64);
        for distinct in 1..most + 1 {
            lands[distinct] = f64::from(distinct as u32) * per_target;
            others[distinct] = (cells - (distinct as u64 - 1)) as f64;
        }
        for probe in 1..hashes as usize + 1 {
            let mut fewer = core::mem::take(&mut clear[0]);
            for distinct in 1..probe.min(most) + 1 {
                let as_many = clear[distinct];
                let repeats = as_many * f64::from(distinct as u32);
                clear[distinct] = (repeats + fewer * others[distinct]) * per_cell;
                fewer = as_many;
            }
        }
        Self { clear, lands, most }
    }

    /// Sets one random cell.
    #[inline]
    pub fn throw(&mut self) {
        let mut arrives = 0.0;
        for (chance, lands) in self.clear[..=self.most].iter_mut().zip(&self.lands).rev() {
            (*chance, arrives) = (*chance * (1.0 - lands) + arrives, *chance * lands);
        }
    }

    /// The probability that none of the query's cells is clear.
    pub fn hit_probability(&self) -> f64 {
        self.clear[0]
    }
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
