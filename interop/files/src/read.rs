//! Reading the golden files.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use maybeset::prelude::*;
use maybeset::{AnyView, KeyHash, KeyHasher};

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        /// Each golden file's name and bytes.
        pub const FILES: &[(&str, &[u8])] = &[$(($name, include_bytes!(concat!("../golden/", $name, ".mset")))),*];
    };
}
files!(
    "classic",
    "classic-fxhash",
    "classic-siphash13",
    "classic-by-size",
    "counting",
    "blocked-free",
    "blocked-lanes4x64",
    "blocked-lanes8x64",
    "blocked-lanes16x32",
    "cuckoo",
    "cuckoo-wide",
    "fuse",
    "fuse-added",
    "scalable",
    "scalable-blocked",
    "window-inserts",
    "window-time",
    "classic-mix",
    "classic-ignoring-case",
    "blocked-multi-line",
    "scalable-with-blocked-stages",
);

/// Every kind of key, as its JSON in `keys.tsv` and its hash.
pub fn keys(hasher: &KeyHasher) -> Vec<(String, KeyHash)> {
    let mut keys = Vec::new();
    macro_rules! add {
        ($json:expr => $($key:expr),+) => {{
            let hashes = [$(hasher.hash(&$key)),+];
            assert!(hashes.iter().all(|&hash| hash == hashes[0]), "{}", $json);
            keys.push(($json.to_string(), hashes[0]));
        }};
    }
    add!(r#""""# => "", b"", String::new(), Vec::<u8>::new());
    add!(r#""ada""# => "ada", b"ada", &b"ada"[..], String::from("ada"), Box::<str>::from("ada"));
    add!(r#""é""# => "é", 'é');
    add!(r#"{"hex":"00ff80"}"# => [0_u8, 255, 128]);
    add!(r#"{"hex":"c0000201"}"# => Ipv4Addr::new(192, 0, 2, 1), IpAddr::from([192, 0, 2, 1]));
    let address = Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1);
    add!(r#"{"hex":"20010db8000000000000000000000001"}"# => address, IpAddr::V6(address));
    // Both sides of each length at which XXH3 changes method.
    for length in [1, 4, 7, 8, 9, 16, 17, 128, 129, 240, 241, 1025] {
        let text: String = ('a'..='z').cycle().take(length).collect();
        add!(format!("{text:?}") => text);
    }
    add!(0 => 0_u8, 0_i64, false);
    add!(1 => 1_u64, true);
    add!(97 => 97_u8, 97_u16, 97_u32, 97_u64, 97_u128, 97_usize, 97_i8, 97_i128, 97_isize);
    add!(-1 => -1_i8, -1_i16, -1_i32, -1_i64, -1_i128, -1_isize);
    add!(u64::MAX => u64::MAX, u128::from(u64::MAX), i128::from(u64::MAX));
    add!(i64::MIN => i64::MIN, i128::from(i64::MIN));
    add!(1_u128 << 64 => 1_u128 << 64, 1_i128 << 64);
    add!(i128::from(i64::MIN) - 1 => i128::from(i64::MIN) - 1);
    add!(u128::MAX => u128::MAX);
    add!(i128::MIN => i128::MIN);
    add!(r#"["ada"]"# => ("ada",));
    add!(r#"["ab","c"]"# => ("ab", 'c'));
    add!(r#"["a","bc"]"# => ('a', "bc"));
    add!(r#"[1,[-2,"x"],3]"# => (1, (-2, "x"), 3));
    add!("[1,2,3,4,5,6]" => (1_u8, 2_u16, 3_u32, 4_u64, 5_i8, 6_i16));
    keys
}

/// A file's line in `answers.tsv`: its name, and those of 1,000 to 2,999 that it says it may hold.
fn answers_line(name: &str, filter: &dyn Lookup) -> String {
    let probes = Vec::from_iter(1_000..3_000_u32);
    let mut answers = vec![false; probes.len()];
    filter.contains_many(&probes, &mut answers);
    assert!(
        probes
            .iter()
            .map(|probe| filter.contains(probe))
            .eq(answers.iter().copied())
    );
    let passed = probes.iter().zip(answers).filter(|pair| pair.1);
    let passed = Vec::from_iter(passed.map(|pair| pair.0.to_string()));
    format!("{name}\t{}", passed.join(" "))
}

/// Panics unless the file opens, holds every key and has exactly the recorded false positives.
pub fn check_reads(name: &str, bytes: &[u8]) {
    let (copy, view) = (
        AnyFilter::from_bytes(bytes).unwrap(),
        AnyView::view(bytes).unwrap(),
    );
    for filter in [&copy as &dyn Lookup, &view] {
        for (json, hash) in keys(filter.hasher()) {
            assert!(filter.contains_unchecked(hash), "{name} lost {json}");
        }
        let line = answers_line(name, filter);
        assert!(
            include_str!("../golden/answers.tsv")
                .lines()
                .any(|known| known == line),
            "{line}"
        );
    }
    assert!(
        copy.to_bytes() == bytes,
        "{name} changed on its way through"
    );
}
