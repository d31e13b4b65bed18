//! The kernels of k probes anywhere in m cells, against the definition of those probes.

use std::prelude::rust_2024::*;
use std::vec;

use super::Maker;
use crate::model::MAX_HASHES;
use crate::scatter::Scatter;
use crate::scatter::probes::{MOST_IN_LANES, NARROW_CELLS, NEAR_BITS};
use crate::{Filter, Fixed, Geometry, Isa, Lookup, Shape, split_mix};

/// For every k and instruction set, and at each size that has kernels of its own, single and batch
/// calls give the cells and answers of a model that goes by [`Scatter::cells_of`].
pub fn scatters_at_every_k<G: Geometry>(maker: &Maker<Fixed<G>>) {
    let hasher = *maker.make(1, 0.1, 1).hasher();
    let most_near = NEAR_BITS / G::CELL_BITS;
    for k in 1..=MAX_HASHES {
        // So full that strangers fail at any probe, or pass.
        let crowded = 180 * u64::from(k) / u64::from(k.ilog2() + 1);
        let mut sizes = Vec::from([crowded, NARROW_CELLS, NARROW_CELLS + 1]);
        if [1, 7, 9, MAX_HASHES].contains(&k) {
            sizes.extend([most_near, most_near + 1]);
        }
        for cells in sizes {
            let geometry = G::from_fields(cells, k, 0).unwrap();
            for isa in Isa::available() {
                let shape = Shape::new(geometry, hasher.with_isa(isa), None);
                check_calls(shape);
                check_near_misses(shape);
            }
        }
    }
    // That many counters would need 2 GiB.
    if G::CELL_BITS == 1 {
        for cells in [MOST_IN_LANES, MOST_IN_LANES + 1] {
            let geometry = G::from_fields(cells, 7, 0).unwrap();
            for isa in Isa::available() {
                check_few_keys(Shape::new(geometry, hasher.with_isa(isa), None));
            }
        }
    }
}

/// The model: counts that stop at a cell's maximum, packed as the filter packs them.
struct Counts<G> {
    probes: Scatter<1>,
    packed: Fixed<G>,
}

impl<G: Geometry> Counts<G> {
    const MOST: u8 = (1 << G::CELL_BITS) - 1;

    fn new(shape: Shape<G>) -> Self {
        Self {
            probes: Scatter::new("cells", shape.cells(), shape.hashes()).unwrap(),
            packed: shape.build().unwrap(),
        }
    }

    /// The byte and the shift of `cell`.
    fn place(cell: u64) -> (usize, u64) {
        let bit = cell * G::CELL_BITS;
        ((bit / 8) as usize, bit % 8)
    }

    fn count(&self, cell: u64) -> u8 {
        let (byte, shift) = Self::place(cell);
        self.packed.as_bytes()[byte] >> shift & Self::MOST
    }

    fn add(&mut self, cell: u64) {
        let ((byte, shift), has_room) = (Self::place(cell), self.count(cell) < Self::MOST);
        self.packed.as_bytes_mut()[byte] += u8::from(has_room) << shift;
    }

    fn contains(&self, hash: u64) -> bool {
        self.probes.cells_of(hash).all(|cell| self.count(cell) > 0)
    }

    fn insert(&mut self, hash: u64) -> bool {
        let was_new = !self.contains(hash);
        self.probes.cells_of(hash).for_each(|cell| self.add(cell));
        was_new
    }
}

fn check_calls<G: Geometry>(shape: Shape<G>) {
    let hashes: Vec<u64> = (0..301).map(|index| split_mix(4, index % 290)).collect();
    let (mut filter, mut model) = (shape.build().unwrap(), Counts::new(shape));

    for &hash in &hashes[..10] {
        assert_eq!(filter.insert_hash(hash), model.insert(hash), "{shape:?}");
    }
    filter.insert_hashes(&hashes[10..71], None);
    for &hash in &hashes[10..71] {
        model.insert(hash);
    }
    let mut was_new = [false; 131];
    filter.insert_hashes(&hashes[60..191], Some(&mut was_new));
    let expected = hashes[60..191].iter().map(|&hash| model.insert(hash));
    assert!(expected.eq(was_new) && filter == model.packed, "{shape:?}");

    check_lookups(&model, &hashes);
}

/// Keys that lack one cell each. In a large filter, no other key would get past its first probe.
fn check_near_misses<G: Geometry>(shape: Shape<G>) {
    let mut model = Counts::new(shape);
    let hashes: Vec<u64> = (0..u64::from(shape.hashes()) + 1)
        .map(|index| split_mix(5, index))
        .collect();
    for (lacking, &hash) in hashes.iter().enumerate() {
        for (probe, cell) in model.probes.cells_of(hash).enumerate() {
            if probe != lacking {
                model.add(cell);
            }
        }
    }
    check_lookups(&model, &hashes.repeat(1 + 70 / hashes.len()));
}

/// For a filter so large that most of its pages should stay untouched.
fn check_few_keys<G: Geometry>(shape: Shape<G>) {
    let mut model = Counts::new(shape);
    let hashes = [0, 1, 2, 3, 4].map(|index| split_mix(6, index));
    assert!(
        hashes[..2]
            .iter()
            .all(|&hash| model.packed.insert_hash(hash))
    );
    model.packed.insert_hashes(&hashes[2..4].repeat(4), None);
    assert!(
        hashes[..4].iter().all(|&hash| model.contains(hash)),
        "{shape:?}"
    );
    check_lookups(&model, &hashes.repeat(20));
}

fn check_lookups<G: Geometry>(model: &Counts<G>, hashes: &[u64]) {
    let (filter, shape) = (&model.packed, model.packed.shape());
    let present: Vec<bool> = hashes.iter().map(|&hash| model.contains(hash)).collect();
    // Either side of each length at which the kernel changes.
    for len in [5, 23, 24, 31, 32, 47, 48, hashes.len()] {
        let (start, mut answers) = ((hashes.len() - len) * 2 / 3, vec![false; len]);
        filter.contains_hashes(&hashes[start..][..len], &mut answers);
        assert_eq!(answers, present[start..][..len], "{shape:?}");
    }
    for (&hash, present) in hashes.iter().zip(present) {
        assert_eq!(filter.contains_hash(hash), present, "{shape:?}");
        if G::CELL_BITS == 1 {
            let found = model.probes.contains_unlikely(filter.as_bytes(), hash);
            assert_eq!(found, present, "{shape:?}");
        }
    }
}
