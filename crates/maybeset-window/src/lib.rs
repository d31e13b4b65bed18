//! The window filter: a ring of generations that forgets old keys. Programs use it through the
//! `maybeset` crate.
//!
//! A Bloom filter cannot forget one key, but it can be emptied. So the stream is cut into
//! generations of half a window each, and each generation has a blocked Bloom filter of its own. An
//! insert goes to the newest generation, even if an older one has the key, which renews it. A lookup
//! asks all three. When half a window has passed, the ring turns: the oldest generation is emptied
//! and becomes the newest. The two that are left cover a whole window, so a key stays for at least
//! one window and at most one and a half.
//!
//! A stranger passes if any generation lets it, so each gets about a third of the rate. A window of
//! inserts knows how many keys a generation can get. A window of time does not, so a generation
//! that fills early adds a tighter stage, as a scalable filter does, and frees it when it is emptied.
//!
//! The ring is that of Yoon, "Aging Bloom Filter with Two Active Buffers for Dynamic Sets" (2010),
//! with a third generation. The stages are from Almeida, Baquero, Preguiça and Hutchison, "Scalable
//! Bloom Filters" (2007).
//!
//! Start with [`reference`](mod@reference). `plan.rs` shares out the rate, `ring.rs` turns the ring,
//! and `lookup.rs` and `insert.rs` are the tuned calls.

#![no_std]

extern crate alloc;

mod builder;
mod insert;
mod lookup;
mod plan;
pub mod reference;
mod ring;
mod stage;
mod stored;

pub use builder::WindowBuilder;
pub use ring::WindowFilter;

/// A read-only window filter over the borrowed bytes of a file. It answers as the filter did when
/// it was saved, since its clock does not move.
pub type WindowView<'a> = WindowFilter<&'a [u8]>;
