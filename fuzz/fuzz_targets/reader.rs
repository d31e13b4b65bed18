//! Fuzzes every way of opening a file. `docs/files.md` has the command.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maybeset_interop_files::check_untrusted(input);
});
