//! Writing a file.

use alloc::vec::Vec;
use core::convert::Infallible;
use core::hash::Hasher;

use twox_hash::XxHash3_64;

use super::Stored;
use super::read::file_length;
use crate::kernel::tuning::FILE_STEP;

/// Storing a filter. What is written opens with the same answers on every platform and in every
/// later release. It includes the seed.
pub trait Save: Stored {
    /// The filter as the bytes of a file.
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(file_length(&self.header()) as usize);
        let Ok(()) = emit::<_, Infallible>(self, |part| {
            bytes.extend_from_slice(part);
            Ok(())
        });
        bytes
    }

    /// Writes the bytes of a file to a stream, with no copy in between, and flushes it. Needs the
    /// `std` feature.
    ///
    /// # Errors
    /// If writing fails.
    #[cfg(feature = "std")]
    fn write_to(&self, mut writer: impl std::io::Write) -> std::io::Result<()> {
        emit(self, |part| writer.write_all(part))?;
        writer.flush()
    }

    /// Writes a file, atomically and durably: after a kill, a power cut or a full disk, `path` has
    /// the old file or the new one, whole. An old file's permissions are kept, and a symbolic link
    /// is followed. Needs the `std` feature.
    ///
    /// A kill can leave a hidden file `.maybeset-*.tmp` in the same folder.
    ///
    /// # Errors
    /// If writing fails, or `path` is something other than a regular file.
    #[cfg(feature = "std")]
    fn save(&self, path: impl AsRef<std::path::Path>) -> std::io::Result<()> {
        let path = path.as_ref();
        super::file::replace(path, &|file| self.write_to(file))
            .map_err(|error| super::file::name_path(path, error))
    }
}

impl<F: Stored> Save for F {}

fn emit<F: Stored, E>(filter: &F, mut write: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
    let header = filter.header().encode();
    let mut checksum = XxHash3_64::new();
    for part in [&header[..]]
        .into_iter()
        .chain(filter.payloads())
        .flat_map(|part| part.chunks(FILE_STEP))
    {
        checksum.write(part);
        write(part)?;
    }
    write(&checksum.finish().to_le_bytes())
}
