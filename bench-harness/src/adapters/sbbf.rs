//! sbbf-rs-safe, Parquet's split-block filter of eight 32-bit lanes, with foldhash.

use foldhash::fast::FixedState;
use sbbf_rs_safe::Filter;

use crate::contender::{Candidate, Contender, Family, Key, Sizing};

const LANES: u32 = 8;
const BLOCK_BITS: f64 = 256.0;

struct Sbbf {
    filter: Filter,
    hasher: FixedState,
}

pub(super) fn contender() -> Contender {
    Contender::new("sbbf-rs-safe", Family::Blocked, |spec| {
        let bits = match spec.sizing {
            Sizing::Rate(fpr) => {
                let keys_per_block = keys_per_block(fpr);
                // The crate does not check that its allocation succeeded.
                anyhow::ensure!(keys_per_block >= 2.0, "it would take over 128 bits per key");
                (spec.capacity as f64 / keys_per_block * BLOCK_BITS).ceil() as u64
            }
            Sizing::Shape { bits, .. } => bits,
        };
        // Its constructor multiplies whole bits per key by keys, so this asks for `bits` in all.
        let filter = Filter::new(1, bits.try_into()?);
        Ok(Sbbf {
            filter,
            hasher: super::foldhash(spec.seed),
        })
    })
    .shaped(LANES..=LANES)
}

/// The highest mean load that keeps the rate. The crate has no sizing of its own.
fn keys_per_block(fpr: f64) -> f64 {
    let (mut low, mut high) = (0.0, BLOCK_BITS);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        *(if rate_at(middle) <= fpr {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    low
}

/// The rate of one block, averaged over its Poisson load.
fn rate_at(mean_load: f64) -> f64 {
    let (mut weight, mut clear, mut rate) = (libm::exp(-mean_load), 1.0, 0.0);
    for load in 1..=(2.0 * mean_load) as u32 + 60 {
        weight *= mean_load / f64::from(load);
        clear *= 1.0 - f64::from(LANES) / BLOCK_BITS;
        rate += weight * (0..LANES).map(|_| 1.0 - clear).product::<f64>();
    }
    rate
}

impl Candidate for Sbbf {
    #[inline(always)]
    fn insert<K: Key>(&mut self, key: K) {
        self.filter.insert_hash(key.hash_by(&self.hasher));
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        self.filter.contains_hash(key.hash_by(&self.hasher))
    }

    fn clear(&mut self) {
        self.filter.reset();
    }

    fn size_in_bytes(&self) -> usize {
        self.filter.as_bytes().len()
    }

    fn shape(&self) -> Option<(u64, u32)> {
        Some((self.filter.as_bytes().len() as u64 * 8, LANES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizing_matches_the_parquet_specification() {
        for (fpr, bits_per_key) in [
            (1e-1, 6.0),
            (1e-2, 10.5),
            (1e-3, 16.9),
            (1e-4, 26.4),
            (1e-5, 41.0),
        ] {
            let ours = BLOCK_BITS / keys_per_block(fpr);
            assert!(
                (ours - bits_per_key).abs() < 0.1,
                "{ours} bits per key at {fpr}"
            );
        }
    }
}
