//! Opening a file, by copy or in place.

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::hash::Hasher;
use core::ops::Range;

use twox_hash::XxHash3_64;

use super::source::Source;
use super::{Header, LoadError, Stored};
use crate::kernel::tuning::FILE_STEP;
use crate::variant::Lines;

const CHECKSUM_BYTES: usize = 8;

/// Opening a stored filter into memory of its own. It then goes on as the saved one would have.
///
/// Every byte is verified, and nothing is allocated that the input does not justify.
pub trait Load: Stored<Storage = Lines> {
    /// Opens what `to_bytes` returned.
    ///
    /// # Errors
    /// Unless `bytes` is exactly one undamaged filter of this variant.
    fn from_bytes(mut bytes: &[u8]) -> Result<Self, LoadError> {
        let length = bytes.len() as u64;
        copy_from(&mut bytes, Some(length))
    }

    /// Reads one filter from a stream, and leaves whatever follows it unread. Needs the `std` feature.
    ///
    /// # Errors
    /// If reading fails, or the stream does not start with an undamaged filter of this variant.
    #[cfg(feature = "std")]
    fn read_from(reader: impl std::io::Read) -> Result<Self, LoadError> {
        copy_from(&mut super::source::Reader(reader), None)
    }

    /// Opens the file that `save` wrote. Needs the `std` feature.
    ///
    /// # Errors
    /// If reading fails, or the file is not exactly one undamaged filter of this variant.
    #[cfg(feature = "std")]
    fn load(path: impl AsRef<std::path::Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        LoadError::naming(path, || load_file(std::fs::File::open(path)?))
    }
}

#[cfg(feature = "std")]
fn load_file<F: Load>(file: std::fs::File) -> Result<F, LoadError> {
    use std::io::{self, Read};

    let metadata = file.metadata()?;
    // The buffer serves the header's small reads. The payload's large ones pass it by.
    let mut source = super::source::Reader(io::BufReader::new(file));
    if metadata.is_file() {
        return copy_from(&mut source, Some(metadata.len()));
    }
    // A pipe has no length to check beforehand, and may never end.
    let filter = copy_from(&mut source, None)?;
    match io::copy(&mut source.0.take(FILE_STEP as u64), &mut io::sink())? {
        0 => Ok(filter),
        stray => Err(LoadError::TrailingBytes(stray)),
    }
}

impl<F: Stored<Storage = Lines>> Load for F {}

/// Querying a stored filter where it lies, with no copy.
///
/// Bytes at any alignment work. Those that start on a 64-byte boundary are fastest.
pub trait View<'a>: Stored<Storage = &'a [u8]> {
    /// A read-only filter over `bytes`, which are verified first.
    ///
    /// # Errors
    /// Unless `bytes` is exactly one undamaged filter of this variant.
    fn view(bytes: &'a [u8]) -> Result<Self, LoadError> {
        in_place(bytes, true, |range| &bytes[range])
    }

    /// As [`view`](Self::view), but in constant time: the header and the length are verified and
    /// the payload is not. A damaged payload can give false negatives.
    ///
    /// # Errors
    /// If the header or the length is wrong.
    fn view_unverified(bytes: &'a [u8]) -> Result<Self, LoadError> {
        in_place(bytes, false, |range| &bytes[range])
    }
}

impl<'a, F: Stored<Storage = &'a [u8]>> View<'a> for F {}

pub(super) fn check_length(found: u64, needed: u64) -> Result<(), LoadError> {
    match found.cmp(&needed) {
        Ordering::Less => Err(LoadError::Truncated { found, needed }),
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(LoadError::TrailingBytes(found - needed)),
    }
}

pub(super) fn file_length(header: &Header) -> u64 {
    let fixed = header.encoded_len() + CHECKSUM_BYTES as u64;
    header.sections.iter().fold(fixed, |length, section| {
        length.saturating_add(section.bytes)
    })
}

