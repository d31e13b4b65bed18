//! The head of a file: 64-byte records, each with a checksum of its own, so that no field is
//! trusted before it is verified and a view can open without reading the payload.

use alloc::vec::Vec;

use twox_hash::XxHash3_64;

use super::source::Source;
use super::{LoadError, Section, Variant};
use crate::{Error, HashKind, KeyHasher, Target};

/// The format version that this release writes.
pub const VERSION: u32 = 1;

/// The most sections in a file.
pub const MAX_SECTIONS: usize = 1024;

/// Like PNG's, it shows up a 7-bit channel and a change of line ends.
const MAGIC: [u8; 8] = *b"\x89MSET\r\n\x1a";

const RECORD_BYTES: usize = 64;

/// A record's words before its checksum.
pub(super) type Fields = [u64; 7];

/// Added to the hash's code in a filter that ignores ASCII case.
const IGNORES_CASE: u8 = 0x80;

fn hash_code(hasher: &KeyHasher) -> u8 {
    let function = match hasher.kind() {
        HashKind::Mix => 4,
        HashKind::Xxh3 => 1,
        #[cfg(feature = "fxhash")]
        HashKind::Fx => 2,
        #[cfg(feature = "siphash")]
        HashKind::Sip13 => 3,
    };
    function + IGNORES_CASE * u8::from(hasher.ignores_ascii_case())
}

fn hash_from_code(code: u8) -> Result<HashKind, LoadError> {
    match code & !IGNORES_CASE {
        4 => Ok(HashKind::Mix),
        1 => Ok(HashKind::Xxh3),
        #[cfg(feature = "fxhash")]
        2 => Ok(HashKind::Fx),
        #[cfg(not(feature = "fxhash"))]
        2 => Err(LoadError::NotCompiledIn("fxhash")),
        #[cfg(feature = "siphash")]
        3 => Ok(HashKind::Sip13),
        #[cfg(not(feature = "siphash"))]
        3 => Err(LoadError::NotCompiledIn("siphash")),
        _ => Err(LoadError::Unknown { what: "hash", code }),
    }
}

/// Everything in a file but the payloads.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// The kind of filter.
    pub variant: Variant,
    /// Its hash and seed.
    pub hasher: KeyHasher,
    /// What it was sized for.
    pub target: Option<Target>,
    /// Two words whose meaning is the variant's own.
    pub parameters: [u64; 2],
    /// One for each array of cells.
    pub sections: Vec<Section>,
}

impl Header {
    /// Pairs each section with its payload.
    ///
    /// # Errors
    /// Unless there is a section, and each has one payload of the length that it says.
    pub fn with_payloads<S: AsRef<[u8]>>(
        &self,
        payloads: Vec<S>,
    ) -> Result<impl Iterator<Item = (Section, S)>, LoadError> {
        let lengths = payloads.iter().map(|payload| payload.as_ref().len() as u64);
        if payloads.is_empty() || !lengths.eq(self.sections.iter().map(|section| section.bytes)) {
            return Err(LoadError::Impossible(
                "the payloads do not fit the sections",
            ));
        }
        Ok(self.sections.iter().copied().zip(payloads))
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let target = self.target.unwrap_or(Target {
            capacity: 0,
            fpr: 0.0,
        });
        let kinds = u64::from(VERSION)
            | u64::from(self.variant.code()) << 32
            | u64::from(hash_code(&self.hasher)) << 40
            | (self.sections.len() as u64) << 48;
        let first = [
            u64::from_le_bytes(MAGIC),
            kinds,
            self.hasher.seed(),
            target.capacity,
            target.fpr.to_bits(),
            self.parameters[0],
            self.parameters[1],
        ];
        let mut bytes = Vec::with_capacity(self.encoded_len() as usize);
        let mut checksum = 0;
        for fields in [first]
            .into_iter()
            .chain(self.sections.iter().copied().map(Section::to_fields))
        {
            let fields = fields.map(u64::to_le_bytes);
            // Seeded with the one before, so that records cannot change places.
            checksum = XxHash3_64::oneshot_with_seed(checksum, fields.as_flattened());
            bytes.extend(fields.as_flattened());
            bytes.extend(checksum.to_le_bytes());
        }
        bytes
    }

    pub(super) fn encoded_len(&self) -> u64 {
        ((1 + self.sections.len()) * RECORD_BYTES) as u64
    }

    /// Reads bytes that are a header and nothing else.
    pub(crate) fn decode(
        bytes: &[u8],
        check_variant: fn(Variant) -> Result<(), LoadError>,
    ) -> Result<Self, LoadError> {
        let header = Self::read(&mut { bytes }, check_variant)?;
        super::read::check_length(bytes.len() as u64, header.encoded_len())?;
        Ok(header)
    }

    pub(super) fn read(
        source: &mut dyn Source,
        check_variant: fn(Variant) -> Result<(), LoadError>,
    ) -> Result<Self, LoadError> {
        let mut records = Records {
            source,
            offset: 0,
            checksum: 0,
        };
        let [_, kinds, seed, capacity, fpr, first, second] = records.next()?;
        let version = kinds as u32;
        if version > VERSION {
            return Err(LoadError::NewerVersion(version));
        }
        Error::check_range("the version", version.into(), 1..=VERSION.into())?;
        let variant = Variant::from_code((kinds >> 32) as u8);
        check_variant(variant)?;
        let hash = (kinds >> 40) as u8;
        let hasher = KeyHasher::new(hash_from_code(hash)?, seed)
            .ignoring_ascii_case(hash & IGNORES_CASE != 0);
        let count = Error::check_range(
            "the number of sections",
            kinds >> 48,
            1..=MAX_SECTIONS as u64,
        )?;
        Ok(Self {
            variant,
            hasher,
            target: (capacity | fpr != 0).then(|| Target {
                capacity,
                fpr: f64::from_bits(fpr),
            }),
            parameters: [first, second],
            sections: (0..count)
                .map(|_| Section::from_fields(records.next()?))
                .collect::<Result<_, _>>()?,
        })
    }
}

struct Records<'a> {
    source: &'a mut dyn Source,
    offset: u64,
    checksum: u64,
}

impl Records<'_> {
    fn next(&mut self) -> Result<Fields, LoadError> {
        let mut record = [0; RECORD_BYTES];
        let got = self.source.fill(&mut record)?;
        if self.offset == 0 && !MAGIC.starts_with(&record[..got.min(MAGIC.len())]) {
            return Err(LoadError::NotAFilter);
        }
        super::read::check_length(self.offset + got as u64, self.offset + RECORD_BYTES as u64)?;
        self.offset += RECORD_BYTES as u64;

        let words = record.as_chunks().0;
        self.checksum = XxHash3_64::oneshot_with_seed(self.checksum, words[..7].as_flattened());
        if self.checksum != u64::from_le_bytes(words[7]) {
            return Err(LoadError::DamagedHeader);
        }
        Ok(core::array::from_fn(|index| {
            u64::from_le_bytes(words[index])
        }))
    }
}
