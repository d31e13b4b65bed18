//! Reading the chain.

use maybeset_core::pipeline::{CHUNK, check_lengths, with_scratch};
use maybeset_core::{BitGeometry, Fixed, KeyHasher, Lookup, Target};

use crate::{Scalable, Stage};

/// Whether any of `stages` has `hash`. The newest is the largest, so a hit is likeliest there.
#[inline(always)]
pub(crate) fn any_has<F: Lookup>(stages: &[Stage<F>], hash: u64) -> bool {
    stages
        .iter()
        .rev()
        .any(|stage| stage.filter.contains_hash(stage.own(hash)))
}

/// Lends `work` the indices of those `hashes`, at most a chunk, that none of `stages` has, in
/// order, and two buffers as long as that list.
pub(crate) fn with_absent<F: Lookup, R>(
    stages: &[Stage<F>],
    hashes: &[u64],
    work: impl FnOnce(&[u16], &mut [u64], &mut [bool]) -> R,
) -> R {
    let len = hashes.len();
    with_scratch(len, |absent: &mut [u16]| {
        with_scratch(len, |own| {
            with_scratch(len, |found| {
                absent
                    .iter_mut()
                    .zip(0..)
                    .for_each(|(slot, index)| *slot = index);
                let mut left = len;
                for stage in stages.iter().rev() {
                    let (absent, own, found) =
                        (&mut absent[..left], &mut own[..left], &mut found[..left]);
                    gather(stage, hashes, absent, own);
                    stage.filter.contains_hashes(own, found);
                    left = 0;
                    for (index, &found) in found.iter().enumerate() {
                        absent[left] = absent[index];
                        left += usize::from(!found);
                    }
                }
                work(&absent[..left], &mut own[..left], &mut found[..left])
            })
        })
    })
}

/// Writes the stage's own hashes for the keys at `indices` to `own`.
#[inline(always)]
pub(crate) fn gather<F>(stage: &Stage<F>, hashes: &[u64], indices: &[u16], own: &mut [u64]) {
    for (own, &index) in own.iter_mut().zip(indices) {
        *own = stage.own(hashes[usize::from(index)]);
    }
}

impl<G: BitGeometry, S: AsRef<[u8]>> Lookup for Scalable<Fixed<G, S>> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        any_has(&self.stages, hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        answers.fill(true);
        for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            with_absent(&self.stages, hashes, |absent, _, _| {
                absent
                    .iter()
                    .for_each(|&index| answers[usize::from(index)] = false);
            });
        }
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
