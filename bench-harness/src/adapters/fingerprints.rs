//! Peers that store fingerprints instead of setting bits: qfilter and xorf's binary fuse filter.

use foldhash::fast::FixedState;
use xorf::{BinaryFuse8, BinaryFuse16, BinaryFuse32};

use crate::contender::{Candidate, Contender, Family, Instance, Key, Spec};

pub(super) fn contenders() -> Vec<Contender> {
    vec![
        Contender::new("qfilter", Family::Other, |spec| {
            let filter = qfilter::Filter::new(spec.capacity, spec.fpr()?)?;
            Ok(Quotient {
                filter,
                hasher: super::foldhash(spec.seed),
            })
        })
        .removes(),
        // A fingerprint of b bits gives a rate of 2^-b, and the crate has three widths.
        Contender::of_instances("xorf-binary-fuse", Family::Static, |spec| {
            Ok(match -spec.fpr()?.log2() {
                ..=8.0 => Fuse::<BinaryFuse8>::boxed(spec, 1),
                ..=16.0 => Fuse::<BinaryFuse16>::boxed(spec, 2),
                _ => Fuse::<BinaryFuse32>::boxed(spec, 4),
            })
        }),
    ]
}

struct Quotient {
    filter: qfilter::Filter,
    hasher: FixedState,
}

impl Candidate for Quotient {
    fn insert<K: Key>(&mut self, key: K) {
        // Duplicates are kept, or removing one key would lose another with the same fingerprint.
        // A full filter refuses the key, which the harness then reports as a false negative.
        let _ = self
            .filter
            .insert_fingerprint(true, key.hash_by(&self.hasher));
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.filter.contains_fingerprint(key.hash_by(&self.hasher))
    }

    fn remove<K: Key>(&mut self, key: K) {
        self.filter.remove_fingerprint(key.hash_by(&self.hasher));
    }

    fn clear(&mut self) {
        self.filter.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.filter.memory_usage()
    }
}

struct Fuse<F> {
    keys: Vec<u64>,
    filter: Option<F>,
    fingerprint_bytes: usize,
    text_hasher: FixedState,
}

impl<F> Fuse<F>
where
    Self: Candidate,
{
    fn boxed(spec: &Spec, fingerprint_bytes: usize) -> Box<dyn Instance> {
        let text_hasher = super::foldhash(spec.seed);
        Box::new(Self {
            keys: Vec::new(),
            filter: None,
            fingerprint_bytes,
            text_hasher,
        })
    }
}

impl<F> Candidate for Fuse<F>
where
    F: xorf::Filter<u64> + for<'a> TryFrom<&'a [u64]> + Send + 'static,
{
    fn insert<K: Key>(&mut self, key: K) {
        self.keys.push(key.to_integer(&self.text_hasher));
    }

    fn seal(&mut self) {
        self.filter = F::try_from(&self.keys).ok();
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        let key = key.to_integer(&self.text_hasher);
        self.filter
            .as_ref()
            .is_some_and(|filter| filter.contains(&key))
    }

    fn clear(&mut self) {
        self.keys.clear();
        self.filter = None;
    }

    fn size_in_bytes(&self) -> usize {
        self.filter
            .as_ref()
            .map_or(0, |filter| filter.len() * self.fingerprint_bytes)
    }
}
