//! Output for the checks that `run.mjs` runs on wasm32, where a program has no way to print.

/// Prints a line.
#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
pub fn report(line: &str) {
    #[link(wasm_import_module = "host")]
    // SAFETY: `run.mjs` supplies this function, which only reads the module's memory.
    unsafe extern "C" {
        safe fn print(text: *const u8, length: usize);
    }
    print(line.as_ptr(), line.len());
}

/// Prints a line.
#[cfg(not(target_family = "wasm"))]
pub fn report(line: &str) {
    println!("{line}");
}

/// Makes a panic print its message before it traps.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| report(&panic.to_string())));
}
