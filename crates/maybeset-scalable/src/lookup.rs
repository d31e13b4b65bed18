//! Reading the chain.

use maybeset_core::kernel::Isa;
use maybeset_core::kernel::pipeline::{check_lengths, distance};
use maybeset_core::kernel::stages::{Stage as _, any_has_many, goes_key_by_key};
use maybeset_core::kernel::words::Words;
use maybeset_core::variant::Geometry;
use maybeset_core::{KeyHash, KeyHasher, Lookup, Target, with_simd};

use crate::{Scalable, Stage};
use crate::{StageFilter, StageGeometry};

/// Whether any of `stages` has `hash`. The newest is the largest, so a hit is likeliest there.
#[inline(always)]
pub(crate) fn any_has<F: StageFilter>(isa: Isa, stages: &[Stage<F>], hash: u64) -> bool {
    let mut found = false;
    for stage in stages.iter().rev() {
        found = stage
            .geometry()
            .or_has(found, isa, stage.filter.words(), stage.own(hash));
    }
    found
}

impl<F: StageFilter> Scalable<F> {
    #[inline(always)]
    pub(crate) fn goes_key_by_key(&self, keys: usize) -> bool {
        let largest = self
            .stages
            .last()
            .map_or(0, |last| last.filter.words().byte_len());
        goes_key_by_key(keys, largest)
    }

    /// Starts loading the lines that a short batch will look at first, in the stages that are not
    /// in cache.
    #[inline(always)]
    pub(crate) fn prefetch(&self, hashes: &[u64]) {
        let stages = self.stages.iter().rev();
        for stage in stages.take_while(|stage| distance(stage.filter.words().byte_len(), 1) > 0) {
            let prefetcher = stage.filter.words().prefetcher();
            for &hash in hashes {
                let geometry = stage.geometry();
                geometry.for_first_lines(stage.own(hash), |offset| prefetcher.fetch(offset));
            }
        }
    }
}

impl<F: StageFilter> Lookup for Scalable<F> {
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
        if self.goes_key_by_key(hashes.len()) {
            return with_simd!(self.hasher.isa(), _, isa => {
                self.prefetch(hashes);
                for (&hash, answer) in hashes.iter().zip(answers) {
                    *answer = any_has(isa, &self.stages, hash);
                }
            });
        }
        any_has_many(self.hasher.isa(), &self.stages, hashes, answers);
    }

    fn size_in_bytes(&self) -> u64 {
        self.stages
            .iter()
            .map(|stage| stage.filter.size_in_bytes())
            .sum()
    }

    fn target(&self) -> Option<Target> {
        Some(self.plan.target())
    }

    fn expected_fpr(&self, keys: u64) -> f64 {
        self.plan.bound(keys)
    }

    fn current_fpr(&self) -> f64 {
        // 1 - (1 - a)(1 - b), in a form that keeps rates below 1e-16.
        self.stages.iter().fold(0.0, |rate, stage| {
            rate + (1.0 - rate) * stage.filter.current_fpr()
        })
    }

    // A stage sees only the keys that those before it did not pass as false positives.
    fn estimated_len(&self) -> u64 {
        let (mut keys, mut reaching) = (0.0, 1.0_f64);
        for stage in &self.stages {
            let seen = stage.filter.estimated_len();
            keys += seen as f64 / reaching.max(1.0 - self.plan.target().fpr);
            reaching *= 1.0 - stage.geometry().fpr(seen);
        }
        libm::round(keys) as u64
    }
}
