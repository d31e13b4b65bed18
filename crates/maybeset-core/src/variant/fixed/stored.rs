//! A fixed-size filter, and its shape alone, in the file format.

use alloc::{vec, vec::Vec};

use crate::format::{Header, LoadError, Section, Stored, Variant};
use crate::variant::{Fixed, Geometry, Shape};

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
            variant: G::PROFILE.variant,
            hasher: *self.hasher(),
            target: self.target(),
            parameters: [0; 2],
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
        if header.parameters != [0; 2] {
            return Err(LoadError::Impossible(
                "a fixed-size filter has growth ratios",
            ));
        }
        let geometry: G = section.geometry()?;
        let Some(target) = header.target else {
            return Ok(Self::new(geometry, header.hasher));
        };
        Section::check_keeps(&geometry, target.capacity.max(1), target.rate_for_bits()?)?;
        Ok(Self::sized(geometry, header.hasher, target))
    }
}

impl<G: Geometry, S: AsRef<[u8]>> Stored for Fixed<G, S> {
    type Storage = S;
    type Over<T: AsRef<[u8]>> = Fixed<G, T>;

    fn header(&self) -> Header {
        self.shape.header()
    }

    fn payloads(&self) -> Vec<&[u8]> {
        vec![self.as_bytes()]
    }

    fn check_variant(found: Variant) -> Result<(), LoadError> {
        found.check_is(G::PROFILE.variant)
    }

    fn from_parts(header: &Header, mut payloads: Vec<S>) -> Result<Self, LoadError> {
        let shape = Shape::from_header(header)?;
        let storage = payloads.pop().filter(|_| payloads.is_empty());
        Self::from_storage(
            shape,
            storage.ok_or(LoadError::Impossible("a fixed-size filter has one payload"))?,
        )
    }
}

#[cfg(feature = "std")]
impl<G: crate::variant::MergeGeometry> crate::UnionFrom for Fixed<G> {
    fn union_from(&mut self, reader: &mut dyn std::io::Read) -> Result<(), LoadError> {
        use crate::kernel::tuning::FILE_STEP;

        crate::format::stream::<Self, _>(reader, |header, mut body| {
            self.shape
                .check_matches(&Shape::from_header(header)?)
                .map_err(LoadError::CannotMerge)?;
            let (isa, mut buffer) = (self.shape.hasher().isa(), Vec::new());
            for part in self.storage.as_mut().chunks_mut(FILE_STEP) {
                buffer.resize(part.len(), 0);
                body.read(&mut buffer)?;
                G::union(isa, part, &buffer);
            }
            let verdict = body
                .finish()
                .and_then(|()| check_padding(self.shape.geometry(), self.as_bytes()));
            // Whatever the stream held, this stays a filter whose file opens.
            let used = self.shape.cells() * G::CELL_BITS;
            if let [first, rest @ ..] = &mut self.storage.as_mut()[(used / 8) as usize..] {
                *first &= (1 << (used % 8)) - 1;
                rest.fill(0);
            }
            verdict
        })
    }
}

/// Refuses bits past the last cell, which would be counted as keys.
pub(super) fn check_padding<G: Geometry>(geometry: &G, bytes: &[u8]) -> Result<(), LoadError> {
    Section::check_padding(geometry.cells() * G::CELL_BITS, bytes)
}
