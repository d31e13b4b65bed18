//! Opens golden files with `classic` alone and no `std`. `.ci/platforms` runs it on wasm32.

use maybeset::prelude::*;
use maybeset_interop_wasm::{report, report_panics};

fn main() {
    report_panics();
    macro_rules! open {
        ($name:literal) => {
            AnyFilter::from_bytes(include_bytes!(concat!(
                "../../files/golden/",
                $name,
                ".mset"
            )))
        };
    }
    let classic = open!("classic").unwrap();
    assert!(classic.contains("ada") && (100..230).all(|key| classic.contains(&key)));
    for (outcome, needed) in [
        (open!("classic-fxhash"), "fxhash"),
        (open!("classic-siphash13"), "siphash"),
        (open!("counting"), "counting"),
        (open!("blocked-free"), "blocked"),
        (open!("scalable"), "scalable"),
        (open!("scalable-blocked"), "scalable"),
    ] {
        assert!(
            matches!(outcome, Err(maybeset::LoadError::NotCompiledIn(named)) if named == needed),
            "{outcome:?} does not ask for {needed}"
        );
    }
    report("with `classic` alone, its file opens and the others name the feature that they need");
}
