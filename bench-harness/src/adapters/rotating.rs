//! rotating-bloom-filter, which forgets old keys by swapping two of fastbloom's filters.

use foldhash::fast::FixedState;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rotating_bloom_filter::RotatingBloomFilter;

use crate::contender::{Candidate, Contender, Family, Key, Marker};

/// Its SipHash cannot be changed, so text is first folded to an integer.
struct Rotating {
    filter: RotatingBloomFilter,
    text_hasher: FixedState,
    settings: (f64, usize, u64),
}

fn empty((fpr, window, seed): (f64, usize, u64)) -> RotatingBloomFilter {
    RotatingBloomFilter::new(fpr, window, &mut Xoshiro256PlusPlus::seed_from_u64(seed))
}

pub(super) fn contender() -> Contender {
    let rotating = Contender::new("rotating-bloom", Family::Window, |spec| {
        let settings = (spec.fpr()?, spec.capacity.try_into()?, spec.seed);
        Ok(Rotating {
            filter: empty(settings),
            text_hasher: super::foldhash(spec.seed),
            settings,
        })
    });
    rotating.drawn(0x555555, Marker::Bow)
}

impl Candidate for Rotating {
    fn insert<K: Key>(&mut self, key: K) {
        self.filter.insert(&key.to_integer(&self.text_hasher));
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.filter.contains(&key.to_integer(&self.text_hasher))
    }

    fn clear(&mut self) {
        self.filter = empty(self.settings);
    }

    /// The crate does not tell its size: it has two filters, each for twice the window.
    fn size_in_bytes(&self) -> usize {
        let (fpr, window, _) = self.settings;
        2 * fastbloom::optimal_size(2 * window, fpr).div_ceil(8)
    }
}
