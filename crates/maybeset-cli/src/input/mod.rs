//! From the files on the command line to batches of hashed keys.

mod args;
mod distinct;
mod field;
mod keys;
mod pipeline;
mod sources;

pub use args::{FieldArgs, InputArgs, KeyArgs};
pub use distinct::DistinctCounter;
pub use keys::KeyRule;
pub use pipeline::{Chunk, Chunks};
pub use sources::Inputs;
