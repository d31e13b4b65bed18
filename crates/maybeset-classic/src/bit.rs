//! Cells of one bit: the classic filter.

use core::hint::select_unpredictable;
use core::ops::Range;

use maybeset_core::format::Variant;
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::pipeline::{distance, each_hash};
use maybeset_core::kernel::words::{Words, update};
use maybeset_core::variant::BitGeometry;
use maybeset_core::{PastCapacity, Profile, with_simd};

use crate::{Cell, ClassicBuilder, Probes, Update};

/// The geometry of a classic filter: m bits and k probes.
pub type Classic = Probes<Bit>;

/// The cell of a classic filter. An insert sets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bit;

impl Cell for Bit {
    type Builder = ClassicBuilder;
    type Insert = Self;
    const PROFILE: Profile = Profile {
        variant: Variant::Classic,
        purpose: "the smallest Bloom filter",
        cell_name: "bits",
        past_capacity: PastCapacity::RateRises,
    };
    const BITS: u64 = 1;

    #[inline(always)]
    fn union(left: u8, right: u8) -> u8 {
        left | right
    }
}

impl Update for Bit {
    #[inline(always)]
    fn change(bytes: &mut [u8], position: u64) -> bool {
        let (index, shift) = Classic::locate(position);
        update(bytes, index, |word| word | 1 << shift) >> shift & 1 == 0
    }
}

impl BitGeometry for Classic {
    #[inline(always)]
    fn for_each_position(&self, hash: u64, mut visit: impl FnMut(u64)) {
        for position in self.cells_of(hash) {
            visit(position);
        }
    }

    #[inline(always)]
    fn for_each_line(&self, hash: u64, mut visit: impl FnMut(usize)) {
        self.for_each_position(hash, |position| visit(Self::byte_of(position)));
    }

    fn part_alignment(&self) -> Option<usize> {
        None
    }

    // A bit outside the part turns into no bit of its first word. That work hides behind the wait
    // for memory, which listing the part's own bits first would not.
    fn insert_part(&self, isa: Isa, part: &mut [u8], range: Range<usize>, hashes: &[u64]) {
        let (bits, first, len) = (*self, range.start as u64 * 8, range.len() as u64 * 8);
        let own_cells = move |hash| {
            bits.cells_of(hash).map(move |position| {
                let position = position.wrapping_sub(first);
                select_unpredictable(position < len, (position, 1), (0, 0_u64))
            })
        };
        let share = u64::from(bits.k) * len / bits.cells;
        let (prefetcher, distance) = (part.prefetcher(), distance(part.len(), share.max(1) as u32));
        with_simd!(isa, _ => each_hash(
            hashes,
            None,
            distance,
            #[inline(always)]
            |hash| own_cells(hash).for_each(|(position, _)| prefetcher.fetch(Self::byte_of(position))),
            #[inline(always)]
            |hash| {
                for (position, bit) in own_cells(hash) {
                    let (index, shift) = Self::locate(position);
                    update(part, index, |word| word | bit << shift);
                }
                false
            },
        ));
    }
}
