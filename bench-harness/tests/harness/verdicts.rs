//! Broken filters are caught and sound ones are not, whatever the seed.

use maybeset_bench::contender::{Candidate, Contender, Family, Key, Origin};
use maybeset_bench::{Harness, Outcome};
use tempfile::tempdir;

use crate::run;

#[test]
fn controls_are_judged_rightly_under_each_seed() {
    let out = tempdir().unwrap();
    for seed in 1..=2 {
        let outcome = run(
            &Harness::new(),
            &format!("controls --seed {seed}"),
            out.path(),
        )
        .unwrap();
        assert!(outcome.passed(), "{}", outcome.summary);
        assert!(
            outcome
                .summary
                .contains("5 of 5 broken controls and 0 of 2 sound"),
            "{}",
            outcome.summary
        );
    }
}

/// A classic filter with a fault of the test's choosing.
struct Faulty {
    filter: maybeset::ClassicFilter,
    fault: Fault,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    LosesKeys,
    SaysYesTooOften,
    HopefulModel,
}

impl Faulty {
    fn strikes(&self, fault: Fault, key: impl Key, one_in: u64) -> bool {
        use maybeset::Lookup;
        self.fault == fault
            && self
                .filter
                .hasher()
                .hash(&key)
                .bits()
                .is_multiple_of(one_in)
    }
}

impl Candidate for Faulty {
    fn insert<K: Key>(&mut self, key: K) {
        if !self.strikes(Fault::LosesKeys, key, 5_000) {
            maybeset::FilterExt::insert(&mut self.filter, &key);
        }
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        maybeset::LookupExt::contains(&self.filter, &key)
            || self.strikes(Fault::SaysYesTooOften, key, 100)
    }

    fn clear(&mut self) {
        maybeset::Filter::clear(&mut self.filter);
    }

    fn size_in_bytes(&self) -> usize {
        maybeset::Lookup::size_in_bytes(&self.filter) as usize
    }

    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        let hope = if self.fault == Fault::HopefulModel {
            0.93
        } else {
            1.0
        };
        Some(hope * maybeset::Lookup::expected_fpr(&self.filter, keys))
    }

    fn current_fpr(&self) -> Option<f64> {
        Some(maybeset::Lookup::current_fpr(&self.filter))
    }
}

fn judge(fault: Fault, origin: Origin, arguments: &str) -> Outcome {
    let contender = Contender::new("suspect", Family::Classic, move |spec| {
        let builder = maybeset::ClassicFilter::builder()
            .capacity(spec.capacity)
            .fpr(spec.fpr()?);
        Ok(Faulty {
            filter: builder.seed(spec.seed).build()?,
            fault,
        })
    });
    let line = format!("sizing --variants suspect --n 1000 --fpr 5% --filters 60 {arguments}");
    run(
        &Harness::new().contender(contender.origin(origin)),
        &line,
        tempdir().unwrap().path(),
    )
    .unwrap()
}

#[test]
fn each_fault_fails_the_run_and_is_named_under_many_seeds() {
    for seed in 1..=20 {
        let seed = format!("--seed {seed}");
        let sound = judge(Fault::None, Origin::Ours, &seed);
        assert!(
            sound.passed() && sound.sections[0].findings[1].contains("1 agree"),
            "{}",
            sound.summary
        );
        for (fault, named) in [
            (Fault::LosesKeys, "false negatives"),
            (Fault::SaysYesTooOften, "what its bits imply"),
            (Fault::HopefulModel, "its model"),
        ] {
            let failures = &judge(fault, Origin::Ours, &seed).sections[0].failures;
            assert!(
                failures.iter().any(|failure| failure.contains(named)),
                "{seed}: {failures:?}"
            );
        }
    }
}

#[test]
fn a_guest_that_disagrees_is_reported_and_fails_nothing() {
    let outcome = judge(Fault::HopefulModel, Origin::Peer, "");
    assert!(outcome.passed() && outcome.sections[0].findings[1].contains("1 disagree"));
}

#[test]
fn too_few_queries_are_inconclusive_and_not_a_pass() {
    let outcome = judge(Fault::SaysYesTooOften, Origin::Ours, "--queries 600");
    assert!(
        outcome.sections[0].findings[1]
            .contains("0 agree with the model, 0 disagree, 1 are inconclusive")
    );
}

#[test]
fn a_filter_that_loses_keys_neither_agrees_nor_keeps_its_target() {
    let findings = &judge(Fault::LosesKeys, Origin::Peer, "").sections[0].findings;
    assert!(findings[0].starts_with("0 of 1 cells keep"), "{findings:?}");
    assert!(findings[1].contains("0 agree") && findings[1].contains("1 lose keys"));
}

/// Counted with their repeats, a few keys would decide the count, and most seeds would be flagged.
#[test]
fn skewed_queries_raise_no_false_alarm_and_still_show_a_fault() {
    for seed in 1..=5 {
        let arguments = format!("--zipf 1 --seed {seed}");
        assert!(judge(Fault::None, Origin::Ours, &arguments).passed());
        assert!(!judge(Fault::SaysYesTooOften, Origin::Ours, &arguments).passed());
    }
}
