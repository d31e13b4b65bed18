//! Runs as a user makes them: what they write, what they refuse and what they leave alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use maybeset_bench::Harness;
use maybeset_bench::experiment::{Experiment, Lab, PlannedCell};
use maybeset_bench::records::{Recorder, Records};
use maybeset_bench::section::Section;
use tempfile::tempdir;

use crate::run;

const SMALL: &str = "--n 500 --fpr 5% --filters 40 --queries 20k";
const FPR: &str = "fpr --k 2..4 --bits-per-key 4,6 --m 2^9,2^12 --load 1,2";

fn files(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(dir).unwrap().map(Result::unwrap);
    entries
        .map(|entry| {
            (
                entry.file_name().into_string().unwrap(),
                fs::read(entry.path()).unwrap(),
            )
        })
        .collect()
}

fn refusal(line: &str, out: &Path) -> String {
    format!("{:#}", run(&Harness::new(), line, out).unwrap_err())
}

#[test]
fn the_seed_alone_decides_the_rates() {
    let rates = |seed| {
        let out = tempdir().unwrap();
        assert!(
            run(
                &Harness::new(),
                &format!("{FPR} {SMALL} --seed {seed}"),
                out.path()
            )
            .unwrap()
            .passed()
        );
        files(out.path()).remove("fpr-filters.csv").unwrap()
    };
    let without_seeds = |csv: Vec<u8>| String::from_utf8(csv).unwrap().replace(",8,", ",7,");
    assert_eq!(rates(7), rates(7));
    assert_ne!(without_seeds(rates(7)), without_seeds(rates(8)));
}

#[test]
fn plot_redraws_everything_from_the_raw_files() {
    let out = tempdir().unwrap();
    let line = "sizing growth churn --variants scalable,counting --n 3 --growth 2 --tightening 0.8 --fpr 5% --filters 40 --queries 20k";
    run(&Harness::new(), line, out.path()).unwrap();
    let before = files(out.path());
    let drawn = before.keys().filter(|name| {
        [".svg", ".html", ".md", "-verdicts.csv", "results.csv"]
            .iter()
            .any(|end| name.ends_with(end))
    });
    assert_eq!(
        drawn
            .map(|name| fs::remove_file(out.path().join(name)).unwrap())
            .count(),
        13
    );
    Harness::new()
        .run(["plot".as_ref(), out.path().as_os_str()])
        .unwrap();
    assert!(files(out.path()) == before);
}

#[test]
fn a_run_replaces_its_own_files_and_no_others() {
    let out = tempdir().unwrap();
    fs::write(out.path().join("notes.txt"), "mine").unwrap();
    assert!(refusal(&format!("{FPR} {SMALL}"), out.path()).contains("holds notes.txt"));
    assert_eq!(files(out.path()).len(), 1);

    fs::remove_file(out.path().join("notes.txt")).unwrap();
    run(&Harness::new(), &format!("{FPR} {SMALL}"), out.path()).unwrap();
    fs::write(out.path().join("sizing-rate.svg"), "mine").unwrap();
    let before = files(out.path());
    assert!(refusal(&format!("sizing {SMALL}"), out.path()).contains("holds sizing-rate.svg"));
    assert!(files(out.path()) == before);

    fs::rename(
        out.path().join("sizing-rate.svg"),
        out.path().join("mine.svg"),
    )
    .unwrap();
    run(&Harness::new(), &format!("sizing {SMALL}"), out.path()).unwrap();
    let after = files(out.path());
    assert_eq!(after["mine.svg"], b"mine");
    assert!(!after.keys().any(|name| name.starts_with("fpr")));
}

#[test]
fn impossible_sweeps_are_refused_before_anything_is_written() {
    let parent = tempdir().unwrap();
    let out = parent.path().join("run");
    for (line, cause) in [
        ("fpr --m 2^10,2^50", "m=1125899906842624"),
        ("fpr --variants blocked --k 17", "k=17"),
        ("sizing --n 1e14", "of memory"),
        ("sizing --n 1000 --fpr 1e-18", "n=1000"),
        ("fpr --variants clasic", "no variant is named \"clasic\""),
        ("fpr --k 0", "0 is not between 1"),
        (
            "churn --variants classic",
            "classic, since it cannot remove keys",
        ),
        ("sizing --hit-ratio 0", "--hit-ratio has no meaning"),
        ("peers --growth 2", "it is for growth"),
        ("peers --set slots=4", "no chosen filter has a parameter"),
    ] {
        let message = refusal(line, &out);
        assert!(
            message.contains(cause) && !out.exists(),
            "{line}: {message}"
        );
    }
}

