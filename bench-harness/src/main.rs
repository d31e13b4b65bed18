//! The `maybeset-bench` command.

fn main() {}
