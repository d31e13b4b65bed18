//! Filters that outlive the process: the file format, views, saving and Parquet.

mod allocation;
mod counting_allocator;
mod damaged;
mod examples;
mod fingerprints;
mod golden;
mod impossible;
mod parquet;
#[cfg(target_os = "linux")]
mod replace;
mod round_trip;

use maybeset::prelude::*;
use maybeset::{AnyView, LoadError};

fn golden_file(name: &str) -> Vec<u8> {
    let found = maybeset_interop_files::FILES
        .iter()
        .find(|file| file.0 == name);
    found.unwrap().1.to_vec()
}

fn header_length(file: &[u8]) -> usize {
    64 * (1 + usize::from(file[14]))
}

/// The error that `bytes` get, which copying and viewing them must agree on.
#[track_caller]
fn refusal(bytes: &[u8]) -> LoadError {
    let error = AnyFilter::from_bytes(bytes).unwrap_err();
    assert_eq!(
        AnyView::view(bytes).unwrap_err().to_string(),
        error.to_string()
    );
    error
}

#[allow(unsafe_code)]
fn map(path: &std::path::Path, verify: bool) -> Result<maybeset::MappedFilter, LoadError> {
    // SAFETY: no test writes to a file in place while it holds a mapping of it.
    unsafe {
        if verify {
            Map::map(path)
        } else {
            Map::map_unverified(path)
        }
    }
}
