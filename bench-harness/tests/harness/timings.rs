//! The timing experiments from end to end, on filters small enough for a test. No time is judged.

use std::fs;

use maybeset_bench::Harness;
use maybeset_bench::contender::{Call, Contender, Spec};
use maybeset_bench::timing::{Effort, Entrant, Operation, Race, Task};
use maybeset_bench::workload::{KeyKind, Workload};

use crate::{columns, run};

fn refusal(line: &str) -> String {
    let out = tempfile::tempdir().unwrap();
    let error = run(&Harness::new(), line, out.path()).unwrap_err();
    assert_eq!(
        fs::read_dir(out.path()).unwrap().count(),
        0,
        "{line} had started"
    );
    format!("{error:#}")
}

#[test]
fn a_slice_of_targets_has_just_its_cells_and_is_redrawn_alike() {
    let out = tempfile::tempdir().unwrap();
    let line = "targets --variants blocked,sbbf-rs-safe --levels l1 --key-kinds names --operations lookup --calls dyn,batch-8";
    let outcome = run(&Harness::new(), line, out.path()).unwrap();
    let details = &outcome.sections[0].tables[1];
    let cells: Vec<_> = details
        .rows
        .iter()
        .map(|row| [0, 1, 3, 4, 5].map(|column| &*row[column]).join(" "))
        .collect();
    assert_eq!(
        cells,
        [
            "blocked L1 lookup, names keys single sbbf-rs-safe",
            "blocked L1 lookup, names keys batch-8 own loop",
            "blocked L1 lookup, names keys dyn sbbf-rs-safe",
        ]
    );
    let redrawn = Harness::new()
        .run(["plot".as_ref(), out.path().as_os_str()])
        .unwrap();
    assert_eq!(redrawn.sections[0].tables, outcome.sections[0].tables);
}

#[test]
fn peers_names_the_library_that_misses_its_rate_and_still_passes() {
    let out = tempfile::tempdir().unwrap();
    let line = "peers --variants scalable,growable-bloom-filter --n 3000 --fpr 1% --queries 20000";
    let outcome = run(&Harness::new(), line, out.path()).unwrap();
    assert!(outcome.passed());
    let finding = outcome.sections[0].findings.last().unwrap();
    assert!(
        finding.contains("growable-bloom-filter") && !finding.contains("scalable"),
        "{finding}"
    );
}

/// A race checks every answer itself, so it is enough to run one and see the rates.
#[test]
fn every_adapter_answers_rightly_through_every_call() {
    let calls = [&Call::NAMED[..], &[Call::BatchesOf(7)]].concat();
    let entrant = |contender: &Contender| Entrant {
        tasks: Task::grid(contender, &Operation::ALL, &calls, &[0, 1]),
        contender: contender.clone(),
        spec: Spec::rate(2_000, 0.01, 1),
    };
    let race = Race {
        sweep: String::new(),
        cell: String::new(),
        seed: 1,
        workloads: [KeyKind::Random, KeyKind::Urls]
            .map(|kind| Workload::new(kind, 1))
            .to_vec(),
        entrants: Harness::new().contenders().iter().map(entrant).collect(),
    };
    for row in race
        .run(Effort::least(1), 0)
        .into_iter()
        .flat_map(Result::unwrap)
    {
        // Loose, since some peers miss their target several times over.
        let is_sane = row.false_positives * 4 <= row.queries && row.bytes > 0;
        assert!(is_sane, "{row:?}");
    }
}

#[test]
fn threads_and_throughput_draw_every_plot() {
    let out = tempfile::tempdir().unwrap();
    let line = "throughput threads --variants blocked --k 4 --m 2^14 --n 5000 --threads 2";
    let outcome = run(&Harness::new(), line, out.path()).unwrap();
    let figures = outcome.sections.iter().flat_map(|section| &section.figures);
    let drawn = figures.filter(|figure| out.path().join(format!("{}.svg", figure.name)).exists());
    assert_eq!(drawn.count(), 5);
}

#[test]
fn impossible_timings_are_refused_before_they_start() {
    assert!(refusal("throughput --m 2^50").contains("of memory"));
    assert!(refusal("throughput --k 100").contains("k=100"));
    assert!(refusal("threads --n 1e14").contains("of memory"));
    for line in [
        "targets --levels l2 --fpr 1e-17",
        "threads --variants blocked --fpr 1e-17",
        "scaling --variants blocked,sbbf-rs-safe --fpr 1e-17 --n 1000",
    ] {
        assert!(refusal(line).contains("cannot build"), "{line}");
    }
}

#[test]
fn a_short_key_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let keys = folder.path().join("keys.txt");
    fs::write(&keys, "ada\nbob\ncy\n".repeat(10_000)).unwrap();
    let error = Harness::new().run([
        "throughput".as_ref(),
        "--keys".as_ref(),
        keys.as_os_str(),
        "--out".as_ref(),
        folder.path().join("out").as_os_str(),
    ]);
    assert!(format!("{:#}", error.unwrap_err()).contains("too few keys: 3 distinct"));
}

#[test]
fn timing_options_reach_every_row() {
    let out = tempfile::tempdir().unwrap();
    let line = "throughput peers scaling fill --variants counting --k 4 --m 2^14 --n 2000 --fpr 1% --queries 2000 \
        --hit-ratio 0.25 --calls single --key-kinds names --operations lookup";
    run(&Harness::new(), line, out.path()).unwrap();
    for table in ["throughput.csv", "peers.csv", "scaling.csv", "fill.csv"] {
        let mut rows = columns(
            &out.path().join(table),
            &["workload", "operation", "call", "hit_ratio"],
        );
        rows.dedup();
        assert_eq!(rows, ["names lookup single 0.25"], "{table}");
    }
}

#[test]
fn a_static_filter_is_timed_at_the_size_that_it_is_said_to_have() {
    let harness = Harness::new();
    let xor = harness
        .contenders()
        .iter()
        .find(|each| each.name == "xorf-xor")
        .unwrap();
    // It takes 1.23 bytes per key, and far more while it is built.
    assert!(
        maybeset_bench::timing::keys_that_fill(xor, 1_230_000, 0.01).abs_diff(1_000_000) < 2_000
    );
}

#[test]
fn binary_keys_are_measured_and_their_queries_replayed() {
    let dir = tempfile::tempdir().unwrap();
    let write = |name: &str, keys: &mut dyn Iterator<Item = u64>| {
        fs::write(
            dir.path().join(name),
            Vec::from_iter(keys.flat_map(u64::to_le_bytes)),
        )
        .unwrap();
        dir.path().join(name).display().to_string()
    };
    let keys = write("keys", &mut (0..30_000));
    let queries = write(
        "queries",
        &mut (0..5_000).map(|index| 1_000_000 + index % 700),
    );
    let line = format!(
        "peers --variants blocked --n 2000 --fpr 5% --keys {keys} --query-keys {queries} --key-format u64"
    );
    let out = dir.path().join("run");
    assert!(run(&Harness::new(), &line, &out).unwrap().passed());
    assert!(
        columns(&out.join("peers-filters.csv"), &["queries"])
            .iter()
            .all(|queries| queries == "700")
    );
    fs::write(&queries, [0; 9]).unwrap();
    assert!(refusal(&line).contains("not a whole number of 64-bit keys"));
}
