//! The filters that ship with the harness. Each peer runs at the best settings it offers.

mod bloomcraft;
#[cfg(feature = "boost")]
mod boost;
mod fastbloom;
mod fingerprints;
mod fixed_hash;
mod floor;
mod ours;
#[cfg(feature = "rotating")]
mod rotating;
mod sbbf;
mod sectorized;
mod static_sets;

use foldhash::fast::FixedState;

#[cfg(feature = "boost")]
pub(crate) use boost::version as boost_version;
pub(crate) use floor::floor;
pub(crate) use ours::scalable_with;

use crate::contender::{Contender, Family, Look, Origin};
use crate::records::groups;
use crate::workload::split_mix;

/// The peers that stand for a design in the standard figures. The others repeat one of these
/// designs, or one of ours.
const BASELINES: [&str; 6] = [
    "register-blocked",
    "cache-sectorized",
    "autoscale-cuckoo",
    "qfilter",
    "xorf-xor",
    "pleat-ribbon",
];

/// maybeset's filters, then the peers. A peer's look goes by its place here, so new ones go last.
pub(crate) fn all() -> Vec<Contender> {
    let mut peers = [
        sectorized::contenders(),
        fingerprints::contenders(),
        static_sets::contenders(),
        vec![sbbf::contender(), fastbloom::contender()],
        fixed_hash::contenders(),
        bloomcraft::contenders(),
    ]
    .concat();
    for (number, peer) in peers.iter_mut().enumerate() {
        peer.look = Some(Look::numbered(number + 1));
    }
    [
        ours::contenders(),
        peers,
        #[cfg(feature = "boost")]
        boost::contenders(),
        #[cfg(feature = "rotating")]
        vec![rotating::contender()],
    ]
    .concat()
}

/// The items of a figure. If their filters are too many to read, those of the harness's own that
/// repeat a design are left out, and so are those that pay in space for growing or counting.
pub(crate) fn representatives<'a, T>(items: &[&'a T], name: impl Fn(&T) -> &String) -> Vec<&'a T> {
    let mut minor = all();
    minor.retain(|each| match each.origin {
        Origin::Ours => matches!(
            each.family,
            Family::Counting | Family::Scalable | Family::Window
        ),
        _ => !BASELINES.contains(&&*each.name),
    });
    let is_crowded = groups(items, |item| name(item).clone()).len() > 12;
    items
        .iter()
        .copied()
        .filter(|item| !is_crowded || minor.iter().all(|each| each.name != *name(item)))
        .collect()
}

/// The hasher of every peer that takes one.
pub(crate) fn foldhash(seed: u64) -> FixedState {
    FixedState::with_seed(split_mix(seed, 0))
}

#[cfg(not(feature = "boost"))]
pub(crate) fn boost_version() -> Option<String> {
    None
}
