//! Reading the clock, and summarising what it showed.

use std::sync::LazyLock;
use std::time::Instant;

use anyhow::Result;

use crate::records::group_by;

/// What timing nothing at all shows, in nanoseconds. It is 2% of the fastest slice.
static OVERHEAD: LazyLock<f64> = LazyLock::new(|| {
    let readings = (0..1001).map(|_| Instant::now().elapsed().as_nanos() as f64);
    Spread::of(readings.collect()).median
});

/// The nanoseconds that `work` takes.
pub(crate) fn nanoseconds(work: impl FnOnce()) -> f64 {
    let overhead = *OVERHEAD;
    let start = Instant::now();
    work();
    (start.elapsed().as_nanos() as f64 - overhead).max(1.0)
}

/// The order of a round. It rotates, so that nobody always goes first.
pub(super) fn turns(round: u32, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |turn| (turn + round as usize) % count)
}

/// Calls `pass` with each of `0..count` in every round, and summarises what each returned.
pub fn interleave(
    rounds: u32,
    count: usize,
    mut pass: impl FnMut(usize) -> Result<f64>,
) -> Result<Vec<Spread>> {
    let mut samples = vec![Vec::new(); count];
    for round in 0..rounds {
        for turn in turns(round, count) {
            samples[turn].push(pass(turn)?);
        }
    }
    Ok(samples.into_iter().map(Spread::of).collect())
}

/// The quartiles of some timings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The lower quartile.
    pub low: f64,
    /// The median.
    pub median: f64,
    /// The upper quartile.
    pub high: f64,
}

impl Spread {
    /// Summarises samples, to the four digits that are worth recording.
    pub fn of(samples: Vec<f64>) -> Self {
        use statrs::statistics::{Data, OrderStatistics};
        let mut samples = Data::new(samples);
        let [low, median, high] =
            [0.25, 0.5, 0.75].map(|at| crate::format::rounded(samples.quantile(at), 4));
        Self { low, median, high }
    }
}

/// Merges the rows that are the same `timing` under several seeds, by the median of each quartile.
pub(crate) fn over_seeds<'a, T: Clone, K: PartialEq>(
    rows: &'a [T],
    timing: impl Fn(&'a T) -> K,
    quartiles: fn(&mut T) -> [&mut f64; 3],
) -> Vec<T> {
    let merge = |(_, seeds): (K, Vec<&T>)| {
        let mut merged = seeds[0].clone();
        for (which, ns) in quartiles(&mut merged).into_iter().enumerate() {
            let each = seeds.iter().map(|&row| *quartiles(&mut row.clone())[which]);
            *ns = Spread::of(each.collect()).median;
        }
        merged
    };
    let groups = group_by(rows, |&row| timing(row));
    groups.into_iter().map(merge).collect()
}
