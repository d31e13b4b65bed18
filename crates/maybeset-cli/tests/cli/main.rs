//! Runs the real `maybeset` binary as its users do.

mod build;
mod check;
mod dedupe;
mod describe;
mod fingerprints;
mod lists;
mod sandbox;
mod server;
#[cfg(unix)]
mod survival;
mod update;
mod window;