#[test]
fn repeats_and_line_ends_of_a_key_file_change_nothing() {
    let dir = tempdir().unwrap();
    let (keys, out) = (dir.path().join("keys.txt"), dir.path().join("run"));
    let line = format!("sizing {SMALL} --keys {}", keys.display());
    let rates = |text: String| {
        fs::write(&keys, text).unwrap();
        run(&Harness::new(), &line, &out).map(|_| files(&out).remove("sizing-filters.csv"))
    };
    let clean = rates((0..2_000).map(|key| format!("key {key}\n")).collect()).unwrap();
    assert_eq!(
        rates(
            (0..5_000)
                .map(|key| format!("key {}\r\n", key % 2_000))
                .collect()
        )
        .unwrap(),
        clean
    );
    let error = rates(
        (0..5_000)
            .map(|key| format!("key {}\n", key % 500))
            .collect(),
    )
    .unwrap_err();
    assert!(format!("{error:#}").contains("too few keys: 500 distinct"));
}

/// An outside experiment that reports markup, or stops as an interrupted one would.
struct Guest {
    stops: bool,
}

#[derive(clap::Args)]
struct GuestOptions {
    #[arg(long, default_value_t = 1)]
    depth: u32,
}

impl Experiment for Guest {
    fn name(&self) -> &'static str {
        if self.stops { "stops" } else { "guest" }
    }

    fn about(&self) -> &'static str {
        ""
    }

    fn options(&self, command: clap::Command) -> clap::Command {
        if self.stops {
            command
        } else {
            <GuestOptions as clap::Args>::augment_args(command)
        }
    }

    fn plan(&self, _: &Lab) -> Result<Vec<PlannedCell>> {
        Ok(vec![PlannedCell {
            name: "only".to_owned(),
            bytes: 0,
        }])
    }

    fn measure(&self, lab: &Lab, recorder: &mut Recorder, _: &ProgressBar) -> Result<()> {
        recorder.row(self.name(), &[lab.options::<GuestOptions>()?.depth])?;
        if self.stops {
            bail!("interrupted")
        } else {
            Ok(())
        }
    }

    fn report(&self, _: &Records) -> Result<Section> {
        Ok(Section {
            findings: vec!["<script>*a*|[b](c)".to_owned()],
            ..Section::default()
        })
    }
}

#[test]
fn an_interrupted_run_keeps_what_it_finished_and_says_what_it_lacks() {
    let out = tempdir().unwrap();
    let harness = Harness::new()
        .experiment(Guest { stops: true })
        .experiment(Guest { stops: false });
    run(&harness, &format!("sizing stops guest {SMALL}"), out.path()).unwrap_err();
    let kept = files(out.path());
    assert!(kept.contains_key("sizing-rate.svg") && kept.contains_key("guest.csv"));
    assert!(!kept.contains_key("stops.csv"));
    assert!(String::from_utf8_lossy(&kept["index.html"]).contains("It lacks: stops."));

    run(&harness, "stops", out.path()).unwrap_err();
    assert!(
        files(out.path()) == kept,
        "a run with no result replaced the last one"
    );
}

#[test]
fn an_outside_experiment_has_options_and_its_text_stays_text() {
    let out = tempdir().unwrap();
    run(
        &Harness::new().experiment(Guest { stops: false }),
        "guest --depth 7",
        out.path(),
    )
    .unwrap();
    let read = |name| fs::read_to_string(out.path().join(name)).unwrap();
    assert_eq!(read("guest.csv"), "7\n");
    assert!(read("index.html").contains("<li>&lt;script&gt;*a*|[b](c)</li>"));
    assert!(read("README.md").contains(r"- \<script\>\*a\*\|\[b\](c)"));
}
