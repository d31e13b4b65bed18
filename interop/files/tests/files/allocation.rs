//! Memory follows the bytes that are there, never what a header claims.

use maybeset::prelude::*;
use maybeset::{AnyView, LoadError};

use crate::counting_allocator::peak_of;
use crate::impossible::{CELLS, LENGTH, edited};
use crate::map;

/// For buffers that do not depend on the filter.
const SLACK: usize = 16 << 10;

#[test]
fn a_huge_length_in_a_small_file_allocates_nothing_for_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("liar.mset");
    for claimed in [1_u64 << 24, 1 << 32, 1 << 53] {
        let edits = [
            (LENGTH, &claimed.to_le_bytes()[..]),
            (CELLS, &(claimed * 8).to_le_bytes()),
        ];
        for length in [128, 5_000, 1 << 20] {
            let mut file = edited("blocked-free", &edits);
            file.resize(length, 0);
            std::fs::write(&path, &file).unwrap();
            for ((peak, outcome), allowed) in [
                (peak_of(|| AnyFilter::from_bytes(&file)), 0),
                (peak_of(|| AnyFilter::load(&path)), 0),
                (peak_of(|| AnyFilter::read_from(&file[..])), 2 * length),
            ] {
                assert!(matches!(
                    outcome.unwrap_err().cause(),
                    LoadError::Truncated { .. }
                ));
                assert!(peak <= allowed + SLACK, "{peak} bytes for {length}");
            }
        }
    }
}

#[test]
fn loading_and_saving_make_no_second_copy() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter.mset");
    let mut filter = ScalableFilter::builder()
        .capacity(100_000)
        .fpr(1e-9)
        .seed(1)
        .build()
        .unwrap();
    filter.insert_iter(0..110_000);
    let (filter, size) = (
        AnyFilter::from(filter.clone()),
        filter.size_in_bytes() as usize,
    );
    let (peak, bytes) = peak_of(|| filter.to_bytes());
    for peak in [
        peak,
        peak_of(|| AnyFilter::from_bytes(&bytes).unwrap()).0,
        peak_of(|| AnyFilter::read_from(&bytes[..]).unwrap()).0,
        peak_of(|| filter.save(&path).map(|()| AnyFilter::load(&path).unwrap())).0,
    ] {
        assert!(
            (size..size + SLACK).contains(&peak),
            "{peak} bytes for {size}"
        );
    }
    for peak in [
        peak_of(|| filter.save(&path).unwrap()).0,
        peak_of(|| AnyView::view(&bytes).unwrap()).0,
        peak_of(|| map(&path, true).unwrap()).0,
    ] {
        // Replacing a file takes 64 KiB for its access list.
        assert!(peak < (64 << 10) + SLACK, "{peak} bytes for {size}");
    }
}
