//! What a filter is sized for.

use crate::Error;
use crate::variant::model::collision_fpr;

/// What a filter is sized for: a rate of at most `fpr` with `capacity` distinct keys in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// The number of distinct keys.
    pub capacity: u64,
    /// The false-positive rate.
    pub fpr: f64,
}

impl Target {
    /// The part of the rate that is left for the bits once hash collisions have had theirs.
    ///
    /// # Errors
    /// If the rate is not a probability, or collisions leave nothing.
    pub fn rate_for_bits(self) -> Result<f64, Error> {
        let Self { capacity, fpr } = self;
        if !(fpr > 0.0 && fpr < 1.0) {
            return Err(Error::InvalidRate(fpr));
        }
        let floor = collision_fpr(capacity.max(1));
        if floor >= fpr {
            return Err(Error::BeyondHash {
                capacity,
                fpr,
                floor,
            });
        }
        // Rounded down, so that adding the floor back cannot round to above the target.
        Ok((fpr - floor).next_down())
    }
}
