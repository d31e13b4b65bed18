//! The file format, version 1, which `docs/format.md` specifies: a header, a record for each
//! section, the sections' payloads, and a checksum of it all.
//!
//! A filter joins it by implementing [`Stored`]. Users call [`Save`], [`Load`] and [`View`].

mod error;
#[cfg(feature = "std")]
mod file;
mod header;
#[cfg(feature = "mmap")]
mod mapped;
#[cfg(feature = "std")]
mod owned;
mod read;
mod section;
#[cfg(feature = "serde")]
pub mod serde;
mod source;
mod variant;
mod write;

use alloc::vec::Vec;

pub use error::LoadError;
#[cfg(feature = "std")]
pub use file::was_replaced;
pub use header::{Header, MAX_SECTIONS, VERSION};
#[cfg(feature = "mmap")]
pub use mapped::{Map, Mapped};
#[cfg(feature = "std")]
pub use owned::{Bytes, OwnedView, view_owned};
#[cfg(feature = "std")]
pub(crate) use read::stream;
pub use read::{Load, View};
pub use section::Section;
pub use variant::Variant;
pub use write::Save;

/// A filter as the parts of a file.
pub trait Stored: Sized {
    /// What holds a section's payload: owned lines, a borrowed slice or part of a mapped file.
    type Storage: AsRef<[u8]>;

    /// The same filter over another kind of storage.
    type Over<T: AsRef<[u8]>>: Stored<Storage = T>;

    /// Everything but the payloads.
    fn header(&self) -> Header;

    /// One payload for each section of the header.
    fn payloads(&self) -> Vec<&[u8]>;

    /// Refuses another variant's file before its payloads are read.
    fn check_variant(found: Variant) -> Result<(), LoadError>;

    /// Checks what the fields mean, and makes the filter. The variant has passed
    /// [`check_variant`](Self::check_variant).
    fn from_parts(header: &Header, payloads: Vec<Self::Storage>) -> Result<Self, LoadError>;
}
