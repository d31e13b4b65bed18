//! The filter in the file format: the table, and then the hashes that were added, if any were.

use alloc::vec::Vec;
use core::iter::once;

use maybeset_core::Error;
use maybeset_core::format::{Header, LoadError, Section, Stored, Variant};
use maybeset_core::variant::Overflow;
use maybeset_core::variant::model::collision_fpr;

use crate::FuseFilter;
use crate::layout::Layout;
use crate::model::exact_fpr;

impl<S: AsRef<[u8]>> Stored for FuseFilter<S> {
    type Storage = S;
    type Over<T: AsRef<[u8]>> = FuseFilter<T>;

    fn header(&self) -> Header {
        let table = Section {
            bytes: self.layout.size_in_bytes(),
            cells: self.layout.slots(),
            hashes: 3,
            layout: self.layout.bits as u8,
            capacity: 0,
            keys: self.len,
            extra: self.layout.segment,
        };
        Header {
            variant: Variant::Fuse,
            hasher: self.hasher,
            target: Some(self.target),
            parameters: [self.attempt, self.largest],
            sections: once(table).chain(self.added.section()).collect(),
        }
    }

    fn payloads(&self) -> Vec<&[u8]> {
        once(self.table.as_ref())
            .chain(self.added.payload())
            .collect()
    }

    fn check_variant(found: Variant) -> Result<(), LoadError> {
        found.check_is(Variant::Fuse)
    }

    fn from_parts(header: &Header, payloads: Vec<S>) -> Result<Self, LoadError> {
        let mut parts = header.with_payloads(payloads)?;
        let (Some(target), Some((section, table))) = (header.target, parts.next()) else {
            return Err(LoadError::Impossible("a fuse filter has no rate"));
        };
        let layout = Layout::new(section.cells, section.extra, section.layout.into())?;
        let capacity = Error::check_range("the capacity", target.capacity, 0..=layout.slots())?;
        let filter = Self {
            layout,
            attempt: header.parameters[0],
            largest: header.parameters[1],
            hasher: header.hasher,
            target,
            len: Error::check_range("the number of keys", section.keys, 0..=capacity)?,
            table,
            added: Overflow::from_payload(parts.next().map(|(_, payload)| payload))?,
        };
        if filter.header() != *header {
            return Err(LoadError::Impossible(
                "the records do not describe a fuse filter",
            ));
        }
        Section::check_padding(layout.used_bits(), filter.table.as_ref())?;
        target.rate_for_bits()?;
        let keys = capacity.max(1);
        Section::check_rate(
            exact_fpr(layout.bits, keys) + collision_fpr(keys),
            target.fpr,
        )?;
        Ok(filter)
    }
}

#[cfg(feature = "serde")]
maybeset_core::impl_serde!([] FuseFilter);
