//! The golden files, in both directions.

use maybeset_interop_files::{FILES, check_reads};

#[test]
fn golden_files_give_their_recorded_answers() {
    for (name, bytes) in FILES {
        check_reads(name, bytes);
    }
}

#[test]
fn every_instruction_set_writes_the_golden_files() {
    maybeset_interop_files::check_writes();
}

#[test]
#[cfg(target_arch = "aarch64")]
fn neon_is_among_them() {
    assert_eq!(maybeset::variant::Isa::best().name(), "neon");
}
