//! What `dedupe` remembers: for one run, or in a file from one run to the next.

mod delivery;
mod hash_set;
mod memory;
#[cfg(unix)]
mod signals;
mod state;
mod underway;

pub use delivery::Delivery;
pub use memory::Memory;
pub use state::State;
