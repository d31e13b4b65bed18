//! The cuckoo filter: a fingerprint of each key, in one of two buckets. Programs use it through the
//! `maybeset` crate.
//!
//! The table is an array of buckets of four slots. A key's hash gives it a short fingerprint and two
//! buckets. A lookup searches both buckets for the fingerprint, an insert puts it in the emptier one,
//! and a removal takes one copy out. When both buckets are full, the insert moves some other
//! fingerprint to that one's second bucket, which may push out a third, as a cuckoo chick does. The
//! keys are not there to be hashed again, so either bucket must follow from the other and the
//! fingerprint alone.
//!
//! It is from Fan, Andersen, Kaminsky and Mitzenmacher, "Cuckoo Filter: Practically Better Than
//! Bloom" (2014), with two changes:
//!
//! - The paper finds the other bucket by an exclusive or, which needs a power of two of buckets. Here
//!   a key's two buckets add up to a number that its fingerprint picks, so any even number works.
//! - The paper's insert can fail, and one fingerprint is then left without a slot. Here that
//!   fingerprint is counted in an exact overflow table, so no key is ever lost.
//!
//! Start with [`reference`](mod@reference). [`model`] has the rate, `layout.rs` the sizing and a
//! key's place, and `bucket.rs` works on four slots at once for `lookup.rs` and `update.rs`.

#![no_std]

extern crate alloc;

mod bucket;
mod builder;
mod filter;
mod layout;
mod lookup;
pub mod model;
pub mod reference;
mod stored;
mod update;

pub use builder::CuckooBuilder;
pub use filter::CuckooFilter;

/// A read-only cuckoo filter over the borrowed bytes of a file.
pub type CuckooView<'a> = CuckooFilter<&'a [u8]>;
