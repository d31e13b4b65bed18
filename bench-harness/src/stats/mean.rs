//! Inference on a mean across filters, whose rates can be strongly skewed.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Tails, bisect};

/// A sample, summarised so that samples can be pooled without loss.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    count: f64,
    mean: f64,
    /// The sums of the squared and of the cubed deviations from the mean.
    squares: f64,
    cubes: f64,
}

impl Moments {
    /// A sample with this mean, standard deviation and skewness, each taken over all `count` values.
    pub fn new(count: u64, mean: f64, deviation: f64, skewness: f64) -> Self {
        let count = count as f64;
        let squares = count * deviation * deviation;
        Self {
            count,
            mean,
            squares,
            cubes: squares * deviation * skewness,
        }
    }

    /// The sample of these values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        values
            .into_iter()
            .map(|value| Self::new(1, value, 0.0, 0.0))
            .fold(Self::default(), Self::pooled)
    }

    /// Both samples as one (Chan, Golub and LeVeque's update, carried to the third moment).
    #[must_use]
    pub fn pooled(self, other: Self) -> Self {
        let count = self.count + other.count;
        let (gap, mine, theirs) = (
            other.mean - self.mean,
            self.count / count,
            other.count / count,
        );
        let between = gap * gap * self.count * theirs;
        Self {
            count,
            mean: self.mean + gap * theirs,
            squares: self.squares + other.squares + between,
            cubes: self.cubes
                + other.cubes
                + between * gap * (mine - theirs)
                + 3.0 * gap * (mine * other.squares - theirs * self.squares),
        }
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The standard deviation.
    pub fn deviation(&self) -> f64 {
        (self.squares / self.count).sqrt()
    }

    /// The skewness; zero if all the values are equal.
    pub fn skewness(&self) -> f64 {
        let scale = self.squares * self.deviation();
        if scale > 0.0 { self.cubes / scale } else { 0.0 }
    }
}

/// The mean rate of independent filters.
///
/// A sample that misses the rare, full filters has both too low a mean and too low a variance, so
/// Student's test alone raises false alarms. Hall's transformation (1992) corrects for that, and
/// a claim here needs both tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    value: f64,
    standard_error: f64,
    /// The skewness of the mean itself.
    skewness: f64,
    freedom: f64,
}

impl Mean {
    /// `grain` is how far one filter's rate moves when one more bit is set. Filters that all came
    /// out alike prove no more than that others are rare, and so it puts a floor under the error.
    pub fn new(sample: Moments, grain: f64) -> Self {
        let freedom = (sample.count - 1.0).max(1.0);
        let floor = 3.0 * grain / sample.count;
        Self {
            value: sample.mean,
            standard_error: (sample.squares / freedom / sample.count + floor * floor)
                .sqrt()
                .max(f64::MIN_POSITIVE),
            skewness: sample.skewness() / sample.count.sqrt(),
            freedom,
        }
    }

    pub(super) fn value(&self) -> f64 {
        self.value
    }

    /// Whether a few filters carry so much of the mean that fuller ones were probably missed. On
    /// simulated sparse blocked filters, the correction stops being enough at about this point.
    pub(super) fn is_too_skewed(&self) -> bool {
        let of_one_filter = self.skewness * (self.freedom + 1.0).sqrt();
        self.skewness > 0.1 && of_one_filter > 6.0
    }

    pub(super) fn tails(&self, expected: f64) -> Tails {
        let t = ((self.value - expected) / self.standard_error).clamp(-1e50, 1e50);
        Tails {
            low: self.low_tail(t),
            high: self.high_tail(t),
        }
    }

    pub(super) fn interval(&self, alpha: f64) -> (f64, f64) {
        // The critical t runs to billions with two filters, so the search is on its logarithm.
        let critical = |tail: &dyn Fn(f64) -> f64| {
            bisect(-5.0, 40.0, |log| tail(log.exp()) < alpha / 2.0).exp()
        };
        let (down, up) = (
            critical(&|t| self.high_tail(t)),
            critical(&|t| self.low_tail(-t)),
        );
        (
            (self.value - down * self.standard_error).max(0.0),
            (self.value + up * self.standard_error).min(1.0),
        )
    }

    fn low_tail(&self, t: f64) -> f64 {
        self.student_below(t.max(self.unskewed(t)))
    }

    fn high_tail(&self, t: f64) -> f64 {
        self.student_below(-t.min(self.unskewed(t)))
    }

    fn unskewed(&self, t: f64) -> f64 {
        let lean = self.skewness * t;
        t * (1.0 + lean / 3.0 + lean * lean / 27.0) + self.skewness / 6.0
    }

    fn student_below(&self, t: f64) -> f64 {
        // A rate that is not a number supports no hypothesis.
        let student = StudentsT::new(0.0, 1.0, self.freedom)
            .ok()
            .filter(|_| !t.is_nan());
        student.map_or(0.0, |student| student.cdf(t))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_pool_without_loss() {
        let summary = |values: &[f64]| {
            let sample = Moments::of(values.iter().copied());
            Moments::new(
                values.len() as u64,
                sample.mean(),
                sample.deviation(),
                sample.skewness(),
            )
        };
        let pooled = summary(&[0.0, 0.0, 1.0]).pooled(summary(&[2.0, 12.0]));
        for (value, expected) in [
            (pooled.mean, 3.0),
            (pooled.squares, 104.0),
            (pooled.cubes, 666.0),
        ] {
            assert!((value - expected).abs() < 1e-9, "{value} is not {expected}");
        }
    }

    #[test]
    fn a_symmetric_sample_gets_students_interval() {
        let (low, high) = Mean::new(Moments::of([0.4, 0.5, 0.6]), 0.0).interval(0.05);
        let reach = 4.302_653 * 0.1 / 3_f64.sqrt();
        assert!((low - (0.5 - reach)).abs() < 1e-6 && (high - (0.5 + reach)).abs() < 1e-6);
    }
}
