//! Finds every line end in a block of bytes, and the bytes that no line may have.
//!
//! Keys are short, so a search call for each line spends its time starting up and on a mispredicted
//! exit. This compares 64 bytes at once and turns the bit mask into offsets, mostly without a branch.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use memchr::memchr2;

/// Offsets written for each 64 bytes whether they are needed or not.
const UNROLL: usize = 8;

/// Appends to `ends` the offset just past each `terminator` in `bytes`, plus `base`.
pub(crate) fn find_line_ends(bytes: &[u8], terminator: u8, base: u32, ends: &mut Vec<u32>) {
    let (blocks, tail) = bytes.as_chunks::<64>();
    dispatch!(Level::new(), simd => scan_blocks(simd, blocks, terminator, base, ends));
    let tail_ends = (base + 64 * blocks.len() as u32 + 1..).zip(tail);
    ends.extend(
        tail_ends
            .filter(|(_, byte)| **byte == terminator)
            .map(|(end, _)| end),
    );
}

#[inline(always)]
fn scan_blocks<S: Simd>(
    simd: S,
    blocks: &[[u8; 64]],
    terminator: u8,
    base: u32,
    ends: &mut Vec<u32>,
) {
    let mut first_end = base + 1;
    for block in blocks {
        let mut found = u8x64::from_slice(simd, block)
            .simd_eq(terminator)
            .to_bitmask();
        let total = ends.len() + found.count_ones() as usize;
        loop {
            let mut offsets = [0; UNROLL];
            for offset in &mut offsets {
                *offset = first_end + found.trailing_zeros();
                found &= found.wrapping_sub(1);
            }
            ends.extend_from_slice(&offsets);
            if found == 0 {
                break;
            }
        }
        ends.truncate(total);
        first_end += 64;
    }
}

/// The offset of the first NUL, or of the first CR that is no part of a line end. The last byte is
/// not looked at.
pub(crate) fn find_stray_byte(lines: &[u8]) -> Option<usize> {
    let first = memchr2(0, b'\r', lines)?;
    let is_stray = |(&byte, &next): (&u8, &u8)| {
        (byte == 0) | ((byte == b'\r') & (next != b'\n') & (next != b'\r'))
    };
    let mut pairs = lines[first..].iter().zip(&lines[first + 1..]);
    // Every line of a CRLF file gets here. A loop with no early exit is vectorised.
    let has_stray = pairs.clone().fold(false, |any, pair| any | is_stray(pair));
    has_stray.then(|| pairs.position(is_stray).map(|offset| first + offset))?
}
