//! Our fuse filter, which is built once from all its keys.

use anyhow::Result;
use maybeset::variant::Isa;
use maybeset::{Describe, FuseBuilder, FuseFilter, KeyHash, KeyHasher, Lookup, model};

use crate::contender::{Call, Candidate, Contender, Family, Key, Keys, Origin};

struct Fuse {
    builder: FuseBuilder,
    filter: FuseFilter,
    integers: Vec<u64>,
    /// The byte strings end to end, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
}

pub(super) fn contender(isa: Isa) -> Contender {
    let fuse = Contender::new("fuse", Family::Static, move |spec| {
        let builder = FuseFilter::builder()
            .fpr(spec.fpr()?)
            .seed(spec.seed)
            .isa(isa);
        Ok(Fuse {
            builder,
            filter: builder.build(0..0_u64)?,
            integers: Vec::new(),
            text: Vec::new(),
            ends: Vec::new(),
        })
    });
    fuse.batches().origin(Origin::Ours)
}

/// A key of a list that has both types.
enum Either<'a> {
    Integer(u64),
    Text(&'a [u8]),
}

impl maybeset::Key for Either<'_> {
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        match self {
            Self::Integer(key) => hasher.hash(key),
            Self::Text(key) => hasher.hash(key),
        }
    }
}

impl Candidate for Fuse {
    #[inline(always)]
    fn insert<K: Key>(&mut self, key: K) {
        match K::slice(&[key]) {
            Keys::Integers(keys) => self.integers.push(keys[0]),
            Keys::Bytes(keys) => {
                self.text.extend_from_slice(keys[0]);
                self.ends.push(self.text.len());
            }
        }
    }

    fn try_seal(&mut self) -> Result<()> {
        let bounds = [0].iter().chain(&self.ends).zip(&self.ends);
        let text = bounds.map(|(&start, &end)| Either::Text(&self.text[start..end]));
        let integers = self.integers.iter().copied();
        self.filter = match self.ends.is_empty() {
            true => self.builder.build(integers)?,
            false => self
                .builder
                .build(integers.map(Either::Integer).chain(text))?,
        };
        Ok(())
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        self.filter.contains(&key)
    }

    fn contains_many<K: Key>(&self, call: Call, keys: &[K], answers: &mut [bool]) {
        super::look_up(&self.filter, call, keys, answers);
    }

    fn clear(&mut self) {
        self.integers.clear();
        self.text.clear();
        self.ends.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.filter.size_in_bytes() as usize
    }

    fn layout(&self) -> Option<String> {
        self.filter.summary().layout.map(super::short_layout)
    }

    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        Some(self.filter.expected_fpr(keys))
    }

    fn collision_fpr(&self, keys: u64) -> f64 {
        model::collision_fpr(keys)
    }

    fn current_fpr(&self) -> Option<f64> {
        Some(self.filter.current_fpr())
    }
}
