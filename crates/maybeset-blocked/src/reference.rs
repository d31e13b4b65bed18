//! The blocked filter in plain code. The tuned kernels are tested against it.

use alloc::{vec, vec::Vec};

use maybeset_core::variant::Reference;

use crate::kernel::remix;
use crate::lanes::SALTS;
use crate::{BlockedFilter, Layout};

/// Blocks of bits, of which each key sets k in one block.
#[derive(Debug)]
pub struct PlainBlocked {
    bytes: Vec<u8>,
    layout: Layout,
    k: u64,
}

/// A number below `range`, by the high bits of `hash`.
fn scale(hash: u64, range: u64) -> u64 {
    ((u128::from(hash) * u128::from(range)) >> 64) as u64
}

/// Bit number `j` of a key, counted from the start of its block.
fn bit_in_block(layout: Layout, hash: u64, j: u64) -> u64 {
    // A lane's bit is the top of the 32-bit product of a hash and that lane's salt.
    let salted = |hash: u64| u64::from((hash as u32).wrapping_mul(SALTS[j as usize]));
    match layout {
        Layout::Free => (0..=j).fold(hash, |hash, _| remix(hash)) >> 55,
        Layout::Lanes4x64 => 64 * j + (salted(hash) >> 26),
        Layout::Lanes16x32 => 32 * j + (salted(remix(hash) >> (j % 2 * 32)) >> 27),
        // Half of the lane is in each half of the line, which suits 256-bit vectors.
        Layout::Lanes8x64 | Layout::MultiLine => {
            let bit = salted(hash) >> 26;
            256 * (bit / 32) + 32 * j + 31 - bit % 32
        }
    }
}

impl PlainBlocked {
    fn positions(&self, hash: u64) -> Vec<usize> {
        let (m, block_bits) = (self.bytes.len() as u64 * 8, self.layout.block_bits());
        if self.layout == Layout::MultiLine {
            return self.positions_in_several_lines(hash);
        }
        let start = scale(hash, m / block_bits) * block_bits;
        Vec::from_iter((0..self.k).map(|j| (start + bit_in_block(self.layout, hash, j)) as usize))
    }

    /// The hash picks a region, and each remix of it a line in the next part of that region.
    fn positions_in_several_lines(&self, hash: u64) -> Vec<usize> {
        let (lines, parts) = (self.bytes.len() as u64 / 64, self.k / 8);
        let regions = (lines / parts).div_ceil(256);
        let part_lines = lines / parts / regions;
        let (mut positions, mut remixed) = (Vec::new(), hash);
        for part in 0..parts {
            remixed = remix(remixed);
            let first_line = (scale(hash, regions) * parts + part) * part_lines;
            let line = first_line + scale(remixed >> 32 << 32, part_lines);
            let bits = (0..8).map(|j| bit_in_block(self.layout, remixed ^ remixed >> 32, j));
            positions.extend(bits.map(|bit| (512 * line + bit) as usize));
        }
        positions
    }
}

impl Reference<BlockedFilter> for PlainBlocked {
    fn insert(&mut self, hash: u64) -> bool {
        let was_new = !self.contains(hash);
        for position in self.positions(hash) {
            self.bytes[position / 8] |= 1 << (position % 8);
        }
        was_new
    }

    fn contains(&self, hash: u64) -> bool {
        let is_set = |position: usize| self.bytes[position / 8] >> (position % 8) & 1 == 1;
        self.positions(hash).into_iter().all(is_set)
    }

    fn copy_of(filter: &BlockedFilter) -> Self {
        Self {
            bytes: filter.as_bytes().to_vec(),
            layout: filter.shape().geometry().layout(),
            k: filter.shape().hashes().into(),
        }
    }

    fn payloads(&self) -> Vec<Vec<u8>> {
        vec![self.bytes.clone()]
    }
}
