//! Register-blocked and cache-sectorized Bloom filters, written plainly after Lang, Neumann, Kemper
//! and Boncz, "Performance-Optimal Filtering" (2019).
//!
//! A key picks one block. The block has `GROUPS` groups of `WORDS` 64-bit words, and the key sets
//! an equal share of its k bits in one word of each group. A register-blocked filter has one group
//! of one word. A cache-sectorized one here has two groups of four, which fill a cache line.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::{Context, Result};
use foldhash::fast::FixedState;
use statrs::distribution::{Binomial, Discrete};

use crate::contender::{Candidate, Contender, Family, Key, Spec};
use crate::workload::{below, split_mix};

/// Ten positions of 6 bits and the choice of words fit one 64-bit hash.
const MOST_HASHES: u32 = 10;

/// Sizing gives up beyond this many bits per key.
const MOST_BITS_PER_KEY: u64 = 128;

pub(super) fn contenders() -> Vec<Contender> {
    vec![
        Contender::new("register-blocked", Family::Blocked, Sectorized::<1, 1>::new),
        Contender::new("cache-sectorized", Family::Blocked, Sectorized::<2, 4>::new),
    ]
}

/// The number of blocks, and the bits that a key sets in each of its words.
type Size = (u64, u32);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u64; 8]);

struct Sectorized<const GROUPS: usize, const WORDS: usize> {
    lines: Vec<Line>,
    blocks: u64,
    /// The bits that a key sets in each of its words.
    bits: u32,
    hasher: FixedState,
}

impl<const GROUPS: usize, const WORDS: usize> Sectorized<GROUPS, WORDS> {
    fn new(spec: &Spec) -> Result<Self> {
        // A rate cell builds thousands of filters of one size.
        static SIZES: Mutex<BTreeMap<[u64; 3], Option<Size>>> = Mutex::new(BTreeMap::new());
        let (keys, fpr) = (spec.capacity, spec.fpr()?);
        let mut sizes = SIZES.lock().expect("sizing does not panic");
        let size = sizes
            .entry([GROUPS as u64, keys, fpr.to_bits()])
            .or_insert_with(|| Self::smallest(keys, fpr));
        let (blocks, bits) =
            size.with_context(|| format!("it would take over {MOST_BITS_PER_KEY} bits per key"))?;
        let lines = vec![Line([0; 8]); (blocks as usize * GROUPS * WORDS).div_ceil(8)];
        Ok(Self {
            lines,
            blocks,
            bits,
            hasher: super::foldhash(spec.seed),
        })
    }

    /// The fewest blocks that keep the rate, and the bits per word with which they do.
    fn smallest(keys: u64, fpr: f64) -> Option<Size> {
        let blocks_at =
            |bits_per_key: u64| (keys * bits_per_key).div_ceil((64 * GROUPS * WORDS) as u64);
        let fewest = |bits| {
            let (mut too_few, mut enough) = (blocks_at(2) - 1, blocks_at(MOST_BITS_PER_KEY) + 1);
            while enough - too_few > 1 {
                let middle = too_few.midpoint(enough);
                *(if Self::rate(middle, bits, keys) <= fpr {
                    &mut enough
                } else {
                    &mut too_few
                }) = middle;
            }
            (enough <= blocks_at(MOST_BITS_PER_KEY)).then_some((enough, bits))
        };
        (1..=MOST_HASHES / GROUPS as u32).filter_map(fewest).min()
    }

    /// The exact rate. A block's load is binomial, and so is the share of it that each word gets.
    /// Given the block's load, its groups are independent.
    fn rate(blocks: u64, bits: u32, keys: u64) -> f64 {
        let mean = keys as f64 / blocks as f64;
        let word_rates = word_rates(bits, keys.min((mean + 12.0 * mean.sqrt()) as u64 + 30));
        let average = |places: f64, keys: u64, rate: &dyn Fn(u64) -> f64| -> f64 {
            let load = Binomial::new(1.0 / places, keys).expect("there is at least one place");
            (0..=keys.min(word_rates.len() as u64 - 1))
                .map(|held| load.pmf(held) * rate(held))
                .sum()
        };
        let group_rate = |load| average(WORDS as f64, load, &|held| word_rates[held as usize]);
        average(blocks as f64, keys, &|load| {
            group_rate(load).powi(GROUPS as i32)
        })
    }

    /// The index of each of the key's words, and the bits that it has there.
    #[inline(always)]
    fn probes(&self, key: impl Key) -> [(usize, u64); GROUPS] {
        let hash = key.hash_by(&self.hasher);
        let block = below(hash, self.blocks) as usize;
        let mut random = split_mix(hash, 0);
        let mut take = |choices: u64| {
            let choice = random % choices;
            random /= choices;
            choice
        };
        std::array::from_fn(|group| {
            let word = (block * GROUPS + group) * WORDS + take(WORDS as u64) as usize;
            (word, (0..self.bits).fold(0, |mask, _| mask | 1 << take(64)))
        })
    }
}

/// The rate of one word after each number of keys up to `most`, from the distribution of its set bits.
fn word_rates(bits: u32, most: u64) -> Vec<f64> {
    let mut chances = [0.0; 65];
    chances[0] = 1.0;
    let next = |_| {
        let rate = (0..)
            .zip(chances)
            .map(|(set, chance)| chance * (f64::from(set) / 64.0).powi(bits as i32))
            .sum();
        for _ in 0..bits {
            for set in (1..=64).rev() {
                chances[set] =
                    (chances[set] * set as f64 + chances[set - 1] * (65 - set) as f64) / 64.0;
            }
            chances[0] = 0.0;
        }
        rate
    };
    (0..=most).map(next).collect()
}

impl<const GROUPS: usize, const WORDS: usize> Candidate for Sectorized<GROUPS, WORDS> {
    #[inline(always)]
    fn insert<K: Key>(&mut self, key: K) {
        for (word, mask) in self.probes(key) {
            self.lines[word / 8].0[word % 8] |= mask;
        }
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        let missing = self
            .probes(key)
            .map(|(word, mask)| mask & !self.lines[word / 8].0[word % 8]);
        missing.iter().fold(0, |all, bits| all | bits) == 0
    }

    fn clear(&mut self) {
        self.lines.fill(Line([0; 8]));
    }

    fn size_in_bytes(&self) -> usize {
        8 * self.blocks as usize * GROUPS * WORDS
    }

    fn shape(&self) -> Option<(u64, u32)> {
        Some((8 * self.size_in_bytes() as u64, self.bits * GROUPS as u32))
    }

    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        Some(Self::rate(self.blocks, self.bits, keys))
    }
}
