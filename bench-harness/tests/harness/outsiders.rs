//! The example's filters, which use nothing but the public interface.

#[path = "../../examples/own_filter.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod own_filter;

use crate::run;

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
