//! The filter that an experiment asks for.

use std::fmt;

use anyhow::Result;

/// What decides a filter's size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sizing {
    /// The filter sizes itself for this false-positive rate at capacity.
    Rate(f64),
    /// The experiment fixes m and k.
    Shape {
        /// m: bits, or counters in a counting filter.
        bits: u64,
        /// k: probes for each key.
        hashes: u32,
    },
}

/// The filter that an experiment asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spec {
    /// The number of keys it is meant for.
    pub capacity: u64,
    /// A target rate, or m and k.
    pub sizing: Sizing,
    /// Different seeds should give independent filters.
    pub seed: u64,
}

impl Spec {
    /// A filter for `capacity` keys at a target rate.
    pub fn rate(capacity: u64, fpr: f64, seed: u64) -> Self {
        let sizing = Sizing::Rate(fpr);
        Self {
            capacity,
            sizing,
            seed,
        }
    }

    /// A filter of m bits and k probes, which will be given `capacity` keys.
    pub fn shape(bits: u64, hashes: u32, capacity: u64, seed: u64) -> Self {
        let sizing = Sizing::Shape { bits, hashes };
        Self {
            capacity,
            sizing,
            seed,
        }
    }

    /// The target rate, or an error for a filter that cannot be built from m and k.
    pub fn fpr(&self) -> Result<f64> {
        match self.sizing {
            Sizing::Rate(fpr) => Ok(fpr),
            Sizing::Shape { .. } => anyhow::bail!("it is sized by a target rate, not by m and k"),
        }
    }

    /// m and k, from the textbook formulas if the experiment gave a rate.
    pub fn bits_and_hashes(&self) -> (u64, u32) {
        match self.sizing {
            Sizing::Shape { bits, hashes } => (bits, hashes),
            Sizing::Rate(fpr) => {
                let hashes = -libm::log2(fpr);
                let bits = self.capacity as f64 * hashes / std::f64::consts::LN_2;
                ((bits.ceil() as u64).max(1), (hashes.round() as u32).max(1))
            }
        }
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.sizing {
            Sizing::Rate(fpr) => write!(f, "n={}, p={fpr}", self.capacity),
            Sizing::Shape { bits, hashes } => {
                write!(f, "n={}, m={bits}, k={hashes}", self.capacity)
            }
        }
    }
}
