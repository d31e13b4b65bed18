//! Reading the clock, and summarising what it showed.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use statrs::statistics::{Data, OrderStatistics};

use crate::format::rounded;
use crate::records::group_by;
use crate::settings::Preset;

/// The most rounds that a row of CSV lists.
const MOST_STORED: usize = 16;

/// How long to time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// The fewest passes of each task, of which the median is reported.
    pub rounds: u32,
    /// More rounds follow until an operation has had this long. A shared machine changes speed
    /// within milliseconds, and many short turns give every filter the same share of each speed.
    pub patience: Duration,
    /// A pass goes on for about this long, making and checking keys included.
    pub pass: Duration,
}

impl Effort {
    /// The shortest passes, for checking answers without caring for the times.
    pub fn least(rounds: u32) -> Self {
        Self {
            rounds,
            patience: Duration::ZERO,
            pass: Duration::ZERO,
        }
    }
}

impl From<Preset> for Effort {
    fn from(preset: Preset) -> Self {
        Self {
            rounds: preset.pick(5, 9),
            patience: Duration::from_millis(preset.pick(60, 250)),
            pass: Duration::from_micros(preset.pick(500, 1000)),
        }
    }
}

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
pub(crate) fn turns(round: u32, count: usize) -> impl Iterator<Item = usize> {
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
#[derive(Clone, Debug, PartialEq)]
pub struct Spread {
    /// The lower quartile.
    pub low: f64,
    /// The median.
    pub median: f64,
    /// The upper quartile.
    pub high: f64,
    /// The timings in order, with spaces between. Of more than 16, each run of neighbours is given
    /// as its median.
    pub rounds: String,
}

impl Spread {
    /// Summarises samples, to the four digits that are worth recording.
    pub fn of(samples: Vec<f64>) -> Self {
        let quantile = |samples: &[f64], at| rounded(Data::new(samples.to_vec()).quantile(at), 4);
        let runs = samples.chunks(samples.len().div_ceil(MOST_STORED).max(1));
        let rounds: Vec<String> = runs.map(|run| quantile(run, 0.5).to_string()).collect();
        let [low, median, high] = [0.25, 0.5, 0.75].map(|at| quantile(&samples, at));
        Self {
            low,
            median,
            high,
            rounds: rounds.join(" "),
        }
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
