//! A filter from outside joins the harness: here a partitioned Bloom filter, with its model.
//!
//! ```text
//! cargo run --release -p maybeset-bench --example own_filter -- fpr --variants partitioned,classic
//! ```

use std::hash::{DefaultHasher, Hash, Hasher};

use maybeset_bench::Harness;
use maybeset_bench::contender::{Candidate, Contender, Family, Key};

/// k equal parts, with one bit of each key in every part.
struct Partitioned {
    parts: Vec<Vec<u64>>,
    width: u64,
    seed: u64,
}

impl Partitioned {
    fn place(&self, key: impl Key, part: usize) -> (usize, u64) {
        let mut hasher = DefaultHasher::new();
        (self.seed, part, key).hash(&mut hasher);
        let bit = hasher.finish() % self.width;
        ((bit / 64) as usize, 1 << (bit % 64))
    }
}

impl Candidate for Partitioned {
    fn insert<K: Key>(&mut self, key: K) {
        for part in 0..self.parts.len() {
            let (word, mask) = self.place(key, part);
            self.parts[part][word] |= mask;
        }
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.parts.iter().enumerate().all(|(part, words)| {
            let (word, mask) = self.place(key, part);
            words[word] & mask != 0
        })
    }

    fn clear(&mut self) {
        self.parts.iter_mut().for_each(|words| words.fill(0));
    }

    fn size_in_bytes(&self) -> usize {
        self.parts.iter().map(|words| 8 * words.len()).sum()
    }

    /// Optional. With a model, every cell gets a verdict.
    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        let clear = (1.0 - 1.0 / self.width as f64).powf(keys as f64);
        Some((1.0 - clear).powi(self.parts.len() as i32))
    }
}

fn main() -> std::process::ExitCode {
    let partitioned = Contender::new("partitioned", Family::Classic, |spec| {
        let (bits, hashes) = spec.bits_and_hashes();
        let width = bits.div_ceil(hashes.into());
        let parts = vec![vec![0; width.div_ceil(64) as usize]; hashes as usize];
        Ok(Partitioned {
            parts,
            width,
            seed: spec.seed,
        })
    });
    Harness::new().contender(partitioned.shaped(1..=16)).main()
}
