use super::{VERSION, Variant};
use crate::Error;

/// Why bytes could not be opened as a filter.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// They do not start with the format's magic number.
    #[error("not a maybeset filter: it does not start with the format's magic number")]
    NotAFilter,

    /// They end early.
    #[error("the filter is cut short: it has {found} bytes and needs at least {needed}")]
    Truncated {
        /// The bytes that are there.
        found: u64,
        /// The bytes that the part read so far calls for.
        needed: u64,
    },

    /// They go on for this many bytes after the filter's end. In a pipe, counting stops at 256 KiB.
    #[error("there are stray bytes after the end of the filter ({0} found)")]
    TrailingBytes(u64),

    /// The header, or a section's record, does not match its checksum.
    #[error("the filter's header is damaged: its checksum does not match")]
    DamagedHeader,

    /// The bits or counters do not match the file's checksum.
    #[error("the filter's contents are damaged: their checksum does not match")]
    DamagedPayload,

    /// A later release wrote them.
    #[error("the filter has format version {0}, and this release reads up to version {VERSION}")]
    NewerVersion(u32),

    /// They hold another variant than the type that was to open them.
    #[error("this is a {found} filter, not a {expected} one")]
    WrongVariant {
        /// The variant that was asked for.
        expected: Variant,
        /// The variant that is there.
        found: Variant,
    },

    /// The variant or hash needs a Cargo feature that is off.
    #[error("the filter needs maybeset's `{0}` feature, which this program was built without")]
    NotCompiledIn(&'static str),

    /// The variant or hash has a code that this release does not know.
    #[error("the filter has {what} number {code}, which this release does not know")]
    Unknown {
        /// `variant` or `hash`.
        what: &'static str,
        /// The code in the file.
        code: u8,
    },

    /// The checksums match, but a field is outside its range.
    #[error("the filter has an impossible field: {0}")]
    InvalidField(Error),

    /// The checksums match, but the fields contradict each other.
    #[error("the filter has an impossible field: {0}")]
    Impossible(&'static str),

    /// The system refused the memory.
    #[error("cannot allocate {bytes} bytes for the filter")]
    Allocation {
        /// How much was asked for.
        bytes: u64,
    },

    /// Reading failed. Needs the `std` feature.
    #[cfg(feature = "std")]
    #[error(transparent)]
    Io(#[from] std::io::Error),

    /// The filter differs from the one that it was to be merged into.
    #[error("the filters cannot be merged: {0}")]
    CannotMerge(Error),

    /// The file at `path` was read, and is at fault. Needs the `std` feature.
    #[cfg(feature = "std")]
    #[error("{}: {cause}", path.display())]
    InFile {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong with it.
        cause: alloc::boxed::Box<LoadError>,
    },
}

impl LoadError {
    /// What is wrong, without the path that `load` and `map` add.
    pub fn cause(&self) -> &Self {
        match self {
            #[cfg(feature = "std")]
            Self::InFile { cause, .. } => cause,
            _ => self,
        }
    }

    /// Runs `open`, and adds `path` to its error.
    #[cfg(feature = "std")]
    pub(super) fn naming<F>(
        path: &std::path::Path,
        open: impl FnOnce() -> Result<F, Self>,
    ) -> Result<F, Self> {
        open().map_err(|error| match error {
            Self::Io(error) => Self::Io(super::file::name_path(path, error)),
            cause => Self::InFile {
                path: path.into(),
                cause: cause.into(),
            },
        })
    }
}

impl From<Error> for LoadError {
    fn from(error: Error) -> Self {
        match error {
            Error::Allocation { bytes } => Self::Allocation { bytes },
            error => Self::InvalidField(error),
        }
    }
}
