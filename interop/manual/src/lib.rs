//! Runs the examples in the README and the manual as tests.

#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
struct Readme;

#[doc = include_str!("../../../docs/choosing.md")]
struct Choosing;

#[doc = include_str!("../../../docs/files.md")]
struct Files;
