//! Three filters from outside join the harness: a Bloom filter with a model, a static filter
//! without one, and a cuckoo filter that fills up and has a parameter.
//!
//! ```text
//! cargo run --release -p maybeset-bench --example own_filter -- fpr --variants partitioned,classic
//! cargo run --release -p maybeset-bench --example own_filter -- peers --variants sorted,blocked
//! cargo run --release -p maybeset-bench --example own_filter -- fill --set slots=2,4,8
//! ```

use std::hash::{DefaultHasher, Hash, Hasher};

use maybeset_bench::Harness;
use maybeset_bench::contender::{Candidate, Contender, Family, Key, Marker};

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

/// A cuckoo filter: each key's fingerprint lies in one of two buckets of `width` slots.
struct Cuckoo {
    slots: Vec<u32>,
    width: usize,
    bits: u32,
    seed: u64,
}

impl Cuckoo {
    /// The key's fingerprint, which is never zero, and its first bucket.
    fn place(&self, key: impl Key) -> (u32, usize) {
        let hash = hash((self.seed, key));
        let print = 1 + (hash >> 32) % ((1 << self.bits) - 1);
        (
            print as u32,
            hash as u32 as usize % (self.slots.len() / self.width),
        )
    }

    /// The two buckets add up to a hash of the fingerprint, so either leads to the other.
    fn other(&self, print: u32, bucket: usize) -> usize {
        let buckets = self.slots.len() / self.width;
        (hash(print) as usize % buckets + buckets - bucket) % buckets
    }

    /// A slot that holds `wanted`, in either bucket of a fingerprint.
    fn find(&self, wanted: u32, (print, bucket): (u32, usize)) -> Option<usize> {
        let slots = |bucket| bucket * self.width..(bucket + 1) * self.width;
        slots(bucket)
            .chain(slots(self.other(print, bucket)))
            .find(|&slot| self.slots[slot] == wanted)
    }
}

impl Candidate for Cuckoo {
    fn insert<K: Key>(&mut self, key: K) {
        self.try_insert(key);
    }

    fn try_insert<K: Key>(&mut self, key: K) -> bool {
        let ((mut print, mut bucket), mut moved) = (self.place(key), Vec::new());
        for kick in 0..500 {
            if let Some(free) = self.find(0, (print, bucket)) {
                self.slots[free] = print;
                return true;
            }
            let slot = bucket * self.width + hash((print, kick)) as usize % self.width;
            std::mem::swap(&mut print, &mut self.slots[slot]);
            bucket = self.other(print, bucket);
            moved.push(slot);
        }
        // Every fingerprint goes back, so that a refusal loses no key.
        for slot in moved.into_iter().rev() {
            std::mem::swap(&mut print, &mut self.slots[slot]);
        }
        false
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        let place = self.place(key);
        self.find(place.0, place).is_some()
    }

    fn remove<K: Key>(&mut self, key: K) {
        let place = self.place(key);
        if let Some(slot) = self.find(place.0, place) {
            self.slots[slot] = 0;
        }
    }

    fn clear(&mut self) {
        self.slots.fill(0);
    }

    fn size_in_bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    fn slots(&self) -> Option<u64> {
        Some(self.slots.len() as u64)
    }
}

/// The harness with all three filters in it.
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
    let cuckoo = Contender::with_parameters(
        "small-cuckoo",
        Family::Other,
        [("slots", &[4.0])],
        |spec, [width]| {
            anyhow::ensure!(width >= 2.0, "a bucket needs at least two slots");
            Ok(Cuckoo {
                slots: vec![
                    0;
                    (spec.capacity as f64 / 0.75 / width).ceil() as usize * width as usize
                ],
                width: width as usize,
                bits: ((2.0 * width / spec.fpr()?).log2().ceil() as u32).min(32),
                seed: spec.seed,
            })
        },
    );
    Harness::new()
        .contender(partitioned.shaped(1..=16))
        .contender(sorted)
        .contender(cuckoo.removes().drawn(0x000000, Marker::Star))
}

fn main() -> std::process::ExitCode {
    harness().main()
}
