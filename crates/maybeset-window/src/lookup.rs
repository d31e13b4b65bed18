//! Reading the ring.

use alloc::borrow::Cow;

use maybeset_core::kernel::Prefetcher;
use maybeset_core::kernel::pipeline::{check_lengths, distance};
use maybeset_core::kernel::stages::{Stage as _, any_has_many, goes_key_by_key};
use maybeset_core::variant::{BitGeometry, Geometry, MergeGeometry};
use maybeset_core::{KeyHash, KeyHasher, Lookup, Target, with_simd};

use crate::WindowFilter;
use crate::stage::{Stage, any_has};

impl<S: AsRef<[u8]>> WindowFilter<S> {
    /// Whether a batch is too short to repay a pass for each stage. If so, this starts loading its
    /// lines from the stages that are not in cache.
    #[inline(always)]
    pub(crate) fn starts_key_by_key(&self, hashes: &[u64]) -> bool {
        if !goes_key_by_key(hashes.len(), self.last().filter.as_bytes().len()) {
            return false;
        }
        for stage in &self.stages {
            let bytes = stage.filter.as_bytes();
            if distance(bytes.len(), 1) > 0 {
                let (geometry, prefetcher) = (stage.geometry(), Prefetcher::new(bytes));
                for &hash in hashes {
                    geometry.for_each_line(stage.own(hash), |offset| prefetcher.fetch(offset));
                }
            }
        }
        true
    }

    /// The distinct keys in the stage at `index` and in all others that put keys where it does, or
    /// none if one of those comes earlier. Their union has a renewed key only once.
    fn keys_in_stages_like(&self, index: usize) -> u64 {
        let (isa, stage) = (self.hasher.isa(), &self.stages[index]);
        let is_alike = |other: &&Stage<S>| {
            (other.position, other.geometry()) == (stage.position, stage.geometry())
        };
        if self.stages[..index].iter().any(|other| is_alike(&other)) {
            return 0;
        }
        let mut union = Cow::from(stage.filter.as_bytes());
        for other in self.stages[index + 1..].iter().filter(is_alike) {
            maybeset_blocked::Blocked::union(isa, union.to_mut(), other.filter.as_bytes());
        }
        stage.geometry().estimated_len(isa, &*union)
    }
}

impl<S: AsRef<[u8]>> Lookup for WindowFilter<S> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    #[inline]
    fn contains_unchecked(&self, hash: KeyHash) -> bool {
        with_simd!(self.hasher.isa(), _, isa => any_has(isa, &self.stages, hash.bits()))
    }

    fn contains_many_unchecked(&self, hashes: &[KeyHash], answers: &mut [bool]) {
        let hashes = KeyHash::bits_of(hashes);
        check_lengths(hashes.len(), answers.len());
        if !self.starts_key_by_key(hashes) {
            return any_has_many(self.hasher.isa(), &self.stages, hashes, answers);
        }
        with_simd!(self.hasher.isa(), _, isa => for (&hash, answer) in hashes.iter().zip(answers) {
            *answer = any_has(isa, &self.stages, hash);
        });
    }

    fn size_in_bytes(&self) -> u64 {
        let sizes = self.stages.iter().map(|stage| stage.filter.size_in_bytes());
        sizes.sum()
    }

    fn target(&self) -> Option<Target> {
        Some(self.plan.target)
    }

    fn expected_fpr(&self, keys: u64) -> f64 {
        self.plan.bound(self.stages[0].geometry(), keys)
    }

    /// It reads high when generations share keys, since they then pass the same strangers.
    fn current_fpr(&self) -> f64 {
        self.stages.iter().fold(0.0, |rate, stage| {
            rate + (1.0 - rate) * stage.filter.current_fpr()
        })
    }

    /// A key that was renewed counts once, unless a burst put it in stages of different sizes.
    fn estimated_len(&self) -> u64 {
        let (mut keys, mut reaching) = (0.0, 1.0_f64);
        for (index, stage) in self.stages.iter().enumerate() {
            // A stage sees only the keys that those before it in its generation did not pass.
            reaching = match stage.position {
                0 => 1.0,
                _ => reaching * (1.0 - self.stages[index - 1].filter.current_fpr()),
            };
            keys +=
                self.keys_in_stages_like(index) as f64 / reaching.max(1.0 - self.plan.target.fpr);
        }
        libm::round(keys) as u64
    }
}
