//! Filters that forget: `dedupe --window`, and window filters in the other commands.

use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use maybeset::WindowFilter;

use crate::sandbox::{Sandbox, names};

const HOUR: Duration = Duration::from_secs(3_600);

/// Saves a window of an hour that was given "ada" at `time`.
fn save_hourly(dir: &Sandbox, name: &str, time: Duration) {
    let builder = WindowFilter::builder().period(HOUR).capacity(100).fpr(1e-9);
    let mut filter = builder.build().unwrap();
    filter.advance_to(time);
    filter.insert("ada");
    filter.save(dir.path(name)).unwrap();
}

#[test]
fn a_line_is_printed_again_only_after_it_has_left_the_window() {
    let dir = Sandbox::new();
    for state in ["", "--state seen"] {
        let printed = dir.ok(
            &format!("dedupe --fpr 1e-9 --window 4 {state}"),
            "a\nb\nc\na\nd\ne\na\nf\na\nb\n",
        );
        assert_eq!(printed, "a\nb\nc\nd\ne\nf\nb\n");
    }
}

#[test]
fn runs_that_share_a_state_print_what_one_run_would() {
    let dir = Sandbox::new();
    let lines = Vec::from_iter((0..60_000_u64).map(|index| format!("{}\n", index * index % 7_919)));
    let dedupe = "dedupe --fpr 1e-12 --window 1k";
    let whole = dir.ok(dedupe, lines.concat());
    assert!((10_000..59_000).contains(&whole.lines().count()));
    let run = |part: &[String]| dir.ok(&format!("{dedupe} --state seen"), part.concat());
    assert!(lines.chunks(17_003).map(run).collect::<String>() == whole);
}

#[test]
fn time_passes_within_a_run_and_between_runs() {
    let dir = Sandbox::new();
    for state in ["", "--state brief"] {
        let mut dedupe = dir.converse(&format!("dedupe --fpr 1e-9 --window 20ms {state}"));
        assert_eq!(dedupe.ask("a\n"), "a");
        thread::sleep(Duration::from_millis(40));
        assert_eq!(dedupe.ask("a\nb\n"), "a");
    }
    let now = UNIX_EPOCH.elapsed().unwrap();
    for (age, printed) in [(HOUR * 3 / 4, ""), (HOUR * 3 / 2, "ada\n")] {
        save_hourly(&dir, "seen", now - age);
        let found = dir.exits(i32::from(printed.is_empty()), "check seen -v", "ada\n");
        assert_eq!(found, printed);
        assert_eq!(
            dir.ok("dedupe --fpr 1e-9 --window 60min --state seen", "ada\n"),
            printed
        );
        dir.assert_holds("seen", "ada\n");
    }
}

#[test]
fn a_filter_on_another_clock_loses_nothing() {
    let dir = Sandbox::new();
    save_hourly(&dir, "uptime", 5 * HOUR);
    dir.ok("add uptime", "grace\n");
    dir.assert_holds("uptime", "ada\ngrace\n");
    dir.fails(
        "dedupe --fpr 1e-9 --window 1h --state uptime",
        "ada\n",
        "clock",
    );

    save_hourly(&dir, "ahead", UNIX_EPOCH.elapsed().unwrap() + 100 * HOUR);
    let output = dir.run("dedupe --fpr 1e-9 --window 1h --state ahead", "ada\nalan\n");
    assert_eq!(output.stdout, b"alan\n");
    assert!(String::from_utf8_lossy(&output.stderr).contains("ahead of this machine"));
}

#[test]
fn a_state_keeps_its_window() {
    let dir = Sandbox::new();
    dir.ok("dedupe --fpr 1e-9 --window 90min --state timed", "a\n");
    dir.ok("dedupe --fpr 1e-9 --state for-ever", "a\n");
    for other in ["", "--window 1h", "--window 90"] {
        dir.fails(
            &format!("dedupe --fpr 1e-9 --state timed {other}"),
            "b\n",
            "--window 1h30min",
        );
    }
    dir.fails(
        "dedupe --fpr 1e-9 --state for-ever --window 1h",
        "b\n",
        "leave out --window",
    );
    for (word, cause) in [
        ("5m", "min for minutes"),
        ("0", "empty"),
        ("0s", "empty"),
        ("soon", "24h"),
    ] {
        dir.fails(&format!("dedupe --fpr 1e-9 --window {word}"), "", cause);
    }
}

#[test]
fn no_key_is_forgotten_unasked_and_in_silence() {
    let dir = Sandbox::new();
    dir.fails(
        "build -o f --kind window --capacity 100",
        names(0..500),
        "--window 100",
    );
    dir.fails(
        "build -o f --kind classic --window 100",
        "a\n",
        "never forgets",
    );
    dir.fails("build -o f --capacity 5 --window 100", "a\n", "--capacity");
    dir.ok("build -o asked --window 100 --fpr 1e-9", names(0..500));
    assert_eq!(dir.ok("check asked", names(0..500)), names(350..500));
    assert_eq!(dir.info("asked")["window_keys"], 100);

    dir.ok("build -o f --kind window --fpr 1e-9", names(0..100));
    dir.ok("add f", names(100..150));
    dir.assert_holds("f", &names(0..150));
    let output = dir.run("add f", names(149..150));
    let warning = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && warning.contains("the last 100 keys"),
        "{warning}"
    );

    dir.ok("build -o timed --window 24h --capacity 10", names(0..5_000));
    dir.ok("add timed", names(5_000..9_000));
    dir.assert_holds("timed", &names(0..9_000));
    assert_eq!(dir.info("timed")["window_seconds"], 86_400.0);
    assert!(dir.ok("info timed", "").contains("the last 1day"));
}
