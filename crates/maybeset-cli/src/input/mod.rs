//! From the files on the command line to batches of hashed keys.

mod field;
mod keys;
mod pipeline;
mod sources;

pub use field::{Field, parse_delimiter};
pub use keys::KeyRule;
pub use pipeline::{Chunk, Chunks};
pub use sources::Inputs;
