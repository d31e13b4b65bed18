use maybeset_core::format::Variant;
use maybeset_core::scatter::{Scatter, Update};
use maybeset_core::words::combine;
use maybeset_core::{CountingGeometry, Geometry, Isa, scatter_methods};

use crate::CountingBuilder;

type Counters = Scatter<4>;

/// A counter that gets here has lost count, so it stays.
const STUCK: u8 = 15;

/// The geometry of a counting filter: m counters and k probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counting(pub(crate) Counters);

/// What a byte becomes when its low (row 0) or high (row 1) counter moves by `step`. In the high
/// half of an entry is whether that counter was zero. One load replaces a dozen shifts and tests.
const fn transitions(step: i8) -> [[u16; 256]; 2] {
    let mut table = [[0; 256]; 2];
    let mut entry = 0;
    while entry < 512 {
        let (half, byte) = (entry / 256, entry as u8);
        let count = byte >> (4 * half) & STUCK;
        let stays = count == STUCK || (count == 0 && step < 0);
        let next = if stays {
            byte
        } else {
            byte.wrapping_add_signed(step << (4 * half))
        };
        table[half][byte as usize] = next as u16 | if count == 0 { WAS_ZERO } else { 0 };
        entry += 1;
    }
    table
}

const WAS_ZERO: u16 = 1 << 8;
static UP: [[u16; 256]; 2] = transitions(1);
static DOWN: [[u16; 256]; 2] = transitions(-1);

#[inline(always)]
fn step(table: &[[u16; 256]; 2], bytes: &mut [u8], counter: u64) -> u16 {
    let byte = &mut bytes[Counters::byte_of(counter)];
    let entry = table[counter as usize % 2][usize::from(*byte)];
    *byte = entry as u8;
    entry
}

struct CountUp;

impl Update for CountUp {
    const IS_PER_CELL: bool = true;

    #[inline(always)]
    fn apply(bytes: &mut [u8], counters: impl Iterator<Item = u64>) -> bool {
        let mut seen = 0;
        for counter in counters {
            seen |= step(&UP, bytes, counter);
        }
        seen & WAS_ZERO != 0
    }
}

/// Checking first would not do: a key can probe one counter twice, and is absent if that counter
/// holds 1. So it counts down at once, notes which probes found a zero, and undoes the others.
struct CountDown;

impl Update for CountDown {
    const IS_PER_CELL: bool = false;

    #[inline(always)]
    fn apply(bytes: &mut [u8], counters: impl ExactSizeIterator<Item = u64> + Clone) -> bool {
        let mut zeros = 0_u64;
        for counter in counters.clone() {
            zeros = zeros << 1 | u64::from(step(&DOWN, bytes, counter) >> 8);
        }
        if zeros != 0 {
            undo_removal(bytes, counters, zeros);
        }
        zeros == 0
    }
}

/// `zeros` has a bit for each probe, the first one highest, set where nothing was taken.
#[inline(never)]
fn undo_removal(bytes: &mut [u8], counters: impl ExactSizeIterator<Item = u64>, zeros: u64) {
    let mut probes_left = counters.len();
    for counter in counters {
        probes_left -= 1;
        let byte = &mut bytes[Counters::byte_of(counter)];
        let restored = UP[counter as usize % 2][usize::from(*byte)] as u8;
        *byte = core::hint::select_unpredictable(zeros >> probes_left & 1 == 0, restored, *byte);
    }
}

impl Geometry for Counting {
    type Builder = CountingBuilder;
    const VARIANT: Variant = Variant::Counting;
    const CELL_BITS: u64 = 4;

    scatter_methods!("counters", CountUp);

    fn union(isa: Isa, into: &mut [u8], from: &[u8]) {
        combine(isa, into, from, |a, b| {
            let low = ((a & STUCK) + (b & STUCK)).min(STUCK);
            let high = (a & !STUCK).saturating_add(b & !STUCK) & !STUCK;
            high | low
        });
    }
}

impl CountingGeometry for Counting {
    #[inline(always)]
    fn remove(&self, bytes: &mut [u8], hash: u64) -> bool {
        self.0.update::<CountDown>(bytes, hash)
    }

    fn remove_many(
        &self,
        isa: Isa,
        bytes: &mut [u8],
        hashes: &[u64],
        removed: Option<&mut [bool]>,
    ) {
        self.0.update_many::<CountDown>(isa, bytes, hashes, removed);
    }
}
