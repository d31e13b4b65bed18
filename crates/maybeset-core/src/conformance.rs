//! Shared tests.
