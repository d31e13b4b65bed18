//! Two filters from outside join the harness: one with a model, and a static one without.
//!
//! ```text
//! cargo run --release -p maybeset-bench --example own_filter -- fpr --variants partitioned,classic
//! cargo run --release -p maybeset-bench --example own_filter -- peers --variants sorted,blocked
//! ```

use std::hash::{DefaultHasher, Hash, Hasher};

use maybeset_bench::Harness;
use maybeset_bench::contender::{Candidate, Contender, Family, Key};

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A Bloom filter of k equal parts, with one bit of each key in every part.
struct Partitioned {
    words: Vec<u64>,
    parts: u64,
    width: u64,
    seed: u64,
}

impl Partitioned {
    fn place(&self, key: impl Key, part: u64) -> (usize, u64) {
        let bit = part * self.width + hash((self.seed, part, key)) % self.width;
        ((bit / 64) as usize, 1 << (bit % 64))
    }
}

impl Candidate for Partitioned {
    fn insert<K: Key>(&mut self, key: K) {
        for part in 0..self.parts {
            let (word, mask) = self.place(key, part);
            self.words[word] |= mask;
        }
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        let mut places = (0..self.parts).map(|part| self.place(key, part));
        places.all(|(word, mask)| self.words[word] & mask != 0)
    }

    fn clear(&mut self) {
        self.words.fill(0);
    }

    fn size_in_bytes(&self) -> usize {
        8 * self.words.len()
    }

    /// Optional. With a model, every cell gets a verdict.
    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        let clear = (1.0 - 1.0 / self.width as f64).powf(keys as f64);
        Some((1.0 - clear).powi(self.parts as i32))
    }
}

/// A static filter: the keys' hashes in order, each cut down to `range`.
struct Sorted {
    hashes: Vec<u64>,
    range: u64,
    seed: u64,
}

impl Candidate for Sorted {
    fn insert<K: Key>(&mut self, key: K) {
        self.hashes.push(hash((self.seed, key)) % self.range);
    }

    fn seal(&mut self) {
        self.hashes.sort_unstable();
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        let wanted = hash((self.seed, key)) % self.range;
        self.hashes.binary_search(&wanted).is_ok()
    }

    fn clear(&mut self) {
        self.hashes.clear();
    }

    fn size_in_bytes(&self) -> usize {
        8 * self.hashes.len()
    }
}

/// The harness with both filters in it.
pub fn harness() -> Harness {
    let partitioned = Contender::new("partitioned", Family::Classic, |spec| {
        let (bits, hashes) = spec.bits_and_hashes();
        let (parts, width) = (u64::from(hashes), bits.div_ceil(hashes.into()));
        Ok(Partitioned {
            words: vec![0; (parts * width).div_ceil(64) as usize],
            parts,
            width,
            seed: spec.seed,
        })
    });
    let sorted = Contender::new("sorted", Family::Static, |spec| {
        Ok(Sorted {
            hashes: Vec::new(),
            range: (spec.capacity as f64 / spec.fpr()?).ceil() as u64,
            seed: spec.seed,
        })
    });
    Harness::new()
        .contender(partitioned.shaped(1..=16))
        .contender(sorted)
}

fn main() -> std::process::ExitCode {
    harness().main()
}
