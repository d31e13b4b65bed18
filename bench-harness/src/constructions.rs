//! Classic filters that differ only in how a key becomes k positions, sound ways and broken ones.

use std::hash::Hasher;

use maybeset::prelude::*;
use maybeset::{HashKind, KeyHash, model};
use siphasher::sip::SipHasher13;

use crate::contender::{Candidate, Contender, Family, Key};
use crate::workload::{below, split_mix};

/// maybeset's classic filter with one of its own hashes.
pub fn library(name: &str, kind: HashKind) -> Contender {
    rehashed(name, kind, Own)
}

/// maybeset's classic filter, given FxHash as it comes, with no finaliser.
pub fn raw_fxhash() -> Contender {
    rehashed("FxHash, raw", HashKind::Xxh3, RawFx)
}

/// maybeset's classic filter, given only 32 bits of a good hash.
pub fn hash_of_32_bits() -> Contender {
    rehashed("32-bit hash", HashKind::Xxh3, Truncated)
}

/// k MurmurHash3 hashes with consecutive seeds, each modulo m, as tutorials have it.
pub fn seeded_murmurs() -> Contender {
    plain("k × MurmurHash3 mod m", Murmurs, None)
}

/// a + i·b modulo m, from the halves of one good hash.
pub fn naive_double_hashing() -> Contender {
    plain("naive double hashing", DoubleHashing, None)
}

/// A keyed pseudorandom function for each position: the hashing that the models assume.
pub fn ideal_positions() -> Contender {
    plain("ideal positions", Ideal, None)
}

/// A way to lose keys that leaves the rate on its model.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// One insert in ten thousand does nothing.
    DropsKeys,
    /// A removal clears the key's bits, which other keys share.
    RemovalClearsBits,
}

/// An ideal filter that loses keys.
pub fn lossy(loss: Loss) -> Contender {
    match loss {
        Loss::DropsKeys => plain("drops 1 insert in 10,000", Ideal, Some(loss)),
        Loss::RemovalClearsBits => plain("removal clears bits", Ideal, Some(loss)).removes(),
    }
}

/// A way from a key to the one hash that the library's filter takes.
trait Digest: Copy + Send + Sync + 'static {
    fn digest<K: Key>(self, filter: &ClassicFilter, key: K) -> u64;
}

#[derive(Clone, Copy)]
struct Own;

impl Digest for Own {
    #[inline]
    fn digest<K: Key>(self, filter: &ClassicFilter, key: K) -> u64 {
        filter.hasher().hash(&key).bits()
    }
}

#[derive(Clone, Copy)]
struct RawFx;

impl Digest for RawFx {
    #[inline]
    fn digest<K: Key>(self, filter: &ClassicFilter, key: K) -> u64 {
        let mut state = fxhash::FxHasher64::default();
        state.write_u64(filter.hasher().seed());
        key.with_bytes(|bytes| state.write(bytes));
        state.finish()
    }
}

#[derive(Clone, Copy)]
struct Truncated;

impl Digest for Truncated {
    #[inline]
    fn digest<K: Key>(self, filter: &ClassicFilter, key: K) -> u64 {
        // Spread over 64 bits again, so that collisions are its only flaw.
        split_mix(Own.digest(filter, key) >> 32, 0)
    }
}

struct Rehashed<D>(ClassicFilter, D);

fn rehashed(name: &str, kind: HashKind, digest: impl Digest) -> Contender {
    Contender::new(name, Family::Classic, move |spec| {
        let (bits, hashes) = spec.bits_and_hashes();
        let builder = ClassicFilter::builder().bits(bits).hashes(hashes);
        Ok(Rehashed(
            builder.hash(kind).seed(spec.seed).build()?,
            digest,
        ))
    })
}

impl<D: Digest> Rehashed<D> {
    #[inline]
    fn hash(&self, key: impl Key) -> KeyHash {
        KeyHash::from_bits_unchecked(self.1.digest(&self.0, key))
    }
}

