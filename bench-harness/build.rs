//! Records how the harness was built, for each run's manifest, and compiles the Boost shim.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "boost")]
    compile_boost_shim();
    let rustc = Command::new(variable("RUSTC"))
        .arg("--version")
        .output()
        .expect("rustc runs");
    let flags = variable("CARGO_ENCODED_RUSTFLAGS").replace('\x1f', " ");
    let build = format!(
        "{}, opt-level {} {flags}",
        variable("TARGET"),
        variable("OPT_LEVEL")
    );
    println!(
        "cargo::rustc-env=BENCH_COMPILER={}",
        String::from_utf8_lossy(&rustc.stdout).trim()
    );
    println!("cargo::rustc-env=BENCH_BUILD={}", build.trim());
    println!(
        "cargo::rustc-env=BENCH_CRATES={}",
        locked_dependencies().unwrap_or_default()
    );
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// The harness's direct dependencies as `name version,name version`, from the lock file in use.
fn locked_dependencies() -> Option<String> {
    let starts = [variable("OUT_DIR"), variable("CARGO_MANIFEST_DIR")];
    let folders = starts.iter().flat_map(|start| Path::new(start).ancestors());
    let path = folders
        .map(|folder| folder.join("Cargo.lock"))
        .find(|path| path.exists())?;
    println!("cargo::rerun-if-changed={}", path.display());
    let text = fs::read_to_string(path).ok()?;
    let lock: toml::Table = text.parse().ok()?;
    let packages = lock.get("package")?.as_array()?;
    let named = |name: &str| {
        packages
            .iter()
            .find(|package| package["name"].as_str() == Some(name))
    };
    // The list gives a version only where the lock holds several.
    let versioned = |entry: &toml::Value| {
        let name = entry.as_str()?;
        let version = named(name).and_then(|package| package["version"].as_str());
        Some(version.map_or(name.to_owned(), |version| format!("{name} {version}")))
    };
    let listed = named("maybeset-bench")?.get("dependencies")?.as_array()?;
    Some(Vec::from_iter(listed.iter().filter_map(versioned)).join(","))
}

#[cfg(feature = "boost")]
fn compile_boost_shim() {
    const SHIM: &str = "src/adapters/boost.cpp";
    println!("cargo::rerun-if-changed={SHIM}");
    println!("cargo::rerun-if-env-changed=BOOST_INCLUDE_DIR");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .flag("-march=native")
        .define("NDEBUG", None)
        .includes(std::env::var_os("BOOST_INCLUDE_DIR"))
        .file(SHIM)
        .compile("boost_bloom_shim");
}
