//! The classic filter in plain code. The tuned kernels are tested against it.

use alloc::{vec, vec::Vec};

use bitvec::{order::Lsb0, vec::BitVec};
use maybeset_core::variant::Reference;

use crate::ClassicFilter;

/// The k cells, out of m, that a hash picks.
///
/// The hash's two halves start a sequence of 32-bit terms, and each term is scaled from 2^32 down
/// to m. Above 2^24 cells one term is too coarse, so the next one adds 32 more bits.
pub fn probes(hash: u64, m: u64, k: u32) -> Vec<usize> {
    let (mut this, mut next) = ((hash >> 32) as u32, hash as u32);
    let mut cells = Vec::new();
    for _ in 0..k {
        let low_bits = if m > 1 << 24 { next } else { 0 };
        let fraction = u128::from(this) << 32 | u128::from(low_bits);
        cells.push(((fraction * u128::from(m)) >> 64) as usize);
        (this, next) = (next, this.wrapping_add(next.wrapping_mul(0x9e37_79b1)));
    }
    cells
}

/// m bits, of which each key sets k.
#[derive(Debug)]
pub struct PlainClassic {
    bits: BitVec<u8, Lsb0>,
    m: u64,
    k: u32,
}

impl Reference<ClassicFilter> for PlainClassic {
    fn insert(&mut self, hash: u64) -> bool {
        let was_new = !self.contains(hash);
        for position in probes(hash, self.m, self.k) {
            self.bits.set(position, true);
        }
        was_new
    }

    fn contains(&self, hash: u64) -> bool {
        probes(hash, self.m, self.k)
            .into_iter()
            .all(|position| self.bits[position])
    }

    fn copy_of(filter: &ClassicFilter) -> Self {
        Self {
            bits: BitVec::from_vec(filter.as_bytes().to_vec()),
            m: filter.shape().cells(),
            k: filter.shape().hashes(),
        }
    }

    fn payloads(&self) -> Vec<Vec<u8>> {
        vec![self.bits.as_raw_slice().to_vec()]
    }
}
