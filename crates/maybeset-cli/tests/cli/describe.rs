//! `info`, `plan`, help and completions.

use serde_json::Value;

use crate::sandbox::{KINDS, Sandbox, names};

fn plan(dir: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&dir.ok(&format!("plan --json {arguments}"), "")).unwrap()
}

#[test]
fn info_reports_keys_fill_and_rate() {
    let dir = Sandbox::new();
    for kind in KINDS {
        dir.ok(
            &format!("build -o {kind} --kind {kind} --capacity 20k --seed 9"),
            names(0..10_000),
        );
        let info = dir.info(kind);
        let number = |name: &str| info[name].as_f64().unwrap();
        assert_eq!(
            (info["kind"].as_str(), info["seed"].as_str()),
            (Some(kind), Some("9"))
        );
        assert_eq!(info["hash"], "xxh3");
        assert!(
            (9800.0..10_200.0).contains(&number("estimated_keys")),
            "{info}"
        );
        let expected_fill = 1.0 - (-10_000.0 * number("hashes") / number("cells")).exp();
        assert!((number("fill") - expected_fill).abs() < 0.01, "{info}");
        assert!(
            number("current_fpr") < number("target_fpr") / 10.0,
            "{info}"
        );

        let text = dir.ok(&format!("info {kind}"), "");
        assert!(text.contains(kind) && text.contains("target 1%"), "{text}");
    }
}

#[test]
fn plan_gives_the_shapes_that_build_makes() {
    let dir = Sandbox::new();
    let plan = plan(&dir, "--capacity 50k --fpr 0.1%");
    let planned = |kind: &&str| {
        plan["variants"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["kind"] == *kind)
    };
    assert!(KINDS.iter().all(planned));
    for variant in plan["variants"].as_array().unwrap() {
        let kind = variant["kind"].as_str().unwrap();
        dir.ok(
            &format!("build -o {kind} --kind {kind} --capacity 50k --fpr 0.1%"),
            "",
        );
        let info = dir.info(kind);
        assert_eq!(
            (&variant["bytes"], &variant["hashes"]),
            (&info["bytes"], &info["hashes"]),
            "{kind}"
        );
    }
}

#[test]
fn plan_picks_a_variant_without_allocating_it() {
    let dir = Sandbox::new();
    assert_eq!(plan(&dir, "--capacity 1T --fpr 1%")["pick"], "blocked");
    assert_eq!(plan(&dir, "--capacity 1M --fpr 1e-9")["pick"], "blocked");
    assert!(
        dir.ok("plan --capacity 1M --fpr 1e-9", "")
            .contains(r#"features = ["blocked"]"#)
    );
    dir.fails("plan --capacity 1T --fpr 1e-15", "", "64-bit");
}

#[test]
fn plan_picks_by_what_is_needed() {
    let dir = Sandbox::new();
    for (needs, pick) in [
        ("--merge", "blocked"),
        ("--remove", "cuckoo"),
        ("--remove --merge", "counting"),
        ("--remove --fpr 1e-12", "counting"),
        ("--grow", "scalable"),
        ("--window 1M", "window"),
        ("--window 24h --grow", "window"),
        ("--fixed", "fuse"),
        ("--fixed --merge", "classic"),
    ] {
        assert_eq!(
            plan(&dir, &format!("--capacity 1M {needs}"))["pick"],
            pick,
            "{needs}"
        );
    }
    dir.fails("plan --window 1M --remove", "", "no variant");
    dir.fails("plan --window 24h", "", "--capacity");
}

#[test]
fn every_command_has_examples_and_completions() {
    let dir = Sandbox::new();
    assert!(dir.ok("--help", "").contains("Examples:"));
    let scripts = ["bash", "zsh", "fish"].map(|shell| dir.ok(&format!("completions {shell}"), ""));
    for command in [
        "build", "check", "add", "remove", "dedupe", "merge", "info", "plan", "push", "pull",
        "trust", "drop",
    ] {
        let help = dir.ok(&format!("{command} --help"), "");
        assert!(
            help.split_once("Examples:")
                .unwrap()
                .1
                .contains(&format!("maybeset {command} "))
        );
        assert!(scripts.iter().all(|script| script.contains(command)));
    }
}
