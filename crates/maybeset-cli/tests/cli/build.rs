use std::fs::File;

use maybeset::HashKind;
use maybeset::prelude::*;

use crate::sandbox::{KINDS, Sandbox, names};

#[test]
fn every_kind_holds_its_keys_at_the_rate_asked() {
    let (dir, keys, others) = (Sandbox::new(), names(0..30_000), names(30_000..130_000));
    dir.write("keys.txt", &keys);
    for kind in KINDS {
        dir.ok(
            &format!("build keys.txt -o {kind} --kind {kind} --fpr 2% --seed 1"),
            "",
        );
        dir.assert_holds(kind, &keys);
        let positives: f64 = dir
            .ok(&format!("check {kind} -c"), &others)
            .trim()
            .parse()
            .unwrap();
        let expected = 1e5 * dir.info(kind)["current_fpr"].as_f64().unwrap();
        assert!(
            (positives - expected).abs() < 5.0 * expected.sqrt(),
            "{kind}: {positives} for {expected}"
        );
        // Filters of this size differ from one another by about 1% in rate.
        assert!(expected < 2000.0 * 1.05, "{kind}: {expected}");
    }
}

#[test]
fn the_kind_and_capacity_follow_from_the_input() {
    let (dir, keys) = (Sandbox::new(), names(0..500));
    dir.write("keys.txt", format!("\n{keys}  \n"));
    let cases = [
        ("keys.txt", "blocked", Some(500)),
        ("keys.txt keys.txt --fpr 1e-4", "blocked", Some(1000)),
        ("keys.txt --fpr 9e-5", "blocked", Some(500)),
        ("", "scalable", None),
        ("keys.txt -", "scalable", None),
        ("--capacity 2k", "blocked", Some(2000)),
        ("- --kind counting", "counting", Some(500)),
    ];
    for (arguments, kind, capacity) in cases {
        dir.ok(&format!("build {arguments} -o f --force"), &keys);
        let info = dir.info("f");
        assert_eq!(
            (info["kind"].as_str().unwrap(), info["capacity"].as_u64()),
            (kind, capacity),
            "{arguments}"
        );
        dir.assert_holds("f", &keys);
    }
    assert_eq!(dir.files(), ["f", "keys.txt"]);
}

#[test]
fn redirected_input_is_a_regular_file() {
    let dir = Sandbox::new();
    dir.write("keys.txt", names(0..500));
    let stdin = File::open(dir.path("keys.txt")).unwrap();
    assert!(
        dir.command("build -o f")
            .stdin(stdin)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(dir.info("f")["capacity"], 500);
    dir.assert_holds("f", &names(0..500));
}

#[test]
fn a_pipe_grows_past_the_first_stage() {
    let (dir, keys) = (Sandbox::new(), names(0..20_000));
    dir.ok("build -o f --kind scalable --capacity 10", &keys);
    dir.assert_holds("f", &keys);
    assert!(dir.info("f")["current_fpr"].as_f64().unwrap() <= 0.01);
}

#[test]
fn no_keys_are_an_error_unless_a_new_filter_is_given_a_capacity() {
    let dir = Sandbox::new();
    dir.write("empty.txt", "\n");
    dir.fails("build empty.txt -o f", "", "no keys");
    dir.fails("build -o f --header", "name\n", "no keys");
    dir.ok("build -o f --capacity 10 --force", "");
    dir.exits(1, "check f --key ada", "");
    dir.fails("build -o f --force", "", "no keys");
    dir.fails("build -o f --force --capacity 10", "", "no keys");
}

#[test]
fn a_line_is_the_same_key_as_that_text_in_the_library() {
    let dir = Sandbox::new();
    dir.ok("build -o f --fpr 1e-9", " Zoë \r\n42\n");
    let filter = AnyFilter::load(dir.path("f")).unwrap();
    assert!(filter.contains("Zoë") && filter.contains("42") && !filter.contains("zoë"));
}

#[test]
fn files_as_people_save_them_give_the_same_filter() {
    let dir = Sandbox::new();
    let utf16: Vec<u8> = "\u{feff}Ada\r\nZoë\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let files = [
        "Ada\nZoë\n".into(),
        "\u{feff}Ada \r\n\r\n\tZoë".into(),
        utf16,
    ];
    let filters = files.map(|file| {
        dir.write("keys.txt", file);
        dir.ok("build keys.txt -o f --seed 7 --force", "");
        dir.read("f")
    });
    assert!(filters.iter().all(|filter| *filter == filters[0]));
}

