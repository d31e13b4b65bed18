//! Dropping settled keys from a batch without a branch.
//!
//! A batch is a table whose first column holds each row's owner: its key's index plus one, or zero
//! once the key is settled.

use fearless_simd::prelude::*;

/// Makes row `i` belong to key `i`.
#[inline(always)]
pub fn number_rows<T: From<u32>>(owners: &mut [T]) {
    for (index, owner) in owners.iter_mut().enumerate() {
        *owner = T::from(index as u32 + 1);
    }
}

/// Moves those of the first `len` rows whose first column is not zero to the front, in order, and
/// counts them. Each column has room for `len` rounded up to whole vectors.
///
/// This is a pass of its own: in the loop that tests the keys, each load would wait to learn where
/// the stores before it go.
#[inline(always)]
pub fn retain<S: Simd, V: SimdInt<S>, const COLUMNS: usize>(
    simd: S,
    len: usize,
    columns: [&mut [V::Element]; COLUMNS],
) -> usize {
    let (zero, padded) = (V::Element::default(), len.next_multiple_of(V::LEN));
    columns[0][len..padded].fill(zero);
    let mut columns = columns.map(|column| &mut column[..padded]);
    let mut kept = 0;
    for group in 0..padded / V::LEN {
        let start = group * V::LEN;
        let mut packed = [V::splat(simd, zero); COLUMNS];
        let keep = V::from_slice(simd, &columns[0][start..][..V::LEN]).simd_ne(zero);
        for (packed, column) in packed.iter_mut().zip(&columns) {
            *packed = V::from_slice(simd, &column[start..][..V::LEN]).compress(keep);
        }
        for (packed, column) in packed.iter().zip(&mut columns) {
            packed.store_slice(&mut column[kept..][..V::LEN]);
        }
        kept += keep.to_bitmask().count_ones() as usize;
    }
    kept
}

/// Gives the keys of these owners the answer `survived`, and all others its opposite.
#[inline(always)]
pub fn mark_survivors<T: Copy + Into<u64>>(owners: &[T], answers: &mut [bool], survived: bool) {
    answers.fill(!survived);
    for &owner in owners {
        answers[owner.into() as usize - 1] = survived;
    }
}
