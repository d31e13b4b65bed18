//! A fixed-size filter, and its shape alone, in the file format.

use alloc::{vec, vec::Vec};

use crate::format::{Header, LoadError, Section, Stored, Variant};
use crate::{Fixed, Geometry, Shape};

impl<G: Geometry> Shape<G> {
    /// The shape as 128 bytes: the head of the file that a filter of this shape would have.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.header().encode()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If the bytes are damaged, or are another variant's.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        Self::from_header(&Header::decode(bytes, Fixed::<G>::check_variant)?)
    }

    fn header(&self) -> Header {
        Header {
            variant: G::VARIANT,
            hasher: *self.hasher(),
            target: self.target(),
            ratios: [0.0; 2],
            sections: vec![Section::of(self.geometry(), 0, 0)],
        }
    }

    fn from_header(header: &Header) -> Result<Self, LoadError> {
        let [
            section @ Section {
                capacity: 0,
                keys: 0,
                ..
            },
        ] = header.sections[..]
        else {
            return Err(LoadError::Impossible("a fixed-size filter has stages"));
        };
        if header.ratios.map(f64::to_bits) != [0; 2] {
            return Err(LoadError::Impossible(
                "a fixed-size filter has growth ratios",
            ));
        }
        let geometry: G = section.geometry()?;
        if let Some(target) = header.target {
            Section::check_keeps(&geometry, target.capacity.max(1), target.rate_for_bits()?)?;
        }
        Ok(Self::new(geometry, header.hasher, header.target))
    }
}

impl<G: Geometry, S: AsRef<[u8]>> Stored for Fixed<G, S> {
    type Storage = S;

    fn header(&self) -> Header {
        self.shape.header()
    }

    fn payloads(&self) -> Vec<&[u8]> {
        vec![self.as_bytes()]
    }

    fn check_variant(found: Variant) -> Result<(), LoadError> {
        found.check_is(G::VARIANT)
    }

    fn from_parts(header: &Header, mut payloads: Vec<S>) -> Result<Self, LoadError> {
        let shape = Shape::from_header(header)?;
        let storage = payloads.swap_remove(0);
        Section::check_padding(shape.geometry(), storage.as_ref())?;
        Ok(Self::assemble(shape, storage))
    }
}
