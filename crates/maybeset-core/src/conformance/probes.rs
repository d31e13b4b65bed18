//! The kernels of k probes anywhere in m cells, against the definition of those probes.

use std::prelude::rust_2024::*;
use std::vec;

use super::Maker;
use crate::model::MAX_HASHES;
use crate::scatter::Scatter;
use crate::scatter::probes::{NARROW_CELLS, NEAR_BITS};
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
                check_calls(Shape::new(geometry, hasher.with_isa(isa), None));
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

    /// The byte and the shift of `cell`.
    fn place(cell: u64) -> (usize, u64) {
        let bit = cell * G::CELL_BITS;
        ((bit / 8) as usize, bit % 8)
    }

    fn count(&self, cell: u64) -> u8 {
        let (byte, shift) = Self::place(cell);
        self.packed.as_bytes()[byte] >> shift & Self::MOST
    }

    fn contains(&self, hash: u64) -> bool {
        self.probes.cells_of(hash).all(|cell| self.count(cell) > 0)
    }

    fn insert(&mut self, hash: u64) -> bool {
        let was_new = !self.contains(hash);
        for cell in self.probes.cells_of(hash) {
            let ((byte, shift), has_room) = (Self::place(cell), self.count(cell) < Self::MOST);
            self.packed.as_bytes_mut()[byte] += u8::from(has_room) << shift;
        }
        was_new
    }
}

fn check_calls<G: Geometry>(shape: Shape<G>) {
    let hashes: Vec<u64> = (0..301).map(|index| split_mix(4, index % 290)).collect();
    let mut filter = shape.build().unwrap();
    let mut model = Counts {
        probes: Scatter::new("cells", shape.cells(), shape.hashes()).unwrap(),
        packed: shape.build().unwrap(),
    };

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

    let present: Vec<bool> = hashes.iter().map(|&hash| model.contains(hash)).collect();
    for range in [0..301, 170..217, 170..218] {
        let mut answers = vec![false; range.len()];
        filter.contains_hashes(&hashes[range.clone()], &mut answers);
        assert_eq!(answers, present[range], "{shape:?}");
    }
    let singly = hashes.iter().map(|&hash| filter.contains_hash(hash));
    assert!(singly.eq(present), "{shape:?}");
}
