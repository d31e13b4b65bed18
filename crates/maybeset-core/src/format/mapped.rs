//! Filters over memory-mapped files.

#![allow(unsafe_code)]

use std::{fs::File, path::Path};

use memmap2::Mmap;

use super::{Bytes, LoadError, Stored};

/// A part of a mapped file, which stays mapped while any filter over it lives. Needs the `mmap`
/// feature.
pub type Mapped = Bytes;

/// Querying a file where it lies. Processes that map one file share its pages. Needs the `mmap`
/// feature.
pub trait Map: Stored<Storage = Mapped> {
    /// A read-only filter over the file at `path`, which is verified first.
    ///
    /// # Safety
    /// Nothing may write to the file or shorten it while the filter lives. `save` to the same path
    /// is fine: it puts a new file there and leaves the mapped one alone.
    ///
    /// # Errors
    /// If mapping fails, or the file is not exactly one undamaged filter of this variant.
    unsafe fn map(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        // SAFETY: the caller's promise is passed on.
        unsafe { map(path.as_ref(), true) }
    }

    /// As [`map`](Self::map), but in constant time: the header and the length are verified and the
    /// payload is not. A damaged payload can give false negatives.
    ///
    /// # Safety
    /// As for [`map`](Self::map).
    ///
    /// # Errors
    /// If mapping fails, or the header or the length is wrong.
    unsafe fn map_unverified(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        // SAFETY: the caller's promise is passed on.
        unsafe { map(path.as_ref(), false) }
    }
}

impl<F: Stored<Storage = Mapped>> Map for F {}

/// # Safety
/// As for [`Map::map`].
unsafe fn map<F: Map>(path: &Path, verify: bool) -> Result<F, LoadError> {
    LoadError::naming(path, || {
        // A pipe would read as empty, and opening one can wait for ever.
        if !path.metadata()?.is_file() {
            return Err(super::file::not_a_file().into());
        }
        // SAFETY: the caller promises that the file does not change while it is mapped.
        let file = unsafe { Mmap::map(&File::open(path)?) }?;
        super::owned::over(&Bytes::from_owner(file), verify)
    })
}
