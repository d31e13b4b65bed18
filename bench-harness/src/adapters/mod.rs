//! The filters that ship with the harness. Each peer runs at the best settings it offers.

mod bloomcraft;
#[cfg(feature = "boost")]
mod boost;
mod fastbloom;
mod fingerprints;
mod fixed_hash;
mod sbbf;

use foldhash::fast::FixedState;

use crate::contender::Contender;
use crate::workload::split_mix;

/// maybeset's filters, then the peers.
pub fn all() -> Vec<Contender> {
    [ours(), peers()].concat()
}

/// maybeset's filters.
pub fn ours() -> Vec<Contender> {
    Vec::new()
}

/// Other libraries' filters.
pub fn peers() -> Vec<Contender> {
    [
        vec![sbbf::contender(), fastbloom::contender()],
        #[cfg(feature = "boost")]
        boost::contenders(),
        fixed_hash::contenders(),
        bloomcraft::contenders(),
        fingerprints::contenders(),
    ]
    .concat()
}

/// The hasher of every peer that takes one.
fn foldhash(seed: u64) -> FixedState {
    FixedState::with_seed(split_mix(seed, 0))
}
