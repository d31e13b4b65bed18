//! The false-positive rate of k probes anywhere in m cells, and sizing as its inverse.
//!
//! Only IEEE arithmetic and `libm` are used, so every platform sizes a filter alike.

use maybeset_core::variant::model::binomial_mean;
use maybeset_core::variant::sizing::{MAX_CELLS, smallest};

/// The most probes per key that the models take.
pub const MAX_HASHES: u32 = 64;

/// Past this many throws per cell, one of 64 probed cells is clear with probability below 2e-18.
pub const SATURATING_LOAD: f64 = 45.0;

/// The exact rate of a classic or counting filter of `cells` bits or counters with `hashes` probes,
/// after `keys` distinct keys: the mean of (occupied / cells)^hashes (Bose et al. 2008).
///
/// It takes about a microsecond at any size, and is good to about 1e-14.
///
/// ```
/// use maybeset::model::{exact_fpr, textbook_fpr};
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
