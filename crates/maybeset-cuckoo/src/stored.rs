//! The filter in the file format: the table, and then the overflow table if it has anything.

use alloc::vec::Vec;
use core::iter::once;

use maybeset_core::format::{Header, LoadError, Section, Stored, Variant};
use maybeset_core::variant::Overflow;

use crate::CuckooFilter;
use crate::layout::{Layout, SLOTS};
use crate::model::exact_fpr;

impl<S: AsRef<[u8]>> Stored for CuckooFilter<S> {
    type Storage = S;
    type Over<T: AsRef<[u8]>> = CuckooFilter<T>;

    fn header(&self) -> Header {
        let table = Section {
            bytes: self.layout.size_in_bytes(),
            cells: self.layout.slots(),
            hashes: 2,
            layout: self.layout.bits as u8,
            keys: self.occupied.min(self.layout.slots()),
            ..Section::default()
        };
        Header {
            variant: Variant::Cuckoo,
            hasher: self.hasher,
            target: Some(self.target),
            parameters: [0; 2],
            sections: once(table).chain(self.overflow.section()).collect(),
        }
    }

    fn payloads(&self) -> Vec<&[u8]> {
        once(self.table.as_ref())
            .chain(self.overflow.payload())
            .collect()
    }

    fn check_variant(found: Variant) -> Result<(), LoadError> {
        found.check_is(Variant::Cuckoo)
    }

    fn from_parts(header: &Header, payloads: Vec<S>) -> Result<Self, LoadError> {
        let mut parts = header.with_payloads(payloads)?;
        let (Some(target), Some((section, table))) = (header.target, parts.next()) else {
            return Err(LoadError::Impossible("a cuckoo filter has no rate"));
        };
        let layout = Layout::new(section.cells / u64::from(SLOTS), section.layout.into())?;
        let filter = Self {
            layout,
            hasher: header.hasher,
            target,
            table,
            occupied: section.keys,
            overflow: Overflow::from_payload(parts.next().map(|(_, payload)| payload))?,
        };
        if filter.header() != *header {
            return Err(LoadError::Impossible(
                "the records do not describe a cuckoo filter",
            ));
        }
        Section::check_padding(layout.used_bits(), filter.table.as_ref())?;
        let is_outside = |(class, _)| layout.place_of_class(class).bucket >= layout.buckets;
        if filter.overflow.iter().any(is_outside) {
            return Err(LoadError::Impossible(
                "the overflow table names a bucket past the end",
            ));
        }
        let keys = target.capacity.max(1);
        let fpr = exact_fpr(layout.buckets, layout.bits, keys);
        Section::check_rate(fpr, target.rate_for_bits()?)?;
        maybeset_core::Error::check_range("the capacity", keys, 1..=layout.slots())?;
        Ok(filter)
    }
}

#[cfg(feature = "serde")]
maybeset_core::impl_serde!([] CuckooFilter);
