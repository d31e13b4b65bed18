//! Estimates how many distinct keys there are from their smallest hashes:
//! among n evenly spread values, the k-th smallest lies near k/n of the range.

use std::collections::BTreeSet;

use maybeset::key::KeyHash;

/// The estimate's standard error is one over the square root of this.
const KEPT: usize = 16_384;

/// Five standard errors.
const MARGIN: f64 = 1.04;

#[derive(Default)]
pub struct DistinctCounter {
    smallest: BTreeSet<u64>,
    /// Repeats included.
    total: u64,
}

impl DistinctCounter {
    pub fn add(&mut self, hashes: &[KeyHash]) {
        self.total += hashes.len() as u64;
        let bar = self.largest_kept().unwrap_or(u64::MAX);
        for &hash in KeyHash::bits_of(hashes).iter().filter(|&&hash| hash < bar) {
            if self.smallest.insert(hash) && self.smallest.len() > KEPT {
                self.smallest.pop_last();
            }
        }
    }

    /// A number that is the true one or slightly above it, all but certainly.
    pub fn upper_estimate(&self) -> u64 {
        match self.largest_kept() {
            Some(hash) => {
                let estimate = MARGIN * KEPT as f64 * u64::MAX as f64 / hash as f64;
                self.total.min(estimate as u64)
            }
            None => self.smallest.len() as u64,
        }
    }

    /// `None` while every hash is still kept.
    fn largest_kept(&self) -> Option<u64> {
        self.smallest
            .last()
            .copied()
            .filter(|_| self.smallest.len() == KEPT)
    }
}

#[cfg(test)]
mod tests {
    use maybeset::{HashKind, KeyHasher};

    use super::*;

    #[test]
    fn the_estimate_is_just_above_the_truth_whatever_the_repeats() {
        let hasher = KeyHasher::new(HashKind::Xxh3, 1);
        for distinct in [0, 10, 20_000, 300_000_u64] {
            let hashes: Vec<_> = (0..distinct).map(|key| hasher.hash(&key)).collect();
            let mut counter = DistinctCounter::default();
            hashes
                .repeat(3)
                .chunks(5000)
                .for_each(|chunk| counter.add(chunk));
            let estimate = counter.upper_estimate();
            assert!(
                (distinct..=distinct * 108 / 100).contains(&estimate),
                "{estimate} for {distinct}"
            );
        }
    }

    #[test]
    fn the_estimate_is_at_most_the_number_of_keys() {
        let mut counter = DistinctCounter::default();
        counter.add(&Vec::from_iter(
            (1..=20_000).map(KeyHash::from_bits_unchecked),
        ));
        assert_eq!(counter.upper_estimate(), 20_000);
    }
}
