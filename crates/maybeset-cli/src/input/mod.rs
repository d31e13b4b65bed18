//! From the files on the command line to batches of hashed keys.

mod distinct;
mod field;
mod keys;
mod pipeline;
mod sources;

pub use distinct::DistinctCounter;
pub use field::{Field, parse_delimiter};
pub use keys::KeyRule;
pub use pipeline::{Chunk, Chunks};
pub use sources::Inputs;
