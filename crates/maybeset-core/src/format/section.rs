//! The record that describes one array of bits or counters.

use super::LoadError;
use super::header::Fields;
use crate::sizing::MAX_CELLS;
use crate::{Error, Geometry};

/// One array of bits or counters: a whole fixed-size filter, or a stage of a scalable one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section {
    pub(super) bytes: u64,
    cells: u64,
    hashes: u32,
    layout: u8,
    /// The keys that a stage takes before it closes; zero for a fixed-size filter.
    pub capacity: u64,
    /// The keys stored in a stage; zero for a fixed-size filter.
    pub keys: u64,
}

impl Section {
    /// The record of an array of this geometry.
    pub fn of(geometry: &impl Geometry, capacity: u64, keys: u64) -> Self {
        Self {
            bytes: geometry.size_in_bytes(),
            cells: geometry.cells(),
            hashes: geometry.hashes(),
            layout: geometry.layout_code(),
            capacity,
            keys,
        }
    }

    /// The geometry that the record describes.
    pub fn geometry<G: Geometry>(&self) -> Result<G, LoadError> {
        let geometry = G::from_fields(self.cells, self.hashes, self.layout)?;
        if Self::of(&geometry, self.capacity, self.keys) != *self {
            return Err(LoadError::Impossible(
                "the payload's length does not fit the number of bits or counters",
            ));
        }
        Ok(geometry)
    }

    /// Refuses a filter that is too small for what its header promises. Tools trust those fields,
    /// and a scalable filter allocates by them.
    pub fn check_keeps(geometry: &impl Geometry, keys: u64, fpr: f64) -> Result<(), LoadError> {
        // The margin is part of the format: another writer's model need not round as this one does.
        if geometry.fpr(keys) > fpr * 1.01 {
            return Err(LoadError::Impossible(
                "the filter is too small for its capacity and rate",
            ));
        }
        Ok(())
    }

    /// Refuses bits past the last cell, which would be counted as keys.
    pub fn check_padding<G: Geometry>(geometry: &G, payload: &[u8]) -> Result<(), LoadError> {
        let used = geometry.cells() * G::CELL_BITS;
        match &payload[(used / 8) as usize..] {
            [first, rest @ ..]
                if first >> (used % 8) != 0 || rest.iter().any(|&byte| byte != 0) =>
            {
                Err(LoadError::Impossible(
                    "bits are set past the end of the filter",
                ))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn to_fields(self) -> Fields {
        [
            self.bytes,
            self.cells,
            self.hashes.into(),
            self.layout.into(),
            self.capacity,
            self.keys,
            0,
        ]
    }

    pub(super) fn from_fields(fields: Fields) -> Result<Self, LoadError> {
        let [bytes, cells, hashes, layout, capacity, keys, reserved] = fields;
        Error::check_range("a reserved word", reserved, 0..=0)?;
        Ok(Self {
            bytes: Error::check_range("a payload's length", bytes, 64..=MAX_CELLS)?,
            cells,
            hashes: Error::check_range("hashes", hashes, 1..=u8::MAX.into())? as u32,
            layout: Error::check_range("layout", layout, 0..=u8::MAX.into())? as u8,
            capacity,
            keys,
        })
    }
}
