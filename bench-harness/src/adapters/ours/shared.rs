//! The forms of our filters that threads share.

use anyhow::Result;
use maybeset::prelude::*;
use maybeset::variant::Isa;

use crate::contender::{Key, Shared, Spec};

pub(super) struct Atomic<A>(A);

pub(super) fn atomic<F: Build + Filter, A: From<F>>(spec: &Spec) -> Result<Atomic<A>> {
    let mut plain: F = super::by_rate(Isa::best())(spec)?;
    plain.clear();
    Ok(Atomic(plain.into()))
}

impl<A: ConcurrentFilter + Send + 'static> Shared for Atomic<A> {
    #[inline(always)]
    fn insert<K: Key>(&self, key: K) {
        self.0.insert(&key);
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        self.0.contains(&key)
    }

    fn insert_many<K: Key>(&self, keys: &[K]) {
        self.0.insert_many(keys);
    }

    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        self.0.contains_many(keys, answers);
    }

    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes() as usize
    }
}
