//! Reads and writes the golden files without a test runner. `.ci/platforms` runs it on wasm32.

use maybeset_interop_files::{FILES, check_reads, check_writes};
use maybeset_interop_wasm::{report, report_panics};

fn main() {
    report_panics();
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
