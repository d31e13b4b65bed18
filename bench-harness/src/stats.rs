//! The statistics behind the verdicts. `docs/method.md` gives the reasoning.

mod count;
mod mean;

pub use self::count::Count;
pub use self::mean::{Mean, Moments};

/// The chances of a result so low, and of one so high, if a hypothesis were true.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails {
    /// Small when the truth is below the hypothesis.
    pub low: f64,
    /// Small when the truth is above it.
    pub high: f64,
}

/// A measured rate. Where it has both a count and a spread across filters, it makes only the
/// claims that both support.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimate {
    /// Pooled queries, whose only noise is binomial.
    Count(Count),
    /// A mean across filters.
    Mean(Mean),
    /// Pooled queries of filters that differ from one another.
    Both(Count, Mean),
}

impl Estimate {
    /// The rate itself.
    pub fn value(&self) -> f64 {
        match self {
            Self::Count(count) | Self::Both(count, _) => count.rate(),
            Self::Mean(mean) => mean.value(),
        }
    }

    /// The confidence interval that misses the truth with probability `alpha`.
    pub fn interval(&self, alpha: f64) -> (f64, f64) {
        match self {
            Self::Count(count) => count.interval(alpha),
            Self::Mean(mean) => mean.interval(alpha),
            Self::Both(count, mean) => {
                let (count, mean) = (count.interval(alpha), mean.interval(alpha));
                (count.0.min(mean.0), count.1.max(mean.1))
            }
        }
    }

    /// How surprising the measurement is if the true rate is `expected`.
    pub fn tails(&self, expected: f64) -> Tails {
        match self {
            Self::Count(count) => count.tails(expected),
            Self::Mean(mean) => mean.tails(expected),
            Self::Both(count, mean) => {
                let (count, mean) = (count.tails(expected), mean.tails(expected));
                Tails {
                    low: count.low.max(mean.low),
                    high: count.high.max(mean.high),
                }
            }
        }
    }

    /// Whether a low result may only mean that the rare, full filters were not sampled.
    pub fn is_too_skewed(&self) -> bool {
        matches!(self, Self::Mean(mean) | Self::Both(_, mean) if mean.is_too_skewed())
    }

    /// About the smallest difference that a test at level `alpha` finds nine times in ten.
    pub fn detectable(&self, alpha: f64) -> f64 {
        let reach = |(low, high): (f64, f64)| (self.value() - low).max(high - self.value());
        reach(self.interval(alpha)) + reach(self.interval(0.2))
    }
}

/// Holm's procedure: tests with a p-value at or under the result are rejected, and the chance of
/// rejecting any true hypothesis among them is at most `alpha`. Negative if none is rejected.
pub(crate) fn holm_threshold(mut p_values: Vec<f64>, alpha: f64) -> f64 {
    p_values.sort_by(f64::total_cmp);
    let ranked = p_values.iter().zip((1..=p_values.len()).rev());
    ranked
        .take_while(|&(&p, left)| p <= alpha / left as f64)
        .last()
        .map_or(-1.0, |(&p, _)| p)
}

/// The point between `from` and `to` at which `reached` turns true.
fn bisect(mut from: f64, mut to: f64, reached: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..40 {
        let middle = (from + to) / 2.0;
        *(if reached(middle) { &mut to } else { &mut from }) = middle;
    }
    to
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holm_steps_down_and_stops_at_the_first_survivor() {
        assert_eq!(holm_threshold(vec![0.04, 0.005, 0.03, 0.015], 0.05), 0.015);
        assert_eq!(holm_threshold(vec![0.04, 0.02], 0.05), 0.04);
        assert!(holm_threshold(vec![0.03, 0.03], 0.05) < 0.0);
    }
}
