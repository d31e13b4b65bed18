//! Errors and notes, on standard error.

use std::io::{self, Write};

use crate::server::secrets;

/// The exit status of every error, as in grep, where 1 means that no line was selected.
pub const STATUS: u8 = 2;

pub fn report(error: &anyhow::Error) {
    note(&format!("{error:#}"));
}

pub fn note(message: &str) {
    // If standard error is closed too, there is nobody left to tell.
    _ = writeln!(io::stderr(), "maybeset: {}", secrets::hide(message));
}
