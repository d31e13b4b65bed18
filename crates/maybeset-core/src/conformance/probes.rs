//! The kernels of k probes anywhere in m cells, against the definition of those probes.

use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::vec;

use super::Maker;
use crate::model::MAX_HASHES;
use crate::scatter::Scatter;
use crate::words::count_ones;
use crate::{Filter, Fixed, Geometry, Isa, Lookup, Shape, split_mix};

/// For every k and instruction set, and on both sides of the 2^24 cells at which the kernels change,
/// single and batch calls give the cells and answers of a map that is filled by [`Scatter::cells_of`].
pub fn scatters_at_every_k<G: Geometry>(maker: &Maker<Fixed<G>>) {
    let hasher = *maker.make(1, 0.1, 1).hasher();
    for k in 1..=MAX_HASHES {
        // The first size is so full that strangers fail at any probe, or pass.
        for cells in [
            180 * u64::from(k) / u64::from(k.ilog2() + 1),
            1 << 24,
            (1 << 24) + 1,
        ] {
            let geometry = G::from_fields(cells, k, 0).unwrap();
            for isa in Isa::available() {
                check_calls(Shape::new(geometry, hasher.with_isa(isa), None));
            }
        }
    }
}

fn check_calls<G: Geometry>(shape: Shape<G>) {
    let probes = Scatter::<1>::new("cells", shape.cells(), shape.hashes()).unwrap();
    let hashes: Vec<u64> = (0..301).map(|index| split_mix(4, index % 290)).collect();
    let (mut filter, mut counts) = (shape.build().unwrap(), BTreeMap::new());
    let most = (1_u8 << G::CELL_BITS) - 1;
    let mut count = |&hash: &u64| {
        let before = counts.len();
        for cell in probes.cells_of(hash) {
            let count = counts.entry(cell).or_insert(0);
            *count = most.min(*count + 1);
        }
        counts.len() > before
    };

    for hash in &hashes[..10] {
        assert_eq!(filter.insert_hash(*hash), count(hash), "{shape:?}");
    }
    filter.insert_hashes(&hashes[10..71], None);
    hashes[10..71].iter().for_each(|hash| _ = count(hash));
    let mut was_new = [false; 131];
    filter.insert_hashes(&hashes[60..191], Some(&mut was_new));
    assert!(hashes[60..191].iter().map(count).eq(was_new), "{shape:?}");

    let bytes = filter.as_bytes();
    for (cell, &count) in &counts {
        let bit = cell * G::CELL_BITS;
        assert_eq!(
            bytes[bit as usize / 8] >> (bit % 8) & most,
            count,
            "{shape:?}"
        );
    }
    let ones = counts.values().map(|count| u64::from(count.count_ones()));
    assert_eq!(
        count_ones(Isa::best(), bytes, |word| word),
        ones.sum(),
        "{shape:?}"
    );

    let is_present = |&hash: &u64| probes.cells_of(hash).all(|cell| counts.contains_key(&cell));
    let present: Vec<bool> = hashes.iter().map(is_present).collect();
    for range in [0..301, 170..217, 170..218] {
        let mut answers = vec![false; range.len()];
        filter.contains_hashes(&hashes[range.clone()], &mut answers);
        assert_eq!(answers, present[range], "{shape:?}");
    }
    let singly = hashes.iter().map(|&hash| filter.contains_hash(hash));
    assert!(singly.eq(present), "{shape:?}");
}
