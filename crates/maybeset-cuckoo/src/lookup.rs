//! Looking keys up, and reading the rate from the table.

use maybeset_core::kernel::Prefetcher;
use maybeset_core::kernel::packed::{fetch_bits, gather, keys_per_pass};
use maybeset_core::kernel::pipeline::{check_lengths, distance, each_index, with_columns};
use maybeset_core::variant::model::{collision_fpr, estimated_keys};
use maybeset_core::{KeyHash, KeyHasher, Lookup, Target, with_simd};

use crate::CuckooFilter;
use crate::bucket::{Buckets, Word, with_buckets};
use crate::layout::{Layout, Located, Place, SLOTS};
use crate::model::{classes, exact_fpr};

impl<W: Word> Buckets<'_, W> {
    /// Whether either bucket has the fingerprint. Both are searched, since a branch between them
    /// would be mispredicted for many keys.
    #[inline(always)]
    pub(crate) fn either_has(&self, [first, second]: [W; 2], fingerprint: u64) -> bool {
        self.matches(first, fingerprint) | self.matches(second, fingerprint) != W::ZERO
    }

    #[inline(always)]
    fn holds(&self, table: &[u8], [first, second, fingerprint]: Located) -> bool {
        self.either_has(
            [self.read(table, first), self.read(table, second)],
            fingerprint,
        )
    }

    /// The number of classes in the table. Each is counted at its first copy.
    fn count_classes(&self, table: &[u8]) -> u64 {
        let mut count = 0;
        for bucket in 0..self.layout.buckets {
            let word = self.read(table, self.layout.position(bucket));
            let slots: [u64; SLOTS as usize] =
                core::array::from_fn(|slot| self.slot(word, slot as u32));
            for (slot, &fingerprint) in slots.iter().enumerate() {
                let partner = self
                    .layout
                    .partner(Place {
                        bucket,
                        fingerprint,
                    })
                    .bucket;
                let earlier = self.read(table, self.layout.position(partner.min(bucket)));
                let is_repeat = slots[..slot].contains(&fingerprint)
                    | (partner < bucket) & (self.matches(earlier, fingerprint) != W::ZERO);
                count += u64::from((fingerprint != 0) & !is_repeat);
            }
        }
        count
    }
}

/// Looks the hashes up in the table. Each column has room for them.
#[inline(always)]
fn holds_many(
    layout: Layout,
    table: &[u8],
    hashes: &[u64],
    answers: &mut [bool],
    [first, second, fingerprints]: [&mut [u64]; 3],
) {
    let len = answers.len();
    let (first, second, fingerprints) = (
        &mut first[..len],
        &mut second[..len],
        &mut fingerprints[..len],
    );
    layout.locate_many(hashes, [first, second, fingerprints]);
    if layout.is_narrow() {
        gather(table, first);
        gather(table, second);
        let buckets = Buckets::<u64>::new(&layout);
        for row in 0..len {
            answers[row] = buckets.either_has([first[row], second[row]], fingerprints[row]);
        }
    } else {
        each_index(
            len,
            Some(answers),
            distance(table.len(), 2),
            #[inline(always)]
            |row| {
                for position in [first[row], second[row]] {
                    fetch_bits(Prefetcher::new(table), position, size_of::<u128>());
                }
            },
            #[inline(always)]
            |row| {
                Buckets::<u128>::new(&layout)
                    .holds(table, [first[row], second[row], fingerprints[row]])
            },
        );
    }
}

impl<S: AsRef<[u8]>> CuckooFilter<S> {
    #[cold]
    fn overflow_has(&self, hash: u64) -> bool {
        self.overflow
            .contains(self.layout.class(self.layout.place(hash)))
    }

    /// The classes that have a key, in the table or outside it.
    fn classes_in_use(&self) -> u64 {
        let table = self.table.as_ref();
        with_buckets!(self.layout, buckets => {
            let places = self.overflow.iter().map(|(class, _)| self.layout.place_of_class(class));
            let outside = places.filter(|&place| {
                let both = [place, self.layout.partner(place)].map(|place| buckets.of(table, place));
                !buckets.either_has(both, place.fingerprint)
            });
            buckets.count_classes(table) + outside.count() as u64
        })
    }

    fn classes(&self) -> f64 {
        classes(self.layout.buckets, self.layout.bits)
    }
}

impl<S: AsRef<[u8]>> Lookup for CuckooFilter<S> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    #[inline(always)]
    fn contains_unchecked(&self, hash: KeyHash) -> bool {
        if !self.overflow.is_empty() && self.overflow_has(hash.bits()) {
            return true;
        }
        let (table, key) = (self.table.as_ref(), self.layout.locate(hash.bits()));
        with_buckets!(self.layout, buckets => buckets.holds(table, key))
    }

    fn contains_many_unchecked(&self, hashes: &[KeyHash], answers: &mut [bool]) {
        check_lengths(hashes.len(), answers.len());
        let (table, hashes) = (self.table.as_ref(), KeyHash::bits_of(hashes));
        let step = keys_per_pass(table);
        with_columns(hashes.len().min(step), |[a, b, c]| {
            let passes = hashes.chunks(step).zip(answers.chunks_mut(step));
            with_simd!(self.hasher.isa(), _ => for (hashes, answers) in passes {
                holds_many(self.layout, table, hashes, answers, [a, b, c]);
            });
        });
        if !self.overflow.is_empty() {
            for (answer, &hash) in answers.iter_mut().zip(hashes) {
                *answer = *answer || self.overflow_has(hash);
            }
        }
    }

    fn size_in_bytes(&self) -> u64 {
        self.layout.size_in_bytes() + self.overflow.size_in_bytes()
    }

    fn target(&self) -> Option<Target> {
        Some(self.target)
    }

    fn expected_fpr(&self, keys: u64) -> f64 {
        (exact_fpr(self.layout.buckets, self.layout.bits, keys) + collision_fpr(keys)).min(1.0)
    }

    fn current_fpr(&self) -> f64 {
        (self.classes_in_use() as f64 / self.classes()).min(1.0)
    }

    fn estimated_len(&self) -> u64 {
        let (classes, in_use) = (self.classes(), self.classes_in_use());
        estimated_keys(classes as u64, in_use, libm::log1p(-1.0 / classes)).min(self.len())
    }
}
