//! The example's filters, which use nothing but the public interface.

#[path = "../../examples/own_filter.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod own_filter;

use maybeset_bench::contender::{Candidate, Contender, Family, Key};

use crate::{columns, run};

#[test]
fn a_filter_with_a_model_and_a_static_one_without_are_measured() {
    let out = tempfile::tempdir().unwrap();
    let line =
        "sizing peers --variants partitioned,sorted --n 500 --fpr 5% --filters 60 --queries 200k";
    let outcome = run(&own_filter::harness(), line, out.path()).unwrap();
    let tally = &outcome.sections[0].findings[1];
    let expected = "1 agree with the model, 0 disagree, 0 are inconclusive, 1 without a model; 0 false negatives";
    assert!(tally.contains(expected), "{tally}");
    let timed = outcome.sections[1].tables[0].rows.iter().map(|row| &row[0]);
    assert!(timed.eq(["partitioned", "sorted"]));
}

#[test]
fn a_cuckoo_filter_fills_up_churns_and_has_its_parameter_swept() {
    let out = tempfile::tempdir().unwrap();
    let line = "churn fill stores --variants small-cuckoo --set slots=2,4 --n 3000 --fpr 1% --filters 3 --stores hashset --hit-ratio 0";
    let outcome = run(&own_filter::harness(), line, out.path()).unwrap();
    assert!(!outcome.summary.contains("Failed"), "{}", outcome.summary);
    // Fan et al. (2014) give 84% for buckets of two and 95% for buckets of four.
    for limit in columns(
        &out.path().join("fill-limits.csv"),
        &["n", "slots", "contender"],
    ) {
        let numbers: Vec<f64> = limit
            .split(' ')
            .filter_map(|word| word.parse().ok())
            .collect();
        let expected = if limit.ends_with("(slots=2)") {
            0.84..0.93
        } else {
            0.94..0.99
        };
        assert!(expected.contains(&(numbers[0] / numbers[1])), "{limit}");
    }
    let mut results = columns(
        &out.path().join("results.csv"),
        &["experiment", "filter", "parameters"],
    );
    results.dedup();
    assert_eq!(
        results,
        [
            "churn small-cuckoo slots=2",
            "churn small-cuckoo slots=4",
            "fill small-cuckoo slots=2",
            "fill small-cuckoo slots=4"
        ]
    );
}

/// Says "present" to everything, and has room for 100 keys.
struct Fragile {
    keys: usize,
    panics: bool,
}

impl Candidate for Fragile {
    fn insert<K: Key>(&mut self, _: K) {}

    fn try_insert<K: Key>(&mut self, _: K) -> bool {
        self.keys += 1;
        assert!(self.keys <= 100 || !self.panics, "out of room");
        self.keys <= 100
    }

    fn contains<K: Key>(&self, _: K) -> bool {
        true
    }

    fn clear(&mut self) {
        self.keys = 0;
    }

    fn size_in_bytes(&self) -> usize {
        1
    }
}

#[test]
fn a_refusal_a_panic_or_a_failed_build_costs_its_cell_and_no_other() {
    for (panics, cause) in [
        (false, "it refused a key"),
        (true, "it panicked: out of room"),
    ] {
        let fragile = Contender::new("fragile", Family::Other, move |spec| {
            anyhow::ensure!(spec.capacity < 1000, "too large");
            Ok(Fragile { keys: 0, panics })
        });
        let (harness, out) = (
            maybeset_bench::Harness::new().contender(fragile),
            tempfile::tempdir().unwrap(),
        );
        let line = "peers --variants fragile,classic --n 50,500,1000 --fpr 5% --filters 2 --queries 1000 --calls single --operations lookup";
        let outcome = run(&harness, line, out.path()).unwrap();
        assert!(
            outcome.passed()
                && outcome.summary.contains(cause)
                && outcome.summary.contains("too large"),
            "{}",
            outcome.summary
        );
        for table in ["peers-cells.csv", "peers.csv"] {
            let cells = columns(&out.path().join(table), &["contender", "n"]);
            assert_eq!(
                cells,
                ["classic 50", "fragile 50", "classic 500", "classic 1000"]
            );
        }
    }
}
