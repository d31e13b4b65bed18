//! The filters that ship with the harness. Each peer runs at the best settings it offers.

mod bloomcraft;
#[cfg(feature = "boost")]
mod boost;
mod fastbloom;
mod fingerprints;
mod fixed_hash;
mod floor;
mod ours;
mod sbbf;

use foldhash::fast::FixedState;

#[cfg(feature = "boost")]
pub(crate) use boost::version as boost_version;
pub(crate) use floor::floor;
pub(crate) use ours::{held_to_avx2, scalable_with, sizes_by_rate};

use crate::contender::Contender;
use crate::workload::split_mix;

/// maybeset's filters, then the peers.
pub(crate) fn all() -> Vec<Contender> {
    [
        ours::contenders(),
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
pub(crate) fn foldhash(seed: u64) -> FixedState {
    FixedState::with_seed(split_mix(seed, 0))
}

#[cfg(not(feature = "boost"))]
pub(crate) fn boost_version() -> Option<String> {
    None
}
