//! One module for each command: its options, its help and what it does.

pub mod add;
pub mod build;
pub mod check;
pub mod completions;
pub mod dedupe;
pub mod info;
pub mod merge;
pub mod plan;
pub mod pull;
pub mod push;
pub mod remove;
