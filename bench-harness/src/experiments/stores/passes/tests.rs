use clap::Args;
use indicatif::ProgressBar;

use super::*;
use crate::Harness;
use crate::workload::{KeyKind, Workload};

fn names(count: u64) -> Names {
    Names::new(Workload::new(KeyKind::Names, 1), count)
}

/// Times a store of `stored` names behind a filter of `filtered` names, where 500 are taken.
fn time(kind: Kind, stored: u64, filtered: u64) -> Result<Vec<Timing>> {
    let command = Settings::augment_args(clap::Command::new(""));
    let settings = Settings::read(&command.get_matches_from(["", "--hit-ratio", "0.5"]))?;
    let spec = Spec::rate(500, 0.01, 1);
    let filter = full_filter(&Harness::new().contenders()[0], spec, &names(filtered))?;
    let store = Store::build(kind, &names(stored), None, None, &ProgressBar::hidden())?;
    Bench::new(&settings, "filter", spec, &names(500), filter)?.time(kind, &store)
}

#[test]
fn a_wrong_answer_fails_the_cell() {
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
fn a_scan_is_weighted_by_hits_and_false_positives() {
    let [miss, hit, filter] = [1000.0, 500.0, 7.0].map(|ns| Timing {
        ns,
        ..Timing::default()
    });
    let alone = weigh(&miss, &hit, 0.2, None);
    assert_eq!((alone.ns, alone.store_share), (900.0, 1.0));
    let behind = weigh(&miss, &hit, 0.2, Some((&filter, 0.01)));
    assert_eq!((behind.ns, behind.store_share), (115.0, 0.208));
}
