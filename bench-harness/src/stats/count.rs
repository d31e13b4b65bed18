//! Exact inference from so many positives in so many queries.

use statrs::distribution::{Binomial, Discrete};

use super::{Tails, bisect};

/// Positives among independent trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    /// The trials that came out positive.
    pub positives: u64,
    /// All the trials.
    pub trials: u64,
}

impl Count {
    pub(super) fn rate(self) -> f64 {
        self.positives as f64 / self.trials as f64
    }

    /// Sums the smaller tail term by term. The incomplete beta function is the usual way, but its
    /// continued fraction stops short when there are millions of trials.
    pub(super) fn tails(self, rate: f64) -> Tails {
        let (rate, trials) = (rate.clamp(0.0, 1.0), self.trials as f64);
        let Ok(binomial) = Binomial::new(rate, self.trials) else {
            return Tails {
                low: 0.0,
                high: 0.0,
            };
        };
        let here = binomial.pmf(self.positives);
        let is_high = self.rate() > rate;
        // The low tail of positives is the high tail of negatives.
        let (mut count, odds) = match self.positives as f64 {
            positives if is_high => (positives, rate / (1.0 - rate)),
            positives => (trials - positives, (1.0 - rate) / rate),
        };
        let (mut term, mut beyond) = (here, 0.0);
        while count < trials && term > beyond * 1e-10 {
            term *= (trials - count) / (count + 1.0) * odds;
            beyond += term;
            count += 1.0;
        }
        let (near, far) = (here + beyond, 1.0 - beyond);
        if is_high {
            Tails {
                low: far,
                high: near,
            }
        } else {
            Tails {
                low: near,
                high: far,
            }
        }
    }

    /// The Clopper-Pearson interval.
    pub(super) fn interval(self, alpha: f64) -> (f64, f64) {
        let ceiling = (2.0 * self.rate() + 100.0 / self.trials as f64).min(1.0);
        (
            bisect(0.0, self.rate(), |rate| self.tails(rate).high > alpha / 2.0),
            bisect(self.rate(), ceiling, |rate| {
                self.tails(rate).low < alpha / 2.0
            }),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn close(value: f64, expected: f64) -> bool {
        (value / expected - 1.0).abs() < 2e-3
    }

    #[test]
    fn tails_are_exact_for_coins_and_normal_for_billions() {
        let coins = Count {
            positives: 8,
            trials: 10,
        }
        .tails(0.5);
        assert!(close(coins.high, 56.0 / 1024.0) && close(coins.low, 1013.0 / 1024.0));
        let two_sigma_low = Count {
            positives: 2_000_000_000 - 63_246,
            trials: 4_000_000_000,
        };
        assert!(close(two_sigma_low.tails(0.5).low, 0.02275));
    }

    #[test]
    fn no_positives_is_below_three_in_so_many() {
        let (low, high) = Count {
            positives: 0,
            trials: 1_000_000,
        }
        .interval(0.1);
        assert!(low == 0.0 && close(high, 2.996e-6));
    }

    #[test]
    fn certain_rates_allow_one_result() {
        assert_eq!(
            Count {
                positives: 1,
                trials: 9
            }
            .tails(0.0)
            .high,
            0.0
        );
        assert_eq!(
            Count {
                positives: 8,
                trials: 9
            }
            .tails(1.0)
            .low,
            0.0
        );
        assert_eq!(
            Count {
                positives: 9,
                trials: 9
            }
            .tails(1.0),
            Tails {
                low: 1.0,
                high: 1.0
            }
        );
        assert_eq!(
            Count {
                positives: 0,
                trials: 9
            }
            .tails(0.0),
            Tails {
                low: 1.0,
                high: 1.0
            }
        );
    }
}
