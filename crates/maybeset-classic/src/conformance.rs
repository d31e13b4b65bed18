//! Tests of the kernels for any cell, against that cell's plain filter. Needs the `conformance`
//! feature.

use alloc::vec::Vec;

use maybeset_core::conformance::{check_lookups, check_reference};
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::tuning::L3_BYTES;
use maybeset_core::variant::{Fixed, Lines, Reference, Shape};
use maybeset_core::{Filter, HashKind, KeyHash, KeyHasher, Lookup, split_mix};

use crate::model::MAX_HASHES;
use crate::reference::probes;
use crate::sequence::{MOST_IN_LANES, MOST_SMALL_CELLS};
use crate::{Cell, Probes};

/// For every k and instruction set, and at each size that has kernels of its own, single and batch
/// calls give the cells and the answers of `R`.
pub fn every_kernel_matches<C: Cell, R: Reference<Fixed<Probes<C>>>>() {
    let shapes = |cells, k| {
        let geometry = Probes::<C>::new(cells, k).unwrap();
        Isa::available().map(move |isa| {
            Shape::new(
                geometry,
                KeyHasher::new(HashKind::default(), 1).with_isa(isa),
            )
        })
    };
    let most_in_cache = 8 * L3_BYTES / C::BITS;
    for k in 1..=MAX_HASHES {
        // So full that strangers fail at any probe, or pass.
        let crowded = 180 * u64::from(k) / u64::from(k.ilog2() + 1);
        let mut sizes = Vec::from([crowded, MOST_SMALL_CELLS, MOST_SMALL_CELLS + 1]);
        if [1, 7, 9, MAX_HASHES].contains(&k) {
            sizes.extend([most_in_cache, most_in_cache + 1]);
        }
        for shape in sizes.into_iter().flat_map(|cells| shapes(cells, k)) {
            check_reference::<_, R>(shape.build().unwrap());
            check_near_misses(shape);
        }
    }
    // That many counters would need 2 GiB.
    if C::BITS == 1 {
        let sizes = [MOST_IN_LANES, MOST_IN_LANES + 1].into_iter();
        sizes
            .flat_map(|cells| shapes(cells, 7))
            .for_each(check_few_keys);
    }
}

/// The byte that holds each cell of `hash`, and the cell's lowest bit in it.
fn places<C: Cell>(shape: Shape<Probes<C>>, hash: u64) -> impl Iterator<Item = (usize, u8)> {
    let bits = probes(hash, shape.cells(), shape.hashes())
        .into_iter()
        .map(|cell| cell * C::BITS as usize);
    bits.map(|bit| (bit / 8, 1 << (bit % 8)))
}

/// Holds lookups to the definition, in a filter whose cells are all 0 or 1.
fn check_answers<C: Cell>(filter: &Fixed<Probes<C>>, hashes: &[u64]) {
    let (shape, bytes) = (*filter.shape(), filter.as_bytes());
    let is_present = |hash| places(shape, hash).all(|(byte, bit)| bytes[byte] & bit != 0);
    check_lookups(filter, hashes, is_present);
    for &hash in hashes {
        assert_eq!(
            shape.geometry().contains_unlikely(bytes, hash),
            is_present(hash),
            "{shape:?}"
        );
    }
}

/// Keys that lack one cell each. In a large filter, no other key would get past its first probe.
fn check_near_misses<C: Cell>(shape: Shape<Probes<C>>) {
    let mut storage = Lines::zeroed(shape.size_in_bytes()).unwrap();
    let hashes = Vec::from_iter((0..=shape.hashes().into()).map(|index| split_mix(5, index)));
    for (lacking, &hash) in hashes.iter().enumerate() {
        for (probe, (byte, bit)) in places(shape, hash).enumerate() {
            if probe != lacking {
                storage.as_mut()[byte] |= bit;
            }
        }
    }
    let filter = Fixed::from_storage(shape, storage).unwrap();
    check_answers(&filter, &hashes.repeat(1 + 70 / hashes.len()));
}

/// For a filter so large that most of its pages should stay untouched.
fn check_few_keys<C: Cell>(shape: Shape<Probes<C>>) {
    let mut filter = shape.build().unwrap();
    let bits = [0, 1, 2, 3, 4].map(|index| split_mix(6, index));
    let hashes = bits.map(KeyHash::from_bits_unchecked);
    assert!(
        hashes[..2]
            .iter()
            .all(|&hash| filter.insert_unchecked(hash))
    );
    filter.insert_many_unchecked(&hashes[2..4].repeat(4), None);
    assert!(
        hashes[..4]
            .iter()
            .all(|&hash| filter.contains_unchecked(hash)),
        "{shape:?}"
    );
    check_answers(&filter, &bits.repeat(20));
}
