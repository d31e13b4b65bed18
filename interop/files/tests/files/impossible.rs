//! Fields that no filter has, under checksums that match.

use maybeset::LoadError;
use maybeset::prelude::*;

use crate::{golden_file, header_length, refusal};
use maybeset_interop_files::{FILES, check_untrusted, seal};

// Offsets in the header record, and then in the first section's.
const VERSION: usize = 8;
const VARIANT: usize = 12;
const HASH: usize = 13;
const SECTIONS: usize = 14;
pub const CAPACITY: usize = 24;
pub const RATE: usize = 32;
const GROWTH: usize = 40;
const TIGHTENING: usize = 48;
pub const LENGTH: usize = 64;
pub const CELLS: usize = 72;
pub const PROBES: usize = 80;
pub const LAYOUT: usize = 88;
const STAGE_CAPACITY: usize = 96;
pub const STAGE_KEYS: usize = 104;
pub const RESERVED: usize = 112;

pub fn edited(name: &str, edits: &[(usize, &[u8])]) -> Vec<u8> {
    let mut file = golden_file(name);
    for &(offset, bytes) in edits {
        file[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    seal(&mut file);
    file
}

#[track_caller]
pub fn refused(name: &str, offset: usize, bytes: &[u8], naming: &str) {
    let error = refusal(&edited(name, &[(offset, bytes)]));
    let typed = matches!(error, LoadError::InvalidField(_) | LoadError::Impossible(_));
    assert!(
        typed && error.to_string().contains(naming),
        "{name}: {error}"
    );
}

#[test]
fn sealing_alone_changes_nothing() {
    assert_eq!(edited("scalable", &[]), golden_file("scalable"));
}

#[test]
fn what_a_later_release_might_write() {
    // Its other fields can mean anything.
    let newer = edited("classic", &[(VERSION, &[2]), (VARIANT, &[0xff; 44])]);
    assert!(matches!(refusal(&newer), LoadError::NewerVersion(2)));
    assert!(matches!(
        ScalableFilter::from_bytes(&newer[..64]),
        Err(LoadError::NewerVersion(2))
    ));
    for (offset, field, codes) in [
        (VARIANT, "variant", [0, 100, 255]),
        (HASH, "hash", [0, 100, 255]),
    ] {
        for unknown in codes {
            let error = refusal(&edited("classic", &[(offset, &[unknown])]));
            assert!(
                matches!(error, LoadError::Unknown { what, code } if (what, code) == (field, unknown))
            );
        }
    }
}

#[test]
fn in_any_variant() {
    for name in [
        "classic",
        "counting",
        "blocked-lanes8x64",
        "scalable",
        "scalable-blocked",
    ] {
        refused(name, VERSION, &[0], "version");
        refused(name, SECTIONS, &[0], "sections");
        refused(name, SECTIONS, &1025_u16.to_le_bytes(), "sections");
        refused(name, RESERVED, &[1], "reserved");
        for (offset, values, naming) in [
            (LENGTH, &[0, 63, u64::MAX][..], "length"),
            (CELLS, &[0, u64::MAX], "must be from 1"),
            (CELLS, &[100_000, 1 << 56], "length"),
            (PROBES, &[0, 65, 1 << 32 | 8], "hashes"),
            (LAYOUT, &[5, 256], "layout"),
        ] {
            for value in values {
                refused(name, offset, &value.to_le_bytes(), naming);
            }
        }
        for rate in [-0.0, -0.5, 1.0, f64::INFINITY, f64::NAN] {
            refused(name, RATE, &rate.to_le_bytes(), "rate");
        }
        refused(name, RATE, &1e-30_f64.to_le_bytes(), "64-bit hash");
    }
}

#[test]
fn in_a_fixed_size_filter() {
    for name in ["classic", "blocked-lanes8x64"] {
        refused(name, CAPACITY, &1_000_u64.to_le_bytes(), "too small");
        refused(name, CAPACITY, &u64::MAX.to_le_bytes(), "64-bit hash");
        refused(name, RATE, &1e-4_f64.to_le_bytes(), "too small");
        refused(name, GROWTH, &2_f64.to_le_bytes(), "ratios");
        refused(name, TIGHTENING, &(-0_f64).to_le_bytes(), "ratios");
        refused(name, STAGE_CAPACITY, &[1], "stages");
        refused(name, STAGE_KEYS, &[1], "stages");
    }
    refused("classic-by-size", CAPACITY, &[1], "rate");
    refused("classic", LAYOUT, &[1], "layout");
    refused("blocked-free", PROBES, &[17], "hashes");
    refused("blocked-lanes16x32", PROBES, &[8], "hashes");
    refused("blocked-multi-line", PROBES, &[20], "hashes");
    refused("blocked-multi-line", PROBES, &[16], "length");
    refused("blocked-free", CELLS, &1_535_u64.to_le_bytes(), "length");
    refused("scalable", VARIANT, &[1], "stages");
}

#[test]
fn bits_past_the_last_cell() {
    // 1,001 bits end after bit 0 of byte 125, and 777 counters after the low half of byte 388.
    for (name, byte, first_outside) in [("classic-by-size", 125, 2), ("counting", 388, 16)] {
        assert!(
            AnyFilter::from_bytes(&edited(name, &[(128 + byte, &[first_outside - 1])])).is_ok()
        );
        refused(name, 128 + byte, &[first_outside], "past the end");
    }
    for name in ["classic-by-size", "counting", "scalable"] {
        refused(name, golden_file(name).len() - 9, &[128], "past the end");
    }
}

#[test]
fn in_a_scalable_filter() {
    for name in ["scalable", "scalable-blocked"] {
        refused(name, CAPACITY, &[0; 16], "no rate");
        refused(name, RATE, &1e-6_f64.to_le_bytes(), "too small");
        for ratio in [0.0, 1.0, 1e9, f64::NAN] {
            refused(name, GROWTH, &ratio.to_le_bytes(), "growth ratio is");
            refused(
                name,
                TIGHTENING,
                &ratio.to_le_bytes(),
                "tightening ratio is",
            );
        }
        refused(name, GROWTH, &16_f64.to_le_bytes(), "does not follow");
        // The next stage would be allocated by this.
        refused(
            name,
            CAPACITY,
            &(1_u64 << 40).to_le_bytes(),
            "does not follow",
        );
        refused(name, STAGE_CAPACITY, &[0], "does not follow");
        refused(name, STAGE_KEYS, &[1], "before it was full");
        refused(
            name,
            STAGE_KEYS,
            &u64::MAX.to_le_bytes(),
            "more keys than bits",
        );
    }
}

#[test]
fn in_a_window_filter() {
    let (period, clock, position, huge) =
        (GROWTH, TIGHTENING, RESERVED, (1_u64 << 40).to_le_bytes());
    for name in ["window-inserts", "window-time"] {
        refused(name, CAPACITY, &[0; 16], "no rate");
        refused(name, RATE, &1e-15_f64.to_le_bytes(), "too small");
        refused(name, period, &1_u64.to_le_bytes(), "period");
        refused(name, position, &[1], "out of place");
        // Later stages would be allocated by these.
        refused(name, CAPACITY, &huge, "a stage's capacity");
        refused(name, STAGE_KEYS, &huge, "number of keys");
    }
    refused("window-inserts", clock, &[1], "has a clock");
    refused("window-inserts", position + 64, &[1], "out of place");
    refused("window-time", STAGE_CAPACITY, &huge, "too small");
    refused(
        "window-time",
        STAGE_CAPACITY + 128,
        &[1],
        "a stage's capacity",
    );
    refused("window-time", position + 128, &[0], "number of generations");
}

/// The fuzz target's check, on the edits that find the most: a header's bytes at their extremes.
#[test]
fn whatever_opens_after_an_edit_works() {
    let outcomes = Vec::from_iter(FILES.iter().flat_map(|(_, file)| {
        (VERSION..header_length(file)).flat_map(|offset| {
            [0, 1, 0x80, 0xff].map(|byte| {
                let mut file = file.to_vec();
                file[offset] = byte;
                check_untrusted(&file)
            })
        })
    }));
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
