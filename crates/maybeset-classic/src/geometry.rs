use core::ops::Range;

use maybeset_core::format::Variant;
use maybeset_core::pipeline::{CHUNK, distance, each_hash, with_scratch};
use maybeset_core::scatter::Scatter;
use maybeset_core::words::{Words, update};
use maybeset_core::{BitGeometry, Geometry, Isa, scatter_methods, with_simd};

use crate::ClassicBuilder;

type Bits = Scatter<1>;

/// The geometry of a classic filter: m bits and k probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Classic(pub(crate) Bits);

/// Sets a bit, and returns a word whose lowest bit is what it was.
#[inline(always)]
fn set(bytes: &mut [u8], position: u64) -> u64 {
    let (index, shift) = Bits::locate(position);
    update(bytes, index, |word| word | 1 << shift) >> shift
}

impl Geometry for Classic {
    type Builder = ClassicBuilder;
    const VARIANT: Variant = Variant::Classic;

    scatter_methods!("bits");

    #[inline(always)]
    fn insert(&self, _: Isa, bytes: &mut [u8], hash: u64) -> bool {
        let mut all_were_set = 1;
        self.0
            .for_each_cell(hash, |position| all_were_set &= set(bytes, position));
        all_were_set == 0
    }

    fn insert_many(
        &self,
        isa: Isa,
        bytes: &mut [u8],
        hashes: &[u64],
        was_new: Option<&mut [bool]>,
    ) {
        let classic = *self;
        with_simd!(isa, _ => classic.0.update_each(
            bytes,
            hashes,
            was_new,
            #[inline(always)]
            |bytes, hash| classic.insert(isa, bytes, hash),
        ));
    }
}

impl BitGeometry for Classic {
    const CHAIN: Variant = Variant::Scalable;

    #[inline]
    fn lines_per_key(&self) -> u32 {
        self.hashes()
    }

    #[inline(always)]
    fn for_each_position(&self, hash: u64, visit: impl FnMut(u64)) {
        self.0.for_each_cell(hash, visit);
    }

    #[inline(always)]
    fn for_each_line(&self, hash: u64, mut visit: impl FnMut(usize)) {
        self.0
            .for_each_cell(hash, |position| visit(Bits::byte_of(position)));
    }

    fn contains_many_words<W>(&self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized,
    {
        self.0.contains_many(isa, words, hashes, answers);
    }

    fn insert_part(&self, isa: Isa, part: &mut [u8], range: Range<usize>, hashes: &[u64]) {
        let (bits, first, len) = (self.0, range.start as u64 * 8, range.len() as u64 * 8);
        let (prefetcher, distance) = (part.prefetcher(), distance(part.len(), 1));
        with_scratch(CHUNK, |own: &mut [u64]| {
            with_simd!(isa, _ => for hashes in hashes.chunks(CHUNK / bits.hashes() as usize) {
                let mut count = 0;
                for &hash in hashes {
                    bits.for_each_cell(hash, |position| {
                        own[count] = position.wrapping_sub(first);
                        count += usize::from(own[count] < len);
                    });
                }
                let fetch = |position| prefetcher.fetch(Bits::byte_of(position));
                each_hash(&own[..count], None, distance, fetch, |position| set(part, position) == 0);
            });
        });
    }
}