fn check_checksum(stored: &[u8], computed: u64) -> Result<(), LoadError> {
    if stored == computed.to_le_bytes() {
        Ok(())
    } else {
        Err(LoadError::DamagedPayload)
    }
}

pub(super) fn in_place<F: Stored>(
    bytes: &[u8],
    verify: bool,
    storage: impl Fn(Range<usize>) -> F::Storage,
) -> Result<F, LoadError> {
    let header = Header::read(&mut { bytes }, F::check_variant)?;
    check_length(bytes.len() as u64, file_length(&header))?;
    if verify {
        let (covered, stored) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        check_checksum(stored, XxHash3_64::oneshot(covered))?;
    }
    let mut end = header.encoded_len() as usize;
    let payloads = header.sections.iter().map(|section| {
        end += section.bytes as usize;
        storage(end - section.bytes as usize..end)
    });
    F::from_parts(&header, payloads.collect())
}

fn copy_from<F: Load>(source: &mut dyn Source, length: Option<u64>) -> Result<F, LoadError> {
    let header = Header::read(source, F::check_variant)?;
    F::from_parts(&header, copy_payloads(source, &header, length)?)
}

fn copy_payloads(
    source: &mut dyn Source,
    header: &Header,
    length: Option<u64>,
) -> Result<Vec<Lines>, LoadError> {
    if let Some(length) = length {
        check_length(length, file_length(header))?;
    }
    let mut body = Body::after(header, source);
    let mut payloads = Vec::new();
    for section in &header.sections {
        // Where the length is unknown the header's word is not taken for it: memory is added only
        // as bytes arrive.
        let trusted = if length.is_some() {
            section.bytes
        } else {
            section.bytes.min(4096)
        };
        let mut lines = Lines::zeroed(trusted)?;
        let mut done = 0;
        while (done as u64) < section.bytes {
            if done == lines.as_ref().len() {
                lines.grow_to(
                    section.bytes.min((done + done.min(FILE_STEP)) as u64),
                    section.bytes,
                )?;
            }
            let rest = &mut lines.as_mut()[done..];
            let step = rest.len().min(FILE_STEP);
            body.read(&mut rest[..step])?;
            done += step;
        }
        payloads.push(lines);
    }
    body.finish()?;
    Ok(payloads)
}

/// Reads the header of an `F`, and leaves its payloads to be read piece by piece.
#[cfg(feature = "std")]
pub(crate) fn stream<F: Stored, R>(
    reader: &mut dyn std::io::Read,
    read: impl FnOnce(&Header, Body<'_>) -> Result<R, LoadError>,
) -> Result<R, LoadError> {
    let mut source = super::source::Reader(reader);
    let header = Header::read(&mut source, F::check_variant)?;
    read(&header, Body::after(&header, &mut source))
}

/// The payloads and the checksum that follow a header.
pub(crate) struct Body<'a> {
    source: &'a mut dyn Source,
    found: u64,
    needed: u64,
    checksum: XxHash3_64,
}

impl<'a> Body<'a> {
    fn after(header: &Header, source: &'a mut dyn Source) -> Self {
        let mut checksum = XxHash3_64::new();
        checksum.write(&header.encode());
        Self {
            source,
            found: header.encoded_len(),
            needed: file_length(header),
            checksum,
        }
    }

    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> Result<(), LoadError> {
        let got = self.source.fill(buffer)?;
        self.found += got as u64;
        if got < buffer.len() {
            return Err(LoadError::Truncated {
                found: self.found,
                needed: self.needed,
            });
        }
        self.checksum.write(buffer);
        Ok(())
    }

    /// Verifies all that was read.
    pub(crate) fn finish(mut self) -> Result<(), LoadError> {
        let (computed, mut stored) = (self.checksum.finish(), [0; CHECKSUM_BYTES]);
        self.read(&mut stored)?;
        check_checksum(&stored, computed)
    }
}
