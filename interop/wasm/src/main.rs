//! The golden files on wasm32, where the test runner has no way to print.

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
fn report(line: &str) {
    #[link(wasm_import_module = "host")]
    // SAFETY: `run.mjs` supplies this function, which only reads the module's memory.
    unsafe extern "C" {
        safe fn print(text: *const u8, length: usize);
    }
    print(line.as_ptr(), line.len());
}

#[cfg(not(target_family = "wasm"))]
fn report(line: &str) {
    println!("{line}");
}

#[cfg(feature = "everything")]
fn check() {
    use maybeset_interop_files::{FILES, check_reads, check_writes};

    for (name, bytes) in FILES {
        check_reads(name, bytes);
    }
    check_writes();
    report(&format!("{} golden files read and written", FILES.len()));

    #[cfg(target_pointer_width = "32")]
    {
        let beyond_memory = maybeset::BlockedFilter::builder()
            .bits(1 << 35)
            .hashes(4)
            .build();
        assert!(matches!(
            beyond_memory,
            Err(maybeset::Error::Allocation { .. })
        ));
    }
}

#[cfg(not(feature = "everything"))]
fn check() {
    use maybeset::prelude::*;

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

fn main() {
    std::panic::set_hook(Box::new(|panic| report(&panic.to_string())));
    check();
}