#[test]
fn the_seed_is_random_unless_given() {
    let dir = Sandbox::new();
    dir.ok("build -o a", "ada\n");
    dir.ok("build -o b", "ada\n");
    assert_ne!(dir.info("a")["seed"], dir.info("b")["seed"]);
    dir.ok(
        &format!(
            "build -o c --seed {}",
            dir.info("a")["seed"].as_str().unwrap()
        ),
        "ada\n",
    );
    assert!(dir.read("a") == dir.read("c"));
}

#[test]
fn overfilling_fails_with_a_command_that_works() {
    let (dir, keys) = (Sandbox::new(), names(0..10_000));
    dir.write("my keys.txt", &keys);
    for kind in ["classic", "counting", "blocked"] {
        let message = dir.fails(
            &format!("build 'my keys.txt' -o {kind} --kind {kind} --capacity 1k --fpr 0.1%"),
            "",
            kind,
        );
        dir.follow_advice(&message, "");
        dir.assert_holds(kind, &keys);
        let info = dir.info(kind);
        assert_eq!(
            (info["kind"].as_str(), info["target_fpr"].as_f64()),
            (Some(kind), Some(0.001))
        );
    }
}

#[test]
fn repeats_and_a_slight_excess_are_not_overfilling() {
    let dir = Sandbox::new();
    dir.ok(
        "build -o repeats --capacity 1000",
        names(0..1000).repeat(10),
    );
    dir.ok("build -o excess --capacity 10000", names(0..10_500));
}

#[test]
fn a_tiny_filter_is_never_refused_within_its_capacity() {
    // By chance, about one such filter in ten is past twice its target.
    let dir = Sandbox::new();
    dir.write("keys.txt", names(0..3));
    for seed in 0..40 {
        dir.ok(
            &format!("build keys.txt -o f --force --fpr 1e-9 --seed {seed}"),
            "",
        );
    }
}

#[test]
fn the_output_is_replaced_only_by_force() {
    let dir = Sandbox::new();
    dir.write("precious.txt", "ada\n");
    dir.fails(
        "build -o precious.txt",
        "bob\n",
        "precious.txt: already exists; --force",
    );
    dir.ok("build -o precious.txt --force", "bob\n");
    dir.assert_holds("precious.txt", "bob\n");
}

#[test]
fn bad_input_is_named_and_writes_nothing() {
    let dir = Sandbox::new();
    dir.write("keys.gz", b"\x1f\x8b\x08\0");
    dir.ok("build -o filter", "ada\n");
    dir.fails("build missing.txt -o f", "", "missing.txt: ");
    dir.fails("build . -o f", "", ".: is a directory");
    dir.fails("build keys.gz -o f", "", "keys.gz: the compressed data");
    dir.fails("build filter -o f", "", "NUL byte");
    dir.fails("build -o nowhere/f", "ada\n", "nowhere/f: ");
    dir.fails("build -o f --fpr 5", "", "--fpr");
    dir.fails("build -o f --capacity 1.5", "", "--capacity");
    dir.fails("build -o f --capacity 1e18", "", "f: ");
    dir.fails("build -o f --capacity 1M --fpr 1e-30", "", "f: ");
}

#[test]
fn a_list_is_never_replaced_by_its_own_filter() {
    let dir = Sandbox::new();
    dir.write("names.txt", "ada\n");
    dir.fails(
        "build names.txt -o ./names.txt --force",
        "",
        "names.txt: is also the output",
    );
    dir.fails("build names.txt -o nowhere/f", "", "no such directory");
}

#[test]
fn a_file_of_the_library_works_whatever_its_hash() {
    for hash in [HashKind::Fx, HashKind::Sip13] {
        let dir = Sandbox::new();
        let builder = BlockedFilter::builder().capacity(1000).fpr(0.01);
        let mut filter = builder.hash(hash).build().unwrap();
        filter.insert("ada");
        filter.save(dir.path("a")).unwrap();
        dir.ok("add a", "bob\n");
        dir.ok("build -o b --like a", "cy\n");
        dir.ok("merge a b -o all", "");
        dir.assert_holds("all", "ada\nbob\ncy\n");
        assert!(BlockedFilter::load(dir.path("all")).unwrap().contains("cy"));
    }
}
