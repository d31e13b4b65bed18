//! `add`, `remove` and `merge`.

use std::thread;

use crate::sandbox::{KINDS, Sandbox, names};

#[test]
fn added_keys_join_the_old_ones() {
    let dir = Sandbox::new();
    for kind in KINDS {
        dir.ok(
            &format!("build -o {kind} --kind {kind} --capacity 2500"),
            names(0..1000),
        );
        dir.ok(&format!("add {kind}"), names(1000..2000));
        dir.assert_holds(kind, &names(0..2000));
    }
}

#[test]
fn adding_far_too_much_fails_with_a_command_that_works() {
    let dir = Sandbox::new();
    dir.write("OLD_KEYS", names(0..1000));
    dir.write("new.txt", names(1000..11_000));
    dir.ok("build OLD_KEYS -o f", "");
    let message = dir.fails("add f new.txt", "", "f: ");
    dir.follow_advice(&message, "");
    dir.assert_holds("f", &names(0..11_000));
}

#[test]
fn small_adds_cannot_creep_past_the_limit() {
    let dir = Sandbox::new();
    dir.ok("build -o f --capacity 1000 --seed 1", names(0..1000));
    let refused = (10..20).find(|step| {
        !dir.run("add f", names(100 * step..100 * step + 100))
            .status
            .success()
    });
    assert!(refused.is_some());
    assert!(dir.info("f")["current_fpr"].as_f64().unwrap() <= 0.02);
}

#[test]
fn an_add_past_the_target_says_so() {
    let dir = Sandbox::new();
    dir.ok("build -o f --capacity 10k --seed 1", names(0..9000));
    let output = dir.run("add f", names(9000..11_000));
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("above its target of 1%"), "{message}");
    assert!(output.status.success());
    dir.assert_holds("f", &names(0..11_000));
}

#[test]
fn adds_at_once_all_land() {
    let dir = &Sandbox::new();
    dir.ok("build -o f --capacity 1M", "");
    thread::scope(|scope| {
        for part in 0..8 {
            scope.spawn(move || dir.ok("add f", names(5000 * part..5000 * (part + 1))));
        }
    });
    dir.assert_holds("f", &names(0..40_000));
    assert_eq!(dir.files(), ["f"]);
}

#[test]
fn an_add_that_fails_midway_changes_nothing() {
    let dir = Sandbox::new();
    dir.ok("build -o f", "ada\n");
    dir.write("bad.gz", b"\x1f\x8b\x08\0");
    dir.fails("add f - bad.gz", "bob\n", "bad.gz: ");
}

#[test]
fn removed_keys_go_and_the_rest_stay() {
    let dir = Sandbox::new();
    dir.ok("build -o f --kind counting --fpr 1e-9", names(0..2000));
    dir.ok("remove f", names(0..1000));
    assert_eq!(dir.ok("check f", names(0..2000)), names(1000..2000));
}

#[test]
fn one_absent_key_stops_the_whole_removal() {
    let dir = Sandbox::new();
    dir.ok(
        "build -o f --kind counting --fpr 1e-9 --capacity 100",
        "ada\nbob\nbob\n",
    );
    dir.fails(
        "remove f",
        "ada\n\neve\n",
        "standard input: line 3: \"eve\"",
    );
    dir.fails("remove f", "ada\nbob\nada\n", "line 3: \"ada\"");
    dir.ok("remove f", "bob\nbob\n");
    assert_eq!(dir.ok("check f", "ada\nbob\n"), "ada\n");
}

#[test]
fn only_counting_filters_remove() {
    let dir = Sandbox::new();
    dir.ok("build -o f", "ada\n");
    dir.fails("remove f", "ada\n", "--kind counting");
}

#[test]
fn merging_parts_gives_the_filter_of_the_whole() {
    for kind in ["classic", "counting", "blocked"] {
        let dir = Sandbox::new();
        dir.ok(
            &format!("build -o a --kind {kind} --capacity 3000"),
            names(0..1000),
        );
        dir.ok("build -o b --like a", names(1000..2000));
        dir.ok(
            &format!("build -o c --like a --kind {kind} --capacity 3k --fpr 1%"),
            names(2000..3000),
        );
        dir.ok("build -o whole --like a", names(0..3000));
        dir.ok("merge a b c -o merged", "");
        assert!(dir.read("merged") == dir.read("whole"), "{kind}");

        dir.fails("merge a b c -o a", "", "--force");
        dir.ok("merge a b c -o a --force", "");
        assert!(dir.read("a") == dir.read("whole"), "{kind}");
    }
}

#[test]
fn unlike_filters_do_not_merge() {
    let dir = Sandbox::new();
    dir.ok("build -o a --capacity 1000 --seed 1", "ada\n");
    for options in [
        "--capacity 1000 --seed 2",
        "--capacity 9000 --seed 1",
        "--capacity 1000 --seed 1 --kind classic",
    ] {
        dir.ok(&format!("build -o b --force {options}"), "bob\n");
        dir.fails("merge a b -o all", "", "--like a");
    }
    dir.ok("build -o grows", "ada\n");
    dir.fails("merge grows grows -o all", "", "grows: scalable");
    dir.fails("build -o c --like a --fpr 5%", "", "--fpr");
}

#[test]
fn an_overfull_merge_fails_with_a_command_that_works() {
    let dir = Sandbox::new();
    dir.write("ALL_KEYS", names(0..2000));
    dir.ok("build -o a --capacity 1000", names(0..1000));
    dir.ok("build -o b --like a", names(1000..2000));
    dir.ok("merge a a -o same", "");
    dir.follow_advice(&dir.fails("merge a b -o all", "", "all: "), "");
    dir.assert_holds("all", &names(0..2000));
}

#[test]
fn a_damaged_part_is_not_merged() {
    let dir = Sandbox::new();
    dir.ok("build -o a --capacity 1000", "ada\n");
    let whole = dir.read("a");
    let mut flipped = whole.clone();
    flipped[500] ^= 1;
    let parts = [
        (flipped, "damaged"),
        (whole[..500].to_vec(), "cut short"),
        ([&whole, &b"x"[..]].concat(), "stray"),
    ];
    for (part, cause) in parts {
        dir.write("b", part);
        assert!(
            dir.fails("merge a b -o all", "", cause)
                .starts_with("maybeset: b: ")
        );
    }
}
