//! From the files on the command line to batches of hashed keys.

mod args;
mod distinct;
mod inputs;
mod keys;
mod pipeline;
mod reread;
mod source;

pub use args::{InputArgs, KeyArgs};
pub use distinct::DistinctCounter;
pub use inputs::Inputs;
pub use keys::KeyRule;
pub use pipeline::{Chunk, Chunks};
