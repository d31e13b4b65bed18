//! The tuned kernels against the plain form of the algorithm.

use core::fmt::Debug;
use std::{vec, vec::Vec};

use super::Subject;
use crate::variant::Reference;
use crate::{KeyHash, Lookup, split_mix};

/// Single and batch calls on `filter` give the answers and the contents of the plain filter `R`.
pub fn check_reference<F: Subject, R: Reference<F>>(mut filter: F) {
    let mut plain = R::copy_of(&filter);
    let bits = Vec::from_iter((0..301).map(|index| split_mix(4, index % 290)));
    let hashes: &[KeyHash] = bytemuck::cast_slice(&bits);

    for &hash in &hashes[..10] {
        assert_eq!(
            filter.insert_unchecked(hash),
            plain.insert(hash.bits()),
            "{filter:?}"
        );
    }
    filter.insert_many_unchecked(&hashes[10..71], None);
    for &hash in &bits[10..71] {
        plain.insert(hash);
    }
    let mut was_new = [false; 131];
    filter.insert_many_unchecked(&hashes[60..191], Some(&mut was_new));
    let expected = bits[60..191].iter().map(|&hash| plain.insert(hash));
    assert!(
        expected.eq(was_new) && filter.payloads() == plain.payloads(),
        "{filter:?}"
    );
    check_lookups(&filter, &bits, |hash| plain.contains(hash));
}

/// Single lookups of `hashes`, of which there are at least 48, and batches of either side of each
/// length at which a kernel changes, answer as `is_present` does.
pub fn check_lookups(
    filter: &(impl Lookup + Debug),
    hashes: &[u64],
    is_present: impl Fn(u64) -> bool,
) {
    let present = Vec::from_iter(hashes.iter().map(|&hash| is_present(hash)));
    let hashes: &[KeyHash] = bytemuck::cast_slice(hashes);
    for len in [5, 23, 24, 31, 32, 47, 48, hashes.len()] {
        let (start, mut answers) = ((hashes.len() - len) * 2 / 3, vec![false; len]);
        filter.contains_many_unchecked(&hashes[start..][..len], &mut answers);
        assert_eq!(answers, present[start..][..len], "{filter:?}");
    }
    for (&hash, present) in hashes.iter().zip(present) {
        assert_eq!(filter.contains_unchecked(hash), present, "{filter:?}");
    }
}
