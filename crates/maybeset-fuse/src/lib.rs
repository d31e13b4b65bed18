//! The binary fuse filter: a fixed list of keys, looked up in three reads. Programs use it through
//! the `maybeset` crate.
//!
//! A key's hash gives it a fingerprint of f bits and three slots of a table. The table is filled so
//! that, for every key of the list, the exclusive or of its three slots is its fingerprint. For a
//! stranger the two agree by chance, once in 2^f.
//!
//! Filling the table means solving one equation for each key, which is done by *peeling*. A slot that
//! only one key uses can be left to that key, to be set last to whatever it needs. Taking the key
//! away frees more such slots, and so on until no key is left. The slots are then set in reverse
//! order. If peeling gets stuck, it starts again with the hashes scrambled.
//!
//! The table is cut into segments, and a key's slots lie in three segments in a row. Few keys reach
//! the segments at the ends, so peeling starts there and burns along the table like a fuse. That
//! works with 1.125 slots per key, where slots picked anywhere would need 1.23.
//!
//! It is from Graf and Lemire, "Binary Fuse Filters: Fast and Smaller Than Xor Filters" (2022). Here
//! fingerprints have any width, and the filter also turns away hashes above its largest:
//! [`model`] says why.
//!
//! Start with [`reference`](mod@reference). `layout.rs` has the sizing and a key's slots, and
//! `distinct.rs`, `peel.rs` and `lookup.rs` are the tuned code.

#![no_std]

extern crate alloc;

mod any;
mod builder;
mod distinct;
mod filter;
mod layout;
mod lookup;
pub mod model;
mod peel;
pub mod reference;
mod stored;

pub use any::AnyFuse;
pub use builder::FuseBuilder;
pub use filter::FuseFilter;

/// A read-only fuse filter over the borrowed bytes of a file.
pub type FuseView<'a> = FuseFilter<&'a [u8]>;
