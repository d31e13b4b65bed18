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

pub(crate) use floor::floor;
pub(crate) use ours::{held_to_avx2, sizes_by_rate};
pub use ours::{ours, scalable_with};

use crate::contender::Contender;
use crate::workload::split_mix;

/// maybeset's filters, then the peers.
pub fn all() -> Vec<Contender> {
    [ours(), peers()].concat()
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
pub(crate) fn foldhash(seed: u64) -> FixedState {
    FixedState::with_seed(split_mix(seed, 0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contender::{Call, Spec};
    use crate::timing::{Effort, Entrant, Operation, Race, Task};
    use crate::workload::{KeyKind, Workload};

    /// A race checks every answer itself, so it is enough to run one and see the rates.
    #[test]
    fn every_adapter_answers_rightly_through_every_call() {
        let calls = [&Call::NAMED[..], &[Call::BatchesOf(7)]].concat();
        let entrant = |contender: Contender| Entrant {
            tasks: Task::grid(&contender, &Operation::ALL, &calls, &[0, 1]),
            contender,
            spec: Spec::rate(2_000, 0.01, 1),
        };
        let race = Race {
            sweep: String::new(),
            cell: String::new(),
            seed: 1,
            workloads: vec![
                Workload::new(KeyKind::Random, 1),
                Workload::new(KeyKind::Urls, 1),
            ],
            entrants: all().into_iter().map(entrant).collect(),
        };
        for row in race.run(Effort::least(1), 0).unwrap() {
            // Loose, since some peers miss their target several times over.
            assert!(
                row.false_positives * 4 <= row.non_members && row.bytes > 0,
                "{row:?}"
            );
        }
    }
}
