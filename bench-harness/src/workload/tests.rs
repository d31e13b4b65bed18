use std::collections::HashSet;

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
        let keys: HashSet<_> = [0, 1 << 24, 1 << 29, workload.available() / 2]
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

fn listed(keys: &str, queries: Option<&str>) -> Result<Workload> {
    let split = |text: &str| text.split(' ').map(|key| key.as_bytes().into()).collect();
    KeyFile::new(split(keys), queries.map(split), List::Text).map(Workload::of_file)
}

#[test]
fn repeats_and_order_of_listed_keys_change_nothing() -> Result<()> {
    let (clean, repeated) = (listed("a b c d", None)?, listed("d a a c b d", None)?);
    assert_eq!(collect(&clean, 0..4), collect(&repeated, 0..4));
    assert!(repeated.require(2, 2).is_ok() && listed("a a", None).is_err());
    let error = repeated.require(2, 3).unwrap_err().to_string();
    assert!(error.starts_with("too few keys: 4 distinct"));
    Ok(())
}

#[test]
fn replayed_queries_keep_their_repeats_and_order() -> Result<()> {
    for seed in 0..8 {
        let workload = listed("a b c d", Some("c x c y x"))?.reseeded(seed);
        let numbers = Draws::new(seed).next(&workload, 4, 0.5, 10);
        let keys: Vec<_> = numbers
            .iter()
            .flat_map(|&number| collect(&workload, number..number + 1).concat())
            .collect();
        assert_eq!(keys, b"cxcyxcxcyx");
        assert!(
            numbers
                .iter()
                .zip(keys)
                .all(|(&number, key)| (number < 4) == (key == b'c'))
        );
    }
    Ok(())
}

#[test]
fn the_commonest_of_skewed_queries_has_its_share() {
    let workload = Workload::new(KeyKind::Random, 1).skewed(Some(2.0));
    let numbers = Draws::new(1).next(&workload, 1000, 0.5, 100_000);
    // With an exponent of 2, rank 1 has 6 / pi^2 of the members' half, and of the others' half.
    for first in [0, 1000] {
        let count = numbers.iter().filter(|&&number| number == first).count();
        assert!(count.abs_diff(30_400) < 600, "{count}");
    }
}
