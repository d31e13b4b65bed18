//! What holds for any filter that was built from a list, even one that takes no inserts.

use core::fmt::Debug;
use std::prelude::rust_2024::*;
use std::{format, panic, vec};

use super::{Maker, RATES, Subject};
use crate::format::{Load, OwnedView, Save, Stored, view_owned};
use crate::kernel::Isa;
use crate::{Error, FilterExt, Key, Lookup, LookupExt};

/// Makes filters that are sized for a list of keys, and hold them.
pub trait ListMaker {
    /// What it makes.
    type Filter: Lookup + Load + Save + Clone + PartialEq + Debug + Send + Sync;

    /// The filter of `keys`, or why there is none.
    fn attempt_list<K: Key>(
        &self,
        keys: &[K],
        fpr: f64,
        seed: u64,
        isa: Isa,
    ) -> Result<Self::Filter, Error>;

    /// The filter of `keys`, for parameters that are in range.
    fn list<K: Key>(&self, keys: &[K], fpr: f64, seed: u64) -> Self::Filter {
        self.attempt_list(keys, fpr, seed, Isa::best())
            .expect("these parameters are in range")
    }
}

impl<F: Subject> ListMaker for Maker<F> {
    type Filter = F;

    fn attempt_list<K: Key>(&self, keys: &[K], fpr: f64, seed: u64, isa: Isa) -> Result<F, Error> {
        let mut filter = self.0(keys.len() as u64, fpr, seed, isa)?;
        filter.insert_many(keys);
        Ok(filter)
    }
}

/// Every key of a list is found. Batches, files, views and every instruction set agree with single
/// lookups in scalar code.
pub fn holds_its_list<M: ListMaker>(maker: &M) {
    for (fpr, len) in RATES
        .into_iter()
        .flat_map(|fpr| [0, 1, 2, 17, 1025, 3100].map(|len| (fpr, len)))
    {
        let probes = Vec::from_iter((0..2 * len + 9).map(|index| format!("key {index}")));
        let build = |isa| maker.attempt_list(&probes[..len], fpr, 987_654_321, isa);
        let scalar = build(Isa::SCALAR).unwrap();
        let present = Vec::from_iter(probes.iter().map(|key| scalar.contains(key)));
        assert!(!present[..len].contains(&false), "{scalar:?}");
        assert!(scalar.expected_fpr(len as u64) <= fpr, "{scalar:?}");
        assert!(!format!("{scalar:?}").contains("987654321"));

        let bytes = scalar.to_bytes();
        let loaded = M::Filter::from_bytes(&bytes).unwrap();
        let view: OwnedView<M::Filter> = view_owned(bytes.clone()).unwrap();
        assert!(loaded == scalar && view.header() == scalar.header());
        assert!(view.payloads() == scalar.payloads());
        let built = Isa::available().map(|isa| build(isa).unwrap());
        for filter in built.chain([loaded]) {
            let mut answers = vec![false; probes.len()];
            (&filter as &dyn Lookup).contains_many(&probes, &mut answers);
            assert!(answers == present && filter.to_bytes() == bytes);
        }
    }
}

/// A variant whose fingerprints have at most 32 bits works at 1e-9, and names its limit below that.
pub fn names_its_lowest_rate(maker: &impl ListMaker) {
    assert!(maker.list(&["ada"], 1e-9, 1).contains("ada"));
    let attempt = |fpr| maker.attempt_list(&["ada"], fpr, 1, Isa::best());
    let Err(Error::BeyondFingerprint { lowest, .. }) = attempt(1e-17) else {
        panic!("a rate of 1e-17 was not refused for its fingerprints");
    };
    assert!(attempt(lowest).is_ok() && attempt(lowest / 2.0).is_err());
    for fpr in [0.0, -0.5, 1.0, 2.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(attempt(fpr), Err(Error::InvalidRate(_))));
    }
}
