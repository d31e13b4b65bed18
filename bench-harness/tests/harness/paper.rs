//! What is made from a finished run: parts for a paper, and comparisons.

use std::fs;
use std::path::Path;

use anyhow::Result;
use maybeset_bench::{Harness, Outcome};
use tempfile::{TempDir, tempdir};

use crate::run;

fn small_run() -> Result<TempDir> {
    let out = tempdir()?;
    let line =
        "scaling --variants classic,blocked --n 1000 --fpr 5% --calls single --operations lookup";
    run(&Harness::new(), line, out.path()).map(|_| out)
}

fn plot(dir: &Path, options: &[&str]) -> Result<Outcome> {
    Harness::new().run(["plot", dir.to_str().unwrap()].iter().chain(options))
}

#[test]
fn a_paper_gets_one_column_of_legible_text_and_only_the_chosen_filters() -> Result<()> {
    let out = small_run()?;
    plot(out.path(), &["--paper", "--only", "classic"])?;
    let read = |name: &str| fs::read(out.path().join("paper").join(name));
    let svg = String::from_utf8(read("scaling-cheapest-single-calls.svg")?)?;
    assert!(
        svg.contains(r#"width="3.3in""#) && svg.contains("classic") && !svg.contains("blocked")
    );
    let after = |marker| {
        svg.split(marker).skip(1).map(|rest| {
            rest.split(['"', ' '])
                .next()
                .unwrap()
                .parse::<f64>()
                .unwrap()
        })
    };
    let points_per_unit = 3.3 * 72.0 / after(r#"viewBox="0 0 "#).next().unwrap();
    assert!(after(r#"font-size=""#).reduce(f64::min).unwrap() * points_per_unit >= 7.0);
    let pdf = read("scaling-cheapest-single-calls.pdf")?;
    assert!(
        String::from_utf8_lossy(&pdf).contains("/FontFile2"),
        "no font is embedded"
    );
    let table = String::from_utf8(read("scaling-table-1.tex")?)?;
    assert!(
        table.contains("\\toprule") && table.contains("0\\% members"),
        "{table}"
    );
    assert!(
        plot(out.path(), &["--only", "clasic"])
            .unwrap_err()
            .to_string()
            .contains("no filter named clasic")
    );
    Ok(())
}

#[test]
fn a_table_that_was_cut_short_is_refused() -> Result<()> {
    let out = small_run()?;
    let table = out.path().join("scaling.csv");
    let whole = fs::read_to_string(&table)?;
    for kept in [whole.len() - 2, whole.trim_end().rfind('\n').unwrap() + 1] {
        fs::write(&table, &whole[..kept])?;
        assert!(
            plot(out.path(), &[])
                .unwrap_err()
                .to_string()
                .contains("2 whole lines, and the run wrote 3")
        );
    }
    Ok(())
}

#[test]
fn compare_tells_a_change_from_noise() -> Result<()> {
    let (before, after) = (small_run()?, small_run()?);
    for (dir, rounds) in [
        (&before, ["10 11 9 10 10", "10 11 9 10 10"]),
        (&after, ["20 22 18 20 20", "11 9 10 11 10"]),
    ] {
        let table = dir.path().join("scaling.csv");
        let text = fs::read_to_string(&table)?;
        let last_fields = ["round_ns"].into_iter().chain(rounds);
        let lines = text
            .lines()
            .zip(last_fields)
            .map(|(line, last)| format!("{},{last}\n", line.rsplit_once(',').unwrap().0));
        fs::write(&table, String::from_iter(lines))?;
    }
    let outcome = Harness::new().run([Path::new("compare"), before.path(), after.path()])?;
    let rows = &outcome.sections[0].tables[0].rows;
    // The logarithms have a standard deviation of 0.0710, and t is 2.306 with 8 degrees of freedom.
    assert_eq!(rows[0][3..], ["+100.0%", "+80.3% to +121.8%", "yes"]);
    assert_eq!(rows[1][5], "no");
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn an_awkward_file_name_is_read_and_quoted() -> Result<()> {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    let dir = tempdir()?;
    let (keys, out) = (
        dir.path().join(OsStr::from_bytes(b"my \xff keys")),
        dir.path().join("run"),
    );
    fs::write(
        &keys,
        String::from_iter((0..500).map(|key| format!("{key}\n"))),
    )?;
    let words = "sizing --variants classic --n 100 --fpr 0.1 --filters 2 --keys"
        .split(' ')
        .map(OsStr::new);
    Harness::new().run(words.chain([keys.as_os_str(), "--out".as_ref(), out.as_os_str()]))?;
    let report = fs::read_to_string(out.join("README.md"))?;
    assert!(
        report.contains("| command | harness-") && report.contains(" keys' --out"),
        "{report}"
    );
    Ok(())
}
