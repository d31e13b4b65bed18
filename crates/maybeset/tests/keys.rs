//! What counts as one key.

#![cfg(all(feature = "std", feature = "blocked"))]

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::num::NonZero;
use std::time::Duration;

use maybeset::prelude::*;
use maybeset::{Error, StdHash};

fn filter(ignores_case: bool) -> BlockedFilter {
    let builder = BlockedFilter::builder().capacity(1000).fpr(1e-9).seed(1);
    builder.ignore_ascii_case(ignores_case).build().unwrap()
}

#[test]
fn the_prelude_hides_no_method_of_text() {
    let text = String::from("ada");
    assert_eq!(text.bytes().next(), Some(b'a'));
    assert_eq!(Box::<str>::from("ada").bytes().last(), Some(b'a'));
    assert!(text.contains('d') && Vec::from([1]).contains(&1));
}

#[test]
fn a_filter_that_ignores_case_still_does_after_loading() {
    let names = Vec::from_iter((0..400).map(|length| "Ab".repeat(length) + "É"));
    let mut saved = filter(true);
    saved.insert_many(&names);
    saved.insert(&("Ada", 1));
    let loaded = AnyFilter::from_bytes(&saved.to_bytes()).unwrap();
    let upper = Vec::from_iter(names.iter().map(|name| name.to_ascii_uppercase()));
    assert!(loaded.contains_iter(&upper).all(|found| found));
    assert!(
        loaded.contains("abÉ") && loaded.contains(b"AB\xc3\x89") && loaded.contains(&("aDA", 1))
    );
    assert!(!loaded.contains("abé"));
    assert_eq!(
        filter(false).union(&saved),
        Err(Error::Mismatch("whether they ignore case"))
    );
}

#[test]
fn only_text_has_a_case() {
    let mut filter = filter(true);
    filter.insert(&b'A');
    filter.insert(&Ipv4Addr::new(b'A', 0, 0, 1));
    filter.insert(&StdHash(b'A'));
    assert!(!filter.contains(&b'a') && !filter.contains(&StdHash(b'a')));
    assert!(!filter.contains(&Ipv4Addr::new(b'a', 0, 0, 1)));
}

#[test]
fn one_value_is_one_key_whatever_its_type() {
    let hasher = *filter(false).hasher();
    let mut distinct = Vec::new();
    macro_rules! one_key {
        ($($key:expr),+) => {{
            let hashes = [$(hasher.hash(&$key)),+];
            assert!(hashes.iter().all(|&hash| hash == hashes[0]), stringify!($($key),+));
            assert!(!distinct.contains(&hashes[0]), stringify!($($key),+));
            distinct.push(hashes[0]);
        }};
    }
    one_key!(0, 0.0, -0.0_f32, Some(0), Duration::ZERO);
    one_key!(5, 5.0, NonZero::new(5_u8), NonZero::new(5_i128).unwrap());
    one_key!(i64::MIN, i64::MIN as f64);
    one_key!(u64::MAX);
    one_key!(u64::MAX as f64, 1_u128 << 64);
    one_key!(i128::MIN, i128::MIN as f64);
    one_key!(u128::MAX);
    one_key!(u128::MAX as f64);
    one_key!(0.5, 0.5_f32);
    one_key!(0.5_f64.to_bits());
    one_key!(f64::NAN, -f64::NAN, f32::from_bits(0x7fc0_0001));
    one_key!(f64::INFINITY, f32::INFINITY);
    one_key!(None::<u8>, None::<String>);
    one_key!("", Vec::<String>::new());
    one_key!("ab", [97, 98], vec![97_u64, 98], [Some(97.0), Some(98.0)]);
    one_key!([97, 256], vec![97_u16, 256]);
    one_key!([256, 97]);
    one_key!(["ab", "c"], vec![String::from("ab"), String::from("c")]);
    one_key!(["a", "bc"]);
    one_key!([["ab"], ["c"]]);
    one_key!(Duration::from_secs(1), Duration::from_millis(1000));
    let socket: SocketAddrV4 = "192.0.2.1:80".parse().unwrap();
    one_key!(socket, SocketAddr::V4(socket), (*socket.ip(), 80));
}

#[test]
fn references_and_shared_pointers_are_lookups() {
    fn has_ada(filter: impl Lookup) -> bool {
        filter.contains("ada")
    }
    let names = BlockedFilter::from_keys(["ada"], 0.01).unwrap();
    assert!(has_ada(&names) && has_ada(std::sync::Arc::new(names)));
}
