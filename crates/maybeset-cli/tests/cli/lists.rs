//! Lists with columns, comments, headers and compression.

use std::io::Write;

use maybeset::prelude::*;
use niffler::compression::Format;

use crate::sandbox::{Sandbox, names};

/// Asserts that building from the file gives the very filter that `keys` give as plain lines.
#[track_caller]
fn assert_keys(name: &str, contents: impl AsRef<[u8]>, options: &str, keys: &str) {
    let dir = Sandbox::new();
    dir.write(name, contents);
    dir.write("expected", keys);
    dir.ok(&format!("build {name} {options} -o a --seed 1"), "");
    dir.ok("build expected -o b --seed 1", "");
    assert!(dir.read("a") == dir.read("b"), "{name} {options}");
}

fn compress(format: Format, text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer =
        niffler::get_writer(Box::new(&mut bytes), format, niffler::Level::One).unwrap();
    writer.write_all(text.as_bytes()).unwrap();
    drop(writer);
    bytes
}

#[test]
fn build_takes_the_chosen_column() {
    let hosts = "# blocked\n127.0.0.1  a.test # why\n\n 127.0.0.1\tb.test\n";
    assert_keys("hosts", hosts, "-w -f 2 --comment '#'", "a.test\nb.test");
    assert_keys("counts", "AB:1\r\nCD:20\r\n", "-d : -f 1", "AB\nCD");
    assert_keys("a.csv", "1,x\n2,y\n", "-f 2", "x\ny");
    assert_keys(
        "a.csv",
        "Staff\n\nid;who\n1;\"x; y\"\n;\n",
        "-f who",
        "x; y",
    );
    assert_keys("a.tsv", "who\tid\n\"x\ty\"\t1\n", "--header -f 1", "x\ty");
    assert_keys("a.csv", "x\n\"y, z\"\n", "", "x\ny, z");
    assert_keys("a.csv", "1,x\n\"y\n", "--lines", "1,x\n\"y");
    assert_keys("a.txt", "name\nx # y\n", "--header --comment '#'", "x");
}

#[test]
fn several_columns_need_a_choice_in_every_command_but_dedupe() {
    let dir = Sandbox::new();
    dir.write("a.csv", "1,x\n1,y\n1,x\n");
    dir.ok("build -o f --kind counting", "x\n");
    for command in ["build -o g", "check f", "add f", "remove f"] {
        let message = dir.fails(&format!("{command} a.csv"), "", r#"1 "1", 2 "x""#);
        assert!(message.contains("-f") && message.contains("--lines"));
    }
    assert_eq!(dir.ok("dedupe --fpr 1e-9 a.csv", ""), "1,x\n1,y\n");
}

#[test]
fn add_and_remove_take_the_same_options() {
    let dir = Sandbox::new();
    dir.write("a.csv", "note,who\n\"two\nlines\",x\n,y\n");
    dir.ok("build -o f --kind counting --capacity 99 --fpr 1e-9", "x\n");
    dir.fails(
        "remove f a.csv -f who",
        "",
        "a.csv: line 4: \"y\" is not in",
    );
    dir.ok("add f a.csv -f who", "");
    dir.assert_holds("f", "x\ny\n");
    dir.ok("remove f a.csv -f who", "");
    assert_eq!(dir.ok("check f", "x\ny\n"), "x\n");
}

#[test]
fn records_are_printed_whole_below_one_header() {
    let dir = Sandbox::new();
    let (header, first, second) = ("id,note\n", "1,\"a\r\nsame\"\n", "2,\"b\nsame\"\n");
    let table = [header, first, second].concat();
    dir.write("a.csv", &table);
    dir.ok("build -o f --fpr 1e-9", "2\n");
    for options in ["-f id", "--header", "-f 1", "-f id --state seen"] {
        let arguments = format!("dedupe --fpr 1e-9 a.csv a.csv {options}");
        assert_eq!(dir.ok(&arguments, ""), table, "{options}");
    }
    assert_eq!(dir.ok("dedupe --fpr 1e-9 -d, -f1", &table), table);
    assert_eq!(dir.ok("check f a.csv -f id", ""), [header, second].concat());
    assert_eq!(dir.ok("check f -v -f id", &table), [header, first].concat());
    assert_eq!(dir.ok("check f a.csv -f id -vc", ""), "1\n");
    assert_eq!(dir.exits(1, "check f a.csv -f note", ""), header);
}

#[test]
fn a_slow_table_is_answered_record_by_record() {
    let dir = Sandbox::new();
    let mut dedupe = dir.converse("dedupe --fpr 1e-9 -f id");
    assert_eq!(dedupe.ask("id,note\n"), "id,note");
    assert_eq!(dedupe.ask("1,a\n1,\"open\n"), "1,a");
    assert_eq!(dedupe.ask("closed\"\n2,b\n"), "2,b");
}

#[test]
fn the_filter_remembers_to_ignore_case() {
    let dir = Sandbox::new();
    dir.ok("build -i -o f --capacity 99 --fpr 1e-9", "AdA\n");
    dir.ok("add f", "BOB\n");
    dir.assert_holds("f", "ada\nADA\nbob\n");
    assert!(AnyFilter::load(dir.path("f")).unwrap().contains("aDa"));
    assert_eq!(dir.info("f")["ignores_case"], true);

    for options in ["--fpr 1e-3", "--fpr 1e-15", "--fpr 1e-9 --state seen"] {
        assert_eq!(dir.ok(&format!("dedupe -i {options}"), "Ab\naB\n"), "Ab\n");
    }
    assert_eq!(dir.ok("dedupe --fpr 1e-9 --state seen", "AB\n"), "");
    dir.ok("dedupe --fpr 1e-9 --state exact", "a\n");
    dir.fails("dedupe --fpr 1e-9 --state exact -i", "A\n", "without -i");
    dir.fails("build -o g --like exact -i", "A\n", "without -i");
}

#[test]
fn advice_keeps_the_choice_of_key() {
    let dir = Sandbox::new();
    dir.write(
        "a",
        format!("n\tfull name\n{}", names(0..999).replace("user", "1\tUSER")),
    );
    let arguments = r"build a -o f --capacity 10 -i -d '\t' -f 'full name' --comment '#'";
    dir.follow_advice(&dir.fails(arguments, "", "too many keys"), "");
    dir.assert_holds("f", &names(0..999));
}

#[test]
fn compressed_lists_are_read_whole_or_not_at_all() {
    let (first, second) = (names(0..3000), names(3000..6000));
    for format in [Format::Gzip, Format::Zstd, Format::Xz, Format::Bzip] {
        let whole = compress(format, &first);
        assert_keys("list", &whole, "", &first);
        let joined = [whole.clone(), compress(format, &second)].concat();
        assert_keys("list", joined, "", &names(0..6000));

        let dir = Sandbox::new();
        dir.ok("build -o f", &whole);
        for length in [12, whole.len() / 2, whole.len() - 1] {
            dir.fails("build -o f --force", &whole[..length], "cut short");
        }
    }
    assert_keys(
        "a.CSV.gz",
        compress(Format::Gzip, "\u{feff}1;x\n"),
        "-f 2",
        "x",
    );
    assert_keys("codes", "BZh9 is no archive\n", "", "\nBZh9 is no archive");
}
