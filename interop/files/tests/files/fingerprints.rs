//! The files of the cuckoo and fuse filters: `docs/format.md` is enough to read them, and forged ones
//! do no harm.

use maybeset::prelude::*;
use maybeset::{HashKind, KeyHasher};
use maybeset_interop_files::check_untrusted;

use crate::examples::assert_documented;
use crate::impossible::{CAPACITY, CELLS, LAYOUT, PROBES, RATE, RESERVED, STAGE_KEYS, refused};
use crate::{golden_file, header_length};

const NAMES: [&str; 4] = ["cuckoo", "cuckoo-wide", "fuse", "fuse-added"];
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

fn reduce(x: u64, n: u64) -> u64 {
    ((u128::from(x) * u128::from(n)) >> 64) as u64
}

fn split_mix(seed: u64, index: u64) -> u64 {
    let z = seed.wrapping_add((index + 1).wrapping_mul(GOLDEN_RATIO));
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

/// The two buckets, the fingerprint and the class.
fn cuckoo(h: u64, m: u64, f: u64) -> [u64; 4] {
    let (buckets, largest) = (m / 4, (1 << f) - 1);
    let (first, fingerprint) = (
        reduce(h, buckets),
        1 + reduce(h.wrapping_mul(buckets), largest),
    );
    let x = fingerprint.wrapping_mul(GOLDEN_RATIO);
    let sum = reduce((x ^ x >> 32).wrapping_mul(GOLDEN_RATIO), buckets) | 1;
    let second = (sum + buckets - first) % buckets;
    [
        first,
        second,
        fingerprint,
        first.min(second) * largest + fingerprint - 1,
    ]
}

/// The three slots and the fingerprint.
fn fuse(x: u64, m: u64, segment: u64, f: u64) -> [u64; 4] {
    let first = reduce(x, m - 2 * segment);
    let (second, third) = (
        (first + segment) ^ ((x >> 18) % segment),
        (first + 2 * segment) ^ (x % segment),
    );
    [
        first,
        second,
        third,
        x.wrapping_mul(GOLDEN_RATIO) >> (64 - f),
    ]
}

/// A lookup that shares no code with the library.
fn may_hold(file: &[u8], h: u64) -> bool {
    let word = |offset: usize| u64::from_le_bytes(file[offset..][..8].try_into().unwrap());
    let (m, f, table) = (word(CELLS), word(LAYOUT), header_length(file));
    let bit = |index: u64| u64::from(file[table + index as usize / 8] >> (index % 8) & 1);
    let slot = |index: u64| (0..f).map(|j| bit(index * f + j) << j).sum::<u64>();
    let overflowed = |value: u64| {
        let (start, entries) = (table + word(64) as usize, word(CELLS + 64));
        let offsets = (reduce(split_mix(value, 0), entries)..)
            .map(|index| start + 16 * (index % entries) as usize);
        table > 128
            && offsets
                .take_while(|at| word(at + 8) > 0)
                .any(|at| word(at) == value)
    };
    if file[12] == 7 {
        let [first, second, fingerprint, class] = cuckoo(h, m, f);
        let has = |bucket: u64| (0..4).any(|j| slot(4 * bucket + j) == fingerprint);
        return has(first) || has(second) || overflowed(class);
    }
    let x = if word(40) == 0 {
        h
    } else {
        split_mix(h, word(40))
    };
    let [a, b, c, fingerprint] = fuse(x, m, word(RESERVED), f);
    h <= word(48) && slot(a) ^ slot(b) ^ slot(c) == fingerprint || overflowed(h)
}

#[test]
fn a_reader_written_from_the_manual_gives_the_same_answers() {
    let lists = (0..).map(|seed| {
        FuseFilter::builder()
            .fpr(0.1)
            .seed(seed)
            .build(0..30)
            .unwrap()
    });
    let retried = lists
        .map(|filter| filter.to_bytes())
        .find(|file| file[40] > 0);
    for file in NAMES.map(golden_file).into_iter().chain(retried) {
        let filter = AnyFilter::from_bytes(&file).unwrap();
        for key in 0..5_000 {
            assert_eq!(
                may_hold(&file, filter.hasher().hash(&key).bits()),
                filter.contains(&key)
            );
        }
    }
}

#[test]
fn the_manual_has_the_positions_of_one_key() {
    let h = KeyHasher::new(HashKind::Xxh3, 7).hash("ada").bits();
    let ([first, second, fingerprint, class], [a, b, c, xor]) =
        (cuckoo(h, 1000, 10), fuse(h, 1280, 128, 8));
    assert_documented([format!(
        "m = 1000 and f = 10, `\"ada\"` has buckets {first} and {second}, fingerprint {fingerprint} and class {class}."
    )]);
    assert_documented([format!(
        "m = 1280, L = 128 and f = 8, `\"ada\"` has slots {a}, {b} and {c}, and fingerprint {xor}."
    )]);
}

#[test]
fn impossible_fields_are_named() {
    for name in NAMES {
        refused(name, CAPACITY, &[0; 16], "no rate");
        refused(name, RATE, &1e-8_f64.to_le_bytes(), "too small");
        refused(name, LAYOUT, &[33], "width");
        refused(name, CELLS, &[0; 8], "number of");
        refused(name, PROBES, &[9], "do not describe");
    }
    refused("cuckoo", STAGE_KEYS, &[0xff; 8], "do not describe");
    refused(
        "cuckoo",
        golden_file("cuckoo").len() - 24,
        &[0xff; 16],
        "overflow table",
    );
    refused("fuse", RESERVED, &[3], "segment");
    refused(
        "fuse",
        golden_file("fuse").len() - 9,
        &[128],
        "past the end",
    );
}

/// Buckets with gaps, counts at their limit, and entries that no probe reaches.
#[test]
fn whatever_opens_after_an_edit_of_its_payload_works() {
    for file in NAMES.map(golden_file) {
        let starts = (header_length(&file)..file.len() - 16).step_by(8);
        let edits = starts.flat_map(|start| {
            [
                (start, 0),
                (start, 0xff),
                (start, 0xf000_0f00),
                (start, u64::MAX),
            ]
        });
        let opened = edits.filter(|&(start, word)| {
            let mut file = file.clone();
            file[start..][..8].copy_from_slice(&word.to_le_bytes());
            check_untrusted(&file)
        });
        assert!(opened.count() > 0);
    }
}
