use indicatif::ProgressBar;

use super::super::store::Names;
use super::*;
use crate::workload::{KeyKind, Workload};

fn names(count: u64) -> Names {
    Names::new(Workload::new(KeyKind::Names, 1), count)
}

/// Times a store of `stored` names behind a filter of `filtered` names, where 500 are taken.
fn time(kind: Kind, stored: u64, filtered: u64) -> Result<Vec<Timing>> {
    let shape = BlockedFilter::builder()
        .capacity(500)
        .fpr(0.01)
        .seed(1)
        .shape()?;
    let (mut filter, progress) = (shape.build()?, ProgressBar::hidden());
    names(filtered).with((0..filtered).collect(), |names| filter.insert_many(names));
    let cell = Cell {
        seed: 1,
        names: names(500),
        fpr: 0.01,
        filter: shape,
        kinds: Vec::new(),
    };
    let settings = Settings {
        hit_ratio: Some(vec![0.5]),
        ..Settings::default()
    };
    let store = Store::build(kind, &names(stored), None, None, &progress)?;
    Bench::new(&settings, &cell, &filter)?.time(kind, &store)
}

#[test]
fn a_wrong_answer_stops_the_run() {
    let error = |kind, stored, filtered| {
        time(kind, stored, filtered)
            .unwrap_err()
            .root_cause()
            .to_string()
    };
    assert!(time(Kind::Hashset, 500, 500).is_ok());
    assert!(error(Kind::Hashset, 500, 400).contains("called free"));
    assert!(error(Kind::Trie, 400, 500).contains("called free"));
    assert!(error(Kind::LinearScan, 200, 500).contains("called free"));
    assert!(error(Kind::Hashset, 100_000, 500).contains("called taken"));
}

#[test]
fn a_scan_is_weighted_by_hits_and_false_positives() -> Result<()> {
    let row = time(Kind::LinearScan, 500, 500)?.remove(0);
    let [miss, hit, filter] = [1000.0, 500.0, 7.0].map(|ns| Timing { ns, ..row.clone() });
    let alone = weigh(&miss, &hit, 0.2, None);
    assert_eq!((alone.ns, alone.store_share), (900.0, 1.0));
    let behind = weigh(&miss, &hit, 0.2, Some((&filter, 0.01)));
    assert_eq!((behind.ns, behind.store_share), (115.0, 0.208));
    Ok(())
}
