//! The tests that every variant must pass. A variant joins with [`conformance!`](crate::conformance!).
//!
//! Each function panics if the filter fails it. All of them are seeded. Needs the `conformance`
//! feature.

mod filter;
mod list;
mod merge;
mod positions;
mod rates;
mod reference;
mod remove;
mod threads;
mod try_insert;
mod window;

use core::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{vec, vec::Vec};

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

pub use filter::*;
pub use list::*;
pub use merge::*;
pub use positions::*;
pub use rates::*;
pub use reference::*;
pub use remove::*;
pub use threads::*;
pub use try_insert::*;
pub use window::*;

use crate::format::{Load, Save};
use crate::kernel::Isa;
use crate::{Error, Filter, FilterExt, KeyHash, Lookup};

/// What the suite needs of a filter.
pub trait Subject:
    Filter + Load + Save + Clone + PartialEq + Debug + Send + Sync + 'static
{
}

impl<F: Filter + Load + Save + Clone + PartialEq + Debug + Send + Sync + 'static> Subject for F {}

/// Makes filters from a capacity, a rate, a seed and an instruction set.
#[derive(Debug)]
pub struct Maker<F>(pub fn(u64, f64, u64, Isa) -> Result<F, Error>);

impl<F> Maker<F> {
    fn attempt(&self, capacity: u64, fpr: f64, seed: u64) -> Result<F, Error> {
        self.0(capacity, fpr, seed, Isa::best())
    }

    fn make(&self, capacity: u64, fpr: f64, seed: u64) -> F {
        self.attempt(capacity, fpr, seed)
            .expect("these parameters are in range")
    }
}

/// One rate for each blocked layout, and for short and long probe sequences.
const RATES: [f64; 4] = [0.3, 0.1, 0.01, 1e-6];

fn holding<F: Subject>(maker: &Maker<F>, fpr: f64, keys: impl Iterator<Item = u64>) -> F {
    let mut filter = maker.make(1000, fpr, 1);
    filter.insert_iter(keys);
    filter
}

fn hashes_of(filter: &impl Lookup, keys: &[u64]) -> Vec<KeyHash> {
    keys.iter().map(|key| filter.hasher().hash(key)).collect()
}

fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new_with_rng(
        config,
        TestRng::deterministic_rng(RngAlgorithm::ChaCha),
    )
    .run(&strategy, |value| {
        test(value);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

/// Gives `call` keys with one answer too few and one too many, and expects a panic and no change.
fn refuses_unequal_slices<F: Subject>(before: &F, call: impl Fn(&mut F, &[u64], &mut [bool])) {
    for (keys, answers) in [(0, 1), (1, 0), (1, 2), (16, 17), (17, 16), (2000, 1999)] {
        let (keys, mut filter) = (Vec::from_iter(0..keys), before.clone());
        let attempt = || call(&mut filter, &keys, &mut vec![false; answers]);
        assert!(catch_unwind(AssertUnwindSafe(attempt)).is_err());
        assert!(filter == *before, "{} keys changed it", keys.len());
    }
}

/// Writes a `#[test]` for each check of the suite, on the filters that a builder makes. After the
/// builder come the checks of optional traits: `unions`, `intersects`, `removes`, `takes_positions`,
/// `is_shared_between_threads`, and `works_in_parallel`; and
/// `matches_its_model` where the model is exact. A variant also calls [`check_reference`] on a
/// filter of each size and layout that has kernels of its own.
///
/// A variant whose window is its last `capacity` inserts puts `forgetful:` before its builder.
/// One that stores fingerprints puts `fingerprints:` there, since it has a lowest
/// rate. One that takes no inserts gives `list:` and a [`ListMaker`], and gets the checks of
/// [`Lookup`] alone. One that is a [`TryInsert`](crate::TryInsert) adds `refuses_only_when_full`.
#[macro_export]
macro_rules! conformance {
    (list: $maker:expr $(, $optional:ident)* $(,)?) => {
        $crate::conformance!(@tests $maker;
            holds_its_list, keeps_the_rate_when_small, keeps_the_rate_on_any_keys,
            nearby_seeds_are_independent $(, $optional)*);
    };
    (forgetful: $builder:expr $(, $optional:ident)* $(,)?) => {
        $crate::conformance!(@filter $builder, remembers_its_window, keeps_the_rate_for_ever,
            reaches_the_limit_of_its_hash $(, $optional)*);
    };
    (fingerprints: $builder:expr $(, $optional:ident)* $(,)?) => {
        $crate::conformance!(@filter $builder, never_forgets_a_key, fills_up_in_the_end,
            names_its_lowest_rate $(, $optional)*);
    };
    (@filter $builder:expr $(, $optional:ident)*) => {
        $crate::conformance!(list:
            $crate::conformance::Maker(|capacity, fpr, seed, isa| {
                $builder.capacity(capacity).fpr(fpr).seed(seed).isa(isa).build()
            }),
            batches_answer_as_single_calls, instruction_sets_agree,
            unequal_slices_change_nothing,
            equal_keys_are_one_key, hashed_keys_know_their_hasher, odd_parameters_work_or_are_named,
            behaves_like_a_collection, survives_a_round_trip, estimates_its_length
            $(, $optional)*);
    };
    (@tests $maker:expr; $($check:ident),*) => {$(
        #[test]
        fn $check() {
            $crate::conformance::$check(&$maker);
        }
    )*};
    ($builder:expr $(, $optional:ident)* $(,)?) => {
        $crate::conformance!(@filter $builder, never_forgets_a_key, fills_up_in_the_end,
            reaches_the_limit_of_its_hash $(, $optional)*);
    };
}