impl<D: Digest> Candidate for Rehashed<D> {
    fn insert<K: Key>(&mut self, key: K) {
        self.0.insert_unchecked(self.hash(key));
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.0.contains_unchecked(self.hash(key))
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes() as usize
    }

    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        Some(self.0.expected_fpr(keys))
    }

    fn current_fpr(&self) -> Option<f64> {
        Some(self.0.current_fpr())
    }
}

/// A way from a key to as many positions below `bits` as are wanted.
trait Positions: Copy + Send + Sync + 'static {
    fn positions<K: Key>(self, key: K, seed: u64, bits: u64) -> impl Iterator<Item = u64>;
}

#[derive(Clone, Copy)]
struct Murmurs;

impl Positions for Murmurs {
    fn positions<K: Key>(self, key: K, seed: u64, bits: u64) -> impl Iterator<Item = u64> {
        let hash = move |probe| {
            key.with_bytes(|bytes| {
                mur3::murmurhash3_x86_32(bytes, (seed as u32).wrapping_add(probe))
            })
        };
        (0..).map(move |probe| u64::from(hash(probe)) % bits)
    }
}

#[derive(Clone, Copy)]
struct DoubleHashing;

impl Positions for DoubleHashing {
    fn positions<K: Key>(self, key: K, seed: u64, bits: u64) -> impl Iterator<Item = u64> {
        let hash = key.with_bytes(|bytes| twox_hash::XxHash3_64::oneshot_with_seed(seed, bytes));
        let (start, step) = (hash >> 32, hash & 0xffff_ffff);
        (0..).map(move |probe: u64| (start + probe * step) % bits)
    }
}

#[derive(Clone, Copy)]
struct Ideal;

impl Positions for Ideal {
    fn positions<K: Key>(self, key: K, seed: u64, bits: u64) -> impl Iterator<Item = u64> {
        let hash = move |probe| {
            key.with_bytes(|bytes| SipHasher13::new_with_keys(seed, probe).hash(bytes))
        };
        (0..).map(move |probe| below(hash(probe), bits))
    }
}

/// A bit array that shares no code with the library's.
struct Plain<P> {
    words: Vec<u64>,
    bits: u64,
    hashes: u32,
    seed: u64,
    scheme: P,
    loss: Option<Loss>,
}

fn plain(name: &str, scheme: impl Positions, loss: Option<Loss>) -> Contender {
    Contender::new(name, Family::Classic, move |spec| {
        let (bits, hashes) = spec.bits_and_hashes();
        Ok(Plain {
            words: vec![0; bits.div_ceil(64) as usize],
            bits,
            hashes,
            seed: spec.seed,
            scheme,
            loss,
        })
    })
}

impl<P: Positions> Plain<P> {
    /// The index of each of the key's words, and its bit there.
    fn probes<K: Key>(&self, key: K) -> impl Iterator<Item = (usize, u64)> + use<P, K> {
        let positions = self
            .scheme
            .positions(key, self.seed, self.bits)
            .take(self.hashes as usize);
        positions.map(|bit| ((bit / 64) as usize, 1 << (bit % 64)))
    }
}

impl<P: Positions> Candidate for Plain<P> {
    fn insert<K: Key>(&mut self, key: K) {
        if self.loss != Some(Loss::DropsKeys)
            || Ideal.positions(key, !self.seed, 10_000).next() != Some(0)
        {
            self.probes(key)
                .for_each(|(word, bit)| self.words[word] |= bit);
        }
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.probes(key)
            .all(|(word, bit)| self.words[word] & bit != 0)
    }

    fn remove<K: Key>(&mut self, key: K) {
        self.probes(key)
            .for_each(|(word, bit)| self.words[word] &= !bit);
    }

    fn clear(&mut self) {
        self.words.fill(0);
    }

    fn size_in_bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        Some(model::exact_fpr(self.bits, self.hashes, keys))
    }

    fn current_fpr(&self) -> Option<f64> {
        let set: u64 = self
            .words
            .iter()
            .map(|word| u64::from(word.count_ones()))
            .sum();
        Some(libm::pow(set as f64 / self.bits as f64, self.hashes.into()))
    }
}
