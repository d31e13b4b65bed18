//! Cells of four bits that count.

use maybeset_classic::{Cell, CountingCell, Probes, Update};
use maybeset_core::format::Variant;
use maybeset_core::{PastCapacity, Profile};

use crate::CountingBuilder;

/// A counter that gets here has lost count, so it stays.
const STUCK: u8 = 15;

/// The geometry of a counting filter: m counters and k probes.
pub type Counting = Probes<Counter>;

/// The cell of a counting filter. An insert adds one to it, and a removal takes one away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter;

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
    let byte = &mut bytes[Counting::byte_of(counter)];
    let entry = table[counter as usize % 2][usize::from(*byte)];
    *byte = entry as u8;
    entry & WAS_ZERO != 0
}

#[derive(Debug)]
pub struct CountUp;

impl Update for CountUp {
    #[inline(always)]
    fn change(bytes: &mut [u8], counter: u64) -> bool {
        step(&UP, bytes, counter)
    }
}

#[derive(Debug)]
pub struct CountDown;

impl Update for CountDown {
    #[inline(always)]
    fn change(bytes: &mut [u8], counter: u64) -> bool {
        step(&DOWN, bytes, counter)
    }

    const UNDO: Option<fn(&mut [u8], u64)> = Some(|bytes, counter| _ = step(&UP, bytes, counter));
}

impl Cell for Counter {
    type Builder = CountingBuilder;
    type Insert = CountUp;
    const PROFILE: Profile = Profile {
        variant: Variant::Counting,
        purpose: "removing keys, and merging",
        cell_name: "counters",
        past_capacity: PastCapacity::RateRises,
    };
    const BITS: u64 = 4;

    #[inline(always)]
    fn union(left: u8, right: u8) -> u8 {
        let low = ((left & STUCK) + (right & STUCK)).min(STUCK);
        let high = (left & !STUCK).saturating_add(right & !STUCK) & !STUCK;
        high | low
    }
}

impl CountingCell for Counter {
    type Remove = CountDown;
}
