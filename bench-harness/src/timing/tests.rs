use std::collections::HashMap;

use super::*;
use crate::contender::{Candidate, Family, Key};
use crate::workload::KeyKind;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    LosesKeys,
    BatchSaysYes,
    KeepsRemovedKeys,
    RemovesOthers,
}

/// An exact set with a fault that the engine has to notice.
struct Set(HashMap<u64, (), foldhash::fast::FixedState>, Fault);

impl Candidate for Set {
    fn insert<K: Key>(&mut self, key: K) {
        let key = key.to_integer(self.0.hasher());
        if self.1 != Fault::LosesKeys || !key.is_multiple_of(100) {
            assert!(self.0.insert(key, ()).is_none(), "a key was inserted twice");
        }
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.0.contains_key(&key.to_integer(self.0.hasher()))
    }

    fn contains_many<K: Key>(&self, _: Call, keys: &[K], answers: &mut [bool]) {
        for (&key, answer) in keys.iter().zip(answers) {
            *answer = self.1 == Fault::BatchSaysYes || self.contains(key);
        }
    }

    fn remove<K: Key>(&mut self, key: K) {
        if self.1 != Fault::KeepsRemovedKeys {
            let key = key.to_integer(self.0.hasher());
            let was_member = self.0.remove(&key).is_some();
            assert!(
                was_member || self.1 == Fault::RemovesOthers,
                "only members are removed"
            );
        }
        if self.1 == Fault::RemovesOthers && self.0.len().is_multiple_of(1000) {
            self.0.retain(|key, ()| !key.is_multiple_of(50));
        }
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.0.len()
    }
}

fn race(keys: u64, fault: Fault) -> Result<Vec<Row>> {
    let contender = Contender::new("set", Family::Other, move |_| {
        Ok(Set(HashMap::default(), fault))
    });
    let contender = contender.batches().removes();
    let tasks = Task::grid(
        &contender,
        &Operation::ALL,
        &[Call::Chain, Call::Single, Call::Batch],
        &[0, 1],
    );
    let race = Race {
        sweep: "test".into(),
        cell: "one".into(),
        seed: 1,
        workloads: vec![
            Workload::new(KeyKind::Random, 1),
            Workload::new(KeyKind::Names, 1),
        ],
        entrants: vec![Entrant {
            contender,
            spec: Spec::rate(keys, 0.01, 1),
            tasks,
        }],
    };
    race.run(Effort::least(2), 0).remove(0)
}

/// One size that is refilled for every pass, and one that is filled once.
const SIZES: [u64; 2] = [3_000, 530_000];

#[test]
fn an_exact_set_is_timed_full_and_has_no_false_positives() {
    for keys in SIZES {
        let rows = race(keys, Fault::None).unwrap();
        assert_eq!(rows.len(), 2 * (3 + 2 + 2));
        for row in rows {
            assert_eq!((row.bytes, row.false_positives), (keys, 0), "{row:?}");
            assert!(
                row.queries > 0 && row.round_ns.split(' ').count() == 2,
                "{row:?}"
            );
        }
    }
}

#[test]
fn wrong_answers_fail_an_entrant() {
    for keys in SIZES {
        for (fault, message) in [
            (Fault::LosesKeys, "a false negative"),
            (Fault::BatchSaysYes, "different answers"),
            (Fault::KeepsRemovedKeys, "still found"),
            (Fault::RemovesOthers, "lost other keys"),
        ] {
            let error = format!("{:#}", race(keys, fault).unwrap_err());
            assert!(error.ends_with(message), "{error}");
        }
    }
}

#[test]
fn calls_read_back_as_they_are_written() {
    for call in Call::NAMED.into_iter().chain([Call::BatchesOf(8)]) {
        assert_eq!(call.to_string().parse(), Ok(call));
    }
    assert!("batch-0".parse::<Call>().is_err());
    assert!("batch-9999".parse::<Call>().is_err());
}
