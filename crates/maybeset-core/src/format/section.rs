//! The record that describes one array of bits or counters.

use super::LoadError;
use super::header::Fields;
use crate::Error;
use crate::variant::Geometry;
use crate::variant::sizing::MAX_CELLS;

/// One array of cells. The envelope reads only `bytes`, and the rest is the variant's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Section {
    /// The length of the payload: a positive multiple of 64.
    pub bytes: u64,
    /// The number of cells, m.
    pub cells: u64,
    /// The number of probes per key, k: from 1 to 255.
    pub hashes: u32,
    /// The layout's code, in a variant that has several.
    pub layout: u8,
    /// The keys that the array takes, in a variant that counts them.
    pub capacity: u64,
    /// The keys stored in it, in a variant that counts them.
    pub keys: u64,
    /// A word that is reserved, and zero, unless the variant gives it a meaning.
    pub extra: u64,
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
            extra: 0,
        }
    }

    /// The geometry that the record describes.
    pub fn geometry<G: Geometry>(&self) -> Result<G, LoadError> {
        Error::check_range("a reserved word", self.extra, 0..=0)?;
        let geometry = G::from_fields(self.cells, self.hashes, self.layout)?;
        if Self::of(&geometry, self.capacity, self.keys) != *self {
            return Err(LoadError::Impossible(
                "the payload's length does not fit the number of bits or counters",
            ));
        }
        Ok(geometry)
    }

    /// Refuses a filter that is too small for what its header promises. Tools trust those fields,
    /// and a filter that grows allocates by them.
    pub fn check_keeps(geometry: &impl Geometry, keys: u64, fpr: f64) -> Result<(), LoadError> {
        Self::check_rate(geometry.fpr(keys), fpr)
    }

    /// [`check_keeps`](Self::check_keeps) for a filter whose model gives the `expected` rate.
    pub fn check_rate(expected: f64, fpr: f64) -> Result<(), LoadError> {
        // The margin is part of the format: another writer's model need not round as this one does.
        if expected > fpr * 1.01 {
            return Err(LoadError::Impossible(
                "the filter is too small for its capacity and rate",
            ));
        }
        Ok(())
    }

    /// Refuses a payload that has a bit set past the first `used`, all of which it must have.
    pub fn check_padding(used: u64, payload: &[u8]) -> Result<(), LoadError> {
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
            self.extra,
        ]
    }

    pub(super) fn from_fields(fields: Fields) -> Result<Self, LoadError> {
        let [bytes, cells, hashes, layout, capacity, keys, extra] = fields;
        Ok(Self {
            bytes: Error::check_range("a payload's length", bytes, 64..=MAX_CELLS)?,
            cells,
            hashes: Error::check_range("hashes", hashes, 1..=u8::MAX.into())? as u32,
            layout: Error::check_range("layout", layout, 0..=u8::MAX.into())? as u8,
            capacity,
            keys,
            extra,
        })
    }
}
