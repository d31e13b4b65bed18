//! What counts as one key.

#![cfg(all(feature = "std", feature = "blocked"))]

use std::net::Ipv4Addr;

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
    assert_eq!(Box::<str>::from("ada").bytes().len(), 3);
    assert!(text.contains('d') && vec![1].contains(&1));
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
