//! The `stores` experiment.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use maybeset_bench::Harness;

use crate::run;

fn rows<Row: serde::de::DeserializeOwned>(dir: &Path, table: &str) -> Result<Vec<Row>> {
    let mut reader = csv::Reader::from_path(dir.join(table))?;
    Ok(reader.deserialize().collect::<Result<_, _>>()?)
}

#[derive(serde::Deserialize)]
struct Size {
    store: String,
    bytes: Option<u64>,
}

#[derive(serde::Deserialize)]
struct Timing {
    filtered: bool,
    hit_ratio: f64,
    store_share: f64,
}

#[test]
fn every_store_is_sized_and_spared_the_misses() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let (keys, out) = (dir.path().join("keys"), dir.path().join("out"));
    // Ten bytes each, and neither UTF-8 nor safe to paste into a query.
    let line = |number| [b"';\xff%".to_vec(), format!("{number:06}\n").into_bytes()].concat();
    fs::write(&keys, (0..30_000).flat_map(line).collect::<Vec<u8>>())?;
    let output = Command::new(env!("CARGO_BIN_EXE_maybeset-bench"))
        .args(["stores", "--n", "3000", "--hit-ratio", "0,1", "--keys"])
        .args([&keys, Path::new("--out"), &out])
        .output()?;
    assert!(output.status.success(), "{output:?}");

    let sizes: Vec<Size> = rows(&out, "stores-sizes.csv")?;
    let bytes = |store| sizes.iter().find(|size| size.store == store)?.bytes;
    assert_eq!(
        bytes("linear-scan"),
        Some(3000 * (10 + size_of::<Box<[u8]>>() as u64))
    );
    assert!(bytes("hashset") > bytes("linear-scan") && bytes("btreeset") > bytes("linear-scan"));
    assert!(bytes("sqlite-index") > bytes("sqlite-scan") && bytes("trie") > bytes("blocked"));

    let timings: Vec<Timing> = rows(&out, "stores.csv")?;
    assert_eq!(timings.len(), 2 * (1 + 2 * 6));
    for row in timings {
        let is_spared = row.filtered && row.hit_ratio == 0.0;
        let expected = if is_spared { 0.004..=0.02 } else { 1.0..=1.0 };
        assert!(expected.contains(&row.store_share), "{}", row.store_share);
    }
    Ok(())
}

#[test]
fn what_would_not_fit_is_refused_by_name() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let out = dir.path().join("out");
    for store in ["sqlite-index", "trie"] {
        let line = format!("stores --stores {store} --n 1e14");
        let error = format!("{:#}", run(&Harness::new(), &line, &out).unwrap_err());
        let cell = format!("{store} of 100,000,000,000,000 names needs");
        assert!(error.contains(&cell) && !out.exists(), "{error}");
    }
    Ok(())
}
