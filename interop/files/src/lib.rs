//! What the native tests, the wasm32 check and the fuzz target share.

mod read;
mod seal;
mod untrusted;
mod write;

pub use read::{FILES, check_reads};
pub use seal::seal;
pub use untrusted::check_untrusted;
pub use write::check_writes;
