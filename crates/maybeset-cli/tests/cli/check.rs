use crate::sandbox::{Sandbox, names};

/// A filter `f` whose false positives are too rare to meet.
fn holding(keys: impl AsRef<[u8]>, options: &str) -> Sandbox {
    let dir = Sandbox::new();
    dir.ok(
        &format!("build -o f --fpr 1e-9 --capacity 100 {options}"),
        keys,
    );
    dir
}

#[test]
fn options_and_exit_codes_are_those_of_grep() {
    let dir = holding("ada\nbob\n", "");
    let lines = "ada\neve\n\nbob";
    assert_eq!(dir.ok("check f", lines), "ada\nbob\n");
    assert_eq!(dir.ok("check f -v", lines), "eve\n");
    assert_eq!(dir.ok("check f -c", lines), "2\n");
    assert_eq!(dir.ok("check f -vc", lines), "1\n");
    assert_eq!(dir.ok("check f -q", lines), "");
    assert_eq!(dir.exits(1, "check f", "eve\n"), "");
    assert_eq!(dir.exits(1, "check f -c", ""), "0\n");
    assert_eq!(dir.exits(1, "check f -qv", "ada\n \n"), "");
}

#[test]
fn keys_then_files_are_read_in_order() {
    let dir = holding("a\nb\nc\n-d\n", "");
    dir.write("one", "a");
    assert_eq!(
        dir.ok("check f one - one --key c --key x --key -d", "b\n"),
        "c\n-d\na\nb\na\n"
    );
    assert_eq!(dir.exits(1, "check f --key x", "a\n"), "");
    dir.fails("check f --key 'a\nb'", "", "needs -z");
}

#[test]
fn lines_are_printed_as_they_came() {
    let dir = holding(b"ada\nZo\xeb\nZo\xc3\xab\n", "");
    let lines = b"  ada\t\r\nZo\xeb\n";
    assert_eq!(dir.run("check f", lines).stdout, lines);
    let utf16: Vec<u8> = "\u{feff}Zoë\r\n"
        .encode_utf16()
        .flat_map(u16::to_be_bytes)
        .collect();
    assert_eq!(dir.ok("check f", utf16), "Zoë\r\n");
}

#[test]
fn no_mix_of_options_misses_a_padded_key() {
    for built in ["", "--raw"] {
        let dir = holding(" ada \r\n", built);
        assert_eq!(dir.ok("check f", " ada \n"), " ada \n");
        dir.exits(1, "check f -v", " ada \n");
    }
    let dir = holding(" ada \n  \n", "--raw");
    assert_eq!(dir.ok("check f", "ada\n  \n \n"), "  \n");
}

#[test]
fn nul_ends_records_with_z() {
    let dir = holding("two\nlines\0b\0", "-z");
    assert_eq!(
        dir.ok("check f -z", "two\0two\nlines\0b"),
        "two\nlines\0b\0"
    );
    dir.fails("check f", "two\0b\0", "needs -z");
}

#[test]
fn one_field_can_be_the_key() {
    let dir = holding("ada\nKing, Ada\n\"bob\"\n", "");
    assert_eq!(dir.ok("check f -f2", "1\tada\r\nada\t2\n"), "1\tada\r\n");
    let present = "1, ada\n2,\"ada\",x\n\"3,3\",\"King, Ada\"\n4,\"bob\"\n";
    assert_eq!(
        dir.ok("check f -d, -f2", format!("{present}\nada,\n")),
        present
    );
    assert_eq!(
        dir.ok("check f -d, -f2 -v", format!("{present}\nada,\n")),
        "ada,\n"
    );
    dir.fails(
        "check f -d, -f2",
        "1,ada\n2;ada\n",
        "standard input: line 2 has no field 2",
    );
    dir.fails("check f -d,", "1,ada\n", "-f N");
    dir.fails("check f -f0", "", "--field");
}

#[test]
fn a_long_line_among_short_ones_loses_nothing() {
    let lines = format!("a\n{}\nb\n{}\nc\n", "x".repeat(70_000), "y".repeat(3 << 20));
    holding(&lines, "").assert_holds("f", &lines);
}

#[test]
fn a_slow_pipe_is_answered_line_by_line() {
    let dir = holding("a\nbob\n", "");
    let mut check = dir.converse("check f");
    assert_eq!(check.ask("a\n"), "a");
    assert_eq!(check.ask("eve\nbob\nunfinished"), "bob");
}

#[test]
fn quiet_stops_at_the_first_match() {
    use std::io::Write;
    let dir = holding("ada\n", "");
    let mut child = dir.command("check f -q").spawn().unwrap();
    let mut still_open = child.stdin.take().unwrap();
    still_open.write_all(b"ada\n").unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_bad_filter_file_is_an_error_and_never_an_answer() {
    let dir = holding("ada\n", "");
    let mut bytes = dir.read("f");
    dir.write("cut", &bytes[..bytes.len() - 1]);
    *bytes.last_mut().unwrap() ^= 1;
    dir.write("flipped", bytes);
    dir.write("names.txt", "ada\n");
    for name in ["cut", "flipped", "names.txt", "missing"] {
        for command in ["check", "add", "remove", "info"] {
            dir.fails(&format!("{command} {name}"), "ada\n", &format!("{name}: "));
        }
    }
}

#[test]
fn every_line_before_a_bad_one_is_answered_and_none_after() {
    let (dir, lines) = (Sandbox::new(), names(0..200_000));
    let lines = lines.replace("user", "1,user");
    dir.ok("build -o f", names(0..200_000));
    dir.write("lines.csv", [&lines, "ragged\n", &lines].concat());
    let output = dir.run("check f -d, -f2 lines.csv", "");
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("lines.csv: line 200001 "), "{message}");
    assert_eq!(output.status.code(), Some(2));
    assert!(output.stdout == lines.as_bytes());
}
