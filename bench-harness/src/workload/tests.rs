use std::collections::HashSet;

use clap::ValueEnum;

use super::*;
use crate::contender::{Key, either_keys};

fn collect(workload: &Workload, numbers: Range<u64>) -> Vec<Vec<u8>> {
    let mut all = Vec::new();
    workload.slices(numbers, |keys| {
        either_keys!(keys, keys => all.extend(keys.iter().map(|key| key.with_bytes(<[u8]>::to_vec))));
    });
    all
}

#[test]
fn different_numbers_give_different_keys() {
    for &kind in KeyKind::value_variants() {
        let workload = Workload::new(kind, 1);
        // The later ranges would wrap onto the first if short names dropped a number's high bits.
        let keys: HashSet<_> = [0, 1 << 24, 1 << 30, 1 << 59]
            .into_iter()
            .flat_map(|start| collect(&workload, start..start + 10_000))
            .collect();
        assert_eq!(keys.len(), 40_000, "{kind}");
    }
}

#[test]
fn text_keys_have_every_stated_length_and_no_other() {
    for (kind, lengths) in [(KeyKind::Names, 4..=20), (KeyKind::Urls, 30..=120)] {
        let seen: HashSet<_> = collect(&Workload::new(kind, 2), 0..5_000)
            .iter()
            .map(Vec::len)
            .collect();
        assert_eq!(seen, lengths.collect());
    }
}

#[test]
fn the_seed_alone_decides_the_keys() {
    for &kind in KeyKind::value_variants() {
        let keys = collect(&Workload::new(kind, 3), 0..10);
        assert_eq!(keys, collect(&Workload::new(kind, 4).reseeded(3), 0..10));
        assert_ne!(keys, collect(&Workload::new(kind, 4), 0..10));
    }
}

#[test]
fn split_mix_gives_the_published_sequence() {
    assert_eq!(split_mix(0, 0), 0xe220_a839_7b1d_cdaf);
    assert_eq!(split_mix(0, 1), 0x6e78_9e6a_a1b9_65f4);
}

#[test]
fn repeats_and_order_of_listed_keys_change_nothing() {
    let listed = |text: &str| {
        Workload::from_keys(
            text.split(' ').map(|key| key.as_bytes().into()).collect(),
            5,
        )
    };
    let (clean, repeated) = (listed("a b c d").unwrap(), listed("d a a c b d").unwrap());
    assert_eq!(collect(&clean, 0..4), collect(&repeated, 0..4));
    assert!(repeated.require(2, 2).is_ok());
    assert!(
        repeated
            .require(2, 3)
            .unwrap_err()
            .to_string()
            .starts_with("too few keys: 4 distinct")
    );
    assert!(listed("a a").is_err());
}
