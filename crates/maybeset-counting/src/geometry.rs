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

/// Moves `counter` by `table`. True if it was zero.
#[inline(always)]
fn step(table: &[[u16; 256]; 2], bytes: &mut [u8], counter: u64) -> bool {
    let byte = &mut bytes[Counters::byte_of(counter)];
    let entry = table[counter as usize % 2][usize::from(*byte)];
    *byte = entry as u8;
    entry & WAS_ZERO != 0
}

struct CountUp;

impl Update for CountUp {
    #[inline(always)]
    fn change(bytes: &mut [u8], counter: u64) -> bool {
        step(&UP, bytes, counter)
    }
}

struct CountDown;

impl Update for CountDown {
    #[inline(always)]
    fn change(bytes: &mut [u8], counter: u64) -> bool {
        step(&DOWN, bytes, counter)
    }

    const UNDO: Option<fn(&mut [u8], u64)> = Some(|bytes, counter| _ = step(&UP, bytes, counter));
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
    fn remove(&self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        self.0.update::<CountDown>(isa, bytes, hash)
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
