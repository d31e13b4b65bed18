//! What the maybeset filters share. Programs depend on the `maybeset` crate, and this one is for
//! writing a variant.
//!
//! A key becomes one 64-bit hash ([`key`]), a variant turns the hash into positions, and the
//! positions index its storage.
//!
//! | Module | Holds |
//! |---|---|
//! | [`filter`] | the traits, the calls that take keys, and errors |
//! | [`key`] | `Key` and its hashing |
//! | [`format`](mod@format) | the file envelope |
//! | [`variant`] | storage, shapes, options, sizing and sharing between threads |
//! | [`kernel`] | SIMD dispatch, prefetching, batches and the tuning constants |
//! | `conformance` | the tests that every variant passes (feature `conformance`) |

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(target_endian = "big")]
compile_error!("maybeset's kernels read stored words in place, so they need a little-endian CPU");

#[doc(hidden)]
pub extern crate alloc;
#[cfg(feature = "std")]
#[doc(hidden)]
pub extern crate std;

#[cfg(feature = "conformance")]
pub mod conformance;
pub mod filter;
pub mod format;
pub mod kernel;
pub mod key;
pub mod variant;

#[doc(no_inline)]
pub use {filter::*, key::*};
