use core::hint::select_unpredictable;
use core::ops::Range;

use maybeset_core::format::Variant;
use maybeset_core::pipeline::{distance, each_hash};
use maybeset_core::scatter::{Scatter, TELLING, Update};
use maybeset_core::words::{Words, update};
use maybeset_core::{BitGeometry, Geometry, Isa, scatter_methods, with_simd};

use crate::ClassicBuilder;

type Bits = Scatter<1>;

/// The geometry of a classic filter: m bits and k probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Classic(pub(crate) Bits);

struct SetBits;

impl Update for SetBits {
    #[inline(always)]
    fn change(bytes: &mut [u8], position: u64) -> bool {
        let (index, shift) = Bits::locate(position);
        update(bytes, index, |word| word | 1 << shift) >> shift & 1 == 0
    }
}

impl Geometry for Classic {
    type Builder = ClassicBuilder;
    const VARIANT: Variant = Variant::Classic;

    scatter_methods!("bits", SetBits);
}

impl BitGeometry for Classic {
    const CHAIN: Variant = Variant::Scalable;

    #[inline]
    fn lines_per_key(&self) -> u32 {
        self.hashes()
    }

    #[inline(always)]
    fn contains_unlikely(&self, _: Isa, bytes: &[u8], hash: u64) -> bool {
        self.0.contains_unlikely(bytes, hash)
    }

    #[inline(always)]
    fn for_each_position(&self, hash: u64, mut visit: impl FnMut(u64)) {
        for position in self.0.cells_of(hash) {
            visit(position);
        }
    }

    #[inline(always)]
    fn for_each_line(&self, hash: u64, mut visit: impl FnMut(usize)) {
        self.for_each_position(hash, |position| visit(Bits::byte_of(position)));
    }

    #[inline(always)]
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize)) {
        let first = self.0.cells_of(hash).take(TELLING as usize);
        first.map(Bits::byte_of).for_each(visit);
    }

    // A bit outside the part turns into no bit of its first word. That work hides behind the wait
    // for memory, which listing the part's own bits first would not.
    fn insert_part(&self, isa: Isa, part: &mut [u8], range: Range<usize>, hashes: &[u64]) {
        let (bits, first, len) = (self.0, range.start as u64 * 8, range.len() as u64 * 8);
        let own_cells = move |hash| {
            bits.cells_of(hash).map(move |position| {
                let position = position.wrapping_sub(first);
                select_unpredictable(position < len, (position, 1), (0, 0_u64))
            })
        };
        let share = u64::from(bits.hashes()) * len / bits.cells();
        let (prefetcher, distance) = (part.prefetcher(), distance(part.len(), share.max(1) as u32));
        with_simd!(isa, _ => each_hash(
            hashes,
            None,
            distance,
            #[inline(always)]
            |hash| own_cells(hash).for_each(|(position, _)| prefetcher.fetch(Bits::byte_of(position))),
            #[inline(always)]
            |hash| {
                for (position, bit) in own_cells(hash) {
                    let (index, shift) = Bits::locate(position);
                    update(part, index, |word| word | bit << shift);
                }
                false
            },
        ));
    }
}
