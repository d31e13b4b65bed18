//! Looking keys up.

use maybeset_core::kernel::packed::{gather, keys_per_pass, reduce_small};
use maybeset_core::kernel::pipeline::{check_lengths, with_columns};
use maybeset_core::variant::model::collision_fpr;
use maybeset_core::{KeyHash, KeyHasher, Lookup, Target, with_simd};

use crate::FuseFilter;
use crate::layout::scrambled;
use crate::model::exact_fpr;

impl<S: AsRef<[u8]>> FuseFilter<S> {
    /// Looks the hashes up in the table. Each column has room for them.
    #[inline(always)]
    fn are_in_table(&self, hashes: &[u64], answers: &mut [bool], columns: [&mut [u64]; 3]) {
        let (layout, attempt, largest) = (self.layout, self.attempt, self.largest);
        let (answers, [a, b, c]) = (&mut answers[..hashes.len()], columns);
        let (a, b, c) = (
            &mut a[..hashes.len()],
            &mut b[..hashes.len()],
            &mut c[..hashes.len()],
        );
        for (row, &hash) in hashes.iter().enumerate() {
            let hash = scrambled(hash, attempt);
            let slots = layout.slots_from(reduce_small(hash, layout.starts as u32), hash);
            (a[row], b[row], c[row]) = (
                layout.position(slots[0]),
                layout.position(slots[1]),
                layout.position(slots[2]),
            );
        }
        for column in [&mut *a, &mut *b, &mut *c] {
            gather(self.table.as_ref(), column);
        }
        for (row, &hash) in hashes.iter().enumerate() {
            let difference = layout.difference(scrambled(hash, attempt), a[row] ^ b[row] ^ c[row]);
            answers[row] = (difference == 0) & (hash <= largest);
        }
    }

    #[cold]
    fn was_added(&self, hash: u64) -> bool {
        self.added.contains(hash)
    }
}

impl<S: AsRef<[u8]>> Lookup for FuseFilter<S> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    #[inline(always)]
    fn contains_unchecked(&self, hash: KeyHash) -> bool {
        let (table, hash) = (self.table.as_ref(), hash.bits());
        if !self.added.is_empty() && self.was_added(hash) {
            return true;
        }
        hash <= self.largest && self.layout.mismatch(table, scrambled(hash, self.attempt)) == 0
    }

    fn contains_many_unchecked(&self, hashes: &[KeyHash], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        let (hashes, step) = (KeyHash::bits_of(hashes), keys_per_pass(self.table.as_ref()));
        with_columns(hashes.len().min(step), |[a, b, c]| {
            let passes = hashes.chunks(step).zip(answers.chunks_mut(step));
            with_simd!(self.hasher.isa(), _ => for (hashes, answers) in passes {
                self.are_in_table(hashes, answers, [a, b, c]);
            });
        });
        if !self.added.is_empty() {
            for (answer, &hash) in answers.iter_mut().zip(hashes) {
                *answer = *answer || self.was_added(hash);
            }
        }
    }

    fn size_in_bytes(&self) -> u64 {
        self.layout.size_in_bytes() + self.added.size_in_bytes()
    }

    fn target(&self) -> Option<Target> {
        Some(self.target)
    }

    fn expected_fpr(&self, keys: u64) -> f64 {
        (exact_fpr(self.layout.bits, keys) + collision_fpr(keys)).min(1.0)
    }

    fn current_fpr(&self) -> f64 {
        self.largest as f64 * libm::exp2(-f64::from(64 + self.layout.bits))
    }

    fn estimated_len(&self) -> u64 {
        self.len()
    }
}
