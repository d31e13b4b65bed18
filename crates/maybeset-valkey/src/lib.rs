//! One blocked Bloom filter that many machines share through Valkey or Redis, on one server or a
//! cluster. It needs no server module. Clients do the hashing, so the server never sees a key.
//!
//! ```no_run
//! use maybeset_valkey::Client;
//!
//! let client = Client::new("redis://127.0.0.1:6379")?;
//! let mut names = client.create("names", 1_000_000, 0.01)?;
//! names.insert("ada")?;
//!
//! // Any other process needs only the URL and the name.
//! assert!(client.open("names")?.contains("ada")?);
//! # Ok::<(), maybeset_valkey::Error>(())
//! ```
//!
//! A key whose insert was acknowledged reads as present, or the lookup is an [`Error`]. That holds
//! across evictions, crashes and failovers. `docs/valkey.md` has the protocol and its two exceptions.
//!
//! The `tls` feature adds `rediss://` URLs, through rustls and the system's root certificates.

mod batching;
mod bitfield;
mod catalog;
mod claim;
mod client;
mod describe;
mod error;
mod filter;
mod generation;
mod insert;
mod ledger;
mod lookup;
mod merge;
mod name;
mod net;
mod publish;
mod rebuild;
mod review;
mod session;
mod succession;
mod sweep;
mod transfer;

pub use batching::AsyncFilter;
pub use client::Client;
pub use describe::Description;
pub use error::Error;
pub use filter::SharedFilter;
pub use publish::IfExists;
pub use rebuild::Rebuild;

type Result<T> = std::result::Result<T, Error>;
