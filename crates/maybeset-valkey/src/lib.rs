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
//! A lost shard, a replaced filter, a dead node or a timeout is an [`Error`], never "absent".
//! `docs/valkey.md` has the protocol, and what a power cut or a failover can still lose.
//!
//! The `tls` feature adds `rediss://` URLs, through rustls and the system's root certificates.

mod catalog;
mod client;
mod error;
mod filter;
mod generation;
mod insert;
mod lookup;
mod net;
mod publish;
mod sweep;
mod transfer;

pub use client::Client;
pub use error::Error;
pub use filter::{Description, SharedFilter};
pub use publish::IfExists;

type Result<T> = std::result::Result<T, Error>;
