//! Runs the examples in the READMEs and the manual as tests.

#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
struct Readme;

#[doc = include_str!("../../../docs/choosing.md")]
struct Choosing;

#[doc = include_str!("../../../docs/files.md")]
struct Files;

#[doc = include_str!("../../../docs/valkey.md")]
struct Valkey;

#[doc = include_str!("../../../docs/harness.md")]
struct Harness;

#[doc = include_str!("../../../crates/maybeset/README.md")]
struct LibraryReadme;

#[doc = include_str!("../../../crates/maybeset-input/README.md")]
struct InputReadme;

#[doc = include_str!("../../../crates/maybeset-valkey/README.md")]
struct ValkeyReadme;
