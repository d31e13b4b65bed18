use crate::sandbox::{Sandbox, names};

#[test]
fn first_sightings_are_printed_in_order() {
    let dir = Sandbox::new();
    let lines = [names(0..150_000), names(100_000..200_000), names(0..10)].concat();
    dir.write("lines.txt", &lines);
    for arguments in ["", "lines.txt", "--state seen"] {
        assert!(
            dir.ok(&format!("dedupe --fpr 1e-10 {arguments}"), &lines) == names(0..200_000),
            "{arguments}"
        );
    }
}

#[test]
fn new_lines_are_dropped_at_no_more_than_the_rate_asked() {
    let (dir, lines) = (Sandbox::new(), names(0..200_000));
    dir.write("lines.txt", &lines);
    for arguments in ["", "lines.txt", "--state seen"] {
        let dropped = 200_000
            - dir
                .ok(&format!("dedupe --fpr 1% {arguments}"), &lines)
                .lines()
                .count();
        assert!(dropped <= 2000, "{arguments}: {dropped}");
    }
}

#[test]
fn whole_lines_are_compared() {
    let dir = Sandbox::new();
    for state in ["", "--state seen"] {
        let output = dir.ok(
            &format!("dedupe --fpr 1e-9 {state}"),
            "a\r\n a\n\na \nA\n\na\n a\nz",
        );
        assert_eq!(output, "a\r\n a\n\na \nA\nz\n");
    }
    assert_eq!(
        dir.ok("dedupe --fpr 1e-9 -z", "a\nb\0a\0a\nb\0"),
        "a\nb\0a\0"
    );
}

#[test]
fn one_field_can_be_compared() {
    let dir = Sandbox::new();
    assert_eq!(
        dir.ok("dedupe --fpr 1e-9 -d, -f2", "1,a\n\n2,\"a\"\n3,\n4,b\n5,\n"),
        "1,a\n\n3,\n4,b\n"
    );
    dir.fails(
        "dedupe --fpr 1e-9 -d, -f2",
        "1,a\n2\n",
        "line 2 has no field 2",
    );
}

#[test]
fn the_rate_has_no_default() {
    Sandbox::new().fails("dedupe", "a\n", "--fpr");
}

#[test]
fn state_carries_over_between_runs() {
    let dir = Sandbox::new();
    assert_eq!(dir.ok("dedupe --fpr 1e-9 --state seen", "a\nb\n"), "a\nb\n");
    assert_eq!(dir.ok("dedupe --fpr 1e-9 --state seen", "b\nc\n"), "c\n");
    dir.assert_holds("seen", "a\nb\nc\n");
    assert_eq!(dir.files(), ["seen"]);
}

#[test]
fn state_keeps_what_was_printed_before_an_error() {
    let dir = Sandbox::new();
    let output = dir.run("dedupe --fpr 1e-9 --state seen -f2", "1\ta\nragged\n2\tb\n");
    assert_eq!(
        (output.status.code(), &*output.stdout),
        (Some(2), &b"1\ta\n"[..])
    );
    assert_eq!(
        dir.ok("dedupe --fpr 1e-9 --state seen -f2", "1\ta\n2\tb\n"),
        "2\tb\n"
    );
}

#[test]
fn state_that_would_drop_more_than_asked_is_refused() {
    let dir = Sandbox::new();
    dir.ok("dedupe --fpr 1% --state loose", "a\n");
    dir.fails("dedupe --fpr 1e-9 --state loose", "b\n", "loose: ");
    dir.ok("build -o fixed --capacity 10 --fpr 1e-9", "a\n");
    dir.fails("dedupe --fpr 1e-9 --state fixed", "b\n", "--kind scalable");
    dir.write("notes.txt", "precious\n");
    dir.fails("dedupe --fpr 1e-9 --state notes.txt", "b\n", "notes.txt: ");
    dir.fails(
        "dedupe --fpr 1e-9 --state nowhere/seen",
        "b\n",
        "nowhere/seen: ",
    );
}

#[test]
fn a_slow_pipe_is_answered_line_by_line() {
    let dir = Sandbox::new();
    for state in ["", "--state seen"] {
        let mut dedupe = dir.converse(&format!("dedupe --fpr 1e-9 {state}"));
        assert_eq!(dedupe.ask("a\n"), "a");
        assert_eq!(dedupe.ask("a\nb\n"), "b");
    }
}

#[test]
fn a_rate_that_the_hash_cannot_keep_is_an_error_and_not_a_loss() {
    let dir = Sandbox::new();
    // 2^64 times the rate is 18,446.
    let (most, too_many) = (names(0..18_446), names(0..18_447));
    dir.write("most", &most);
    dir.write("too-many", &too_many);
    for (file, stdin) in [("most", ""), ("", &most)] {
        assert!(dir.ok(&format!("dedupe --fpr 1e-15 {file}"), stdin) == most);
    }
    for (file, stdin) in [("too-many", ""), ("", &too_many)] {
        dir.fails(
            &format!("dedupe --fpr 1e-15 {file}"),
            stdin,
            "at most 18,446",
        );
    }
    let output = dir.run("dedupe --fpr 1e-15 --state seen most", "");
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        message.contains("scalable filter") && message.contains("1,152"),
        "{message}"
    );
}
