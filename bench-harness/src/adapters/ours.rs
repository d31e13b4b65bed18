//! maybeset's own filters, called as a user calls them.

use std::hint::black_box;

use anyhow::Result;
use maybeset::model::MAX_HASHES;
use maybeset::prelude::*;
use maybeset::variant::Isa;
use maybeset::{Layout, model};

use crate::contender::{Call, Candidate, Contender, Family, Key, Origin, Sizing, Spec};

/// The blocked filter held to one lane layout, where `blocked` takes whichever suits the rate.
const LANES: [(&str, Layout, u32); 3] = [
    ("blocked-4x64", Layout::Lanes4x64, 4),
    ("blocked-8x64", Layout::Lanes8x64, 8),
    ("blocked-16x32", Layout::Lanes16x32, 16),
];

/// Builds a filter of fixed size from a spec. The builders share these names but no trait.
macro_rules! fixed {
    ($builder:expr, $cells:ident, $spec:expr) => {
        match ($builder.seed($spec.seed), $spec.sizing) {
            (builder, Sizing::Rate(fpr)) => builder.capacity($spec.capacity).fpr(fpr),
            (builder, Sizing::Shape { bits, hashes }) => builder.$cells(bits).hashes(hashes),
        }
        .build()?
    };
}

macro_rules! scalable {
    ($builder:expr, $spec:expr) => {
        $builder
            .capacity($spec.capacity)
            .fpr($spec.fpr()?)
            .seed($spec.seed)
            .build()?
    };
}

/// maybeset's filters.
pub(super) fn contenders() -> Vec<Contender> {
    let lanes = LANES.map(|(name, layout, lanes)| {
        let build =
            move |spec: &Spec| Ok(fixed!(BlockedFilter::builder().layout(layout), bits, spec));
        contender(name, Family::Blocked, build).shaped(lanes..=lanes)
    });
    on(Isa::best()).into_iter().chain(lanes).collect()
}

fn on(isa: Isa) -> Vec<Contender> {
    vec![
        contender("classic", Family::Classic, move |spec| {
            Ok(fixed!(ClassicFilter::builder().isa(isa), bits, spec))
        })
        .shaped(1..=MAX_HASHES),
        contender("counting", Family::Counting, move |spec| {
            Ok(fixed!(CountingFilter::builder().isa(isa), counters, spec))
        })
        .shaped(1..=MAX_HASHES)
        .removes(),
        contender("scalable", Family::Scalable, move |spec| {
            Ok(scalable!(ScalableFilter::builder().isa(isa), spec))
        }),
        contender("blocked", Family::Blocked, move |spec| {
            Ok(fixed!(BlockedFilter::builder().isa(isa), bits, spec))
        })
        .shaped(1..=16),
        contender("scalable-blocked", Family::Scalable, move |spec| {
            Ok(scalable!(
                Scalable::<BlockedFilter>::builder().isa(isa),
                spec
            ))
        }),
    ]
}

/// The scalable filter with these growth and tightening ratios.
pub(crate) fn scalable_with(name: &str, growth: f64, tightening: f64) -> Contender {
    contender(name, Family::Scalable, move |spec| {
        Ok(scalable!(
            ScalableFilter::builder()
                .growth(growth)
                .tightening(tightening),
            spec
        ))
    })
}

/// One of our filters with its kernels held to AVX2, if the CPU has that.
pub(crate) fn held_to_avx2(ours: &Contender) -> Option<Contender> {
    let avx2 = Isa::available().find(|isa| isa.name() == "avx2")?;
    on(avx2).into_iter().find(|held| held.name == ours.name)
}

/// Whether this is a filter that a user would get by asking for a rate.
pub(crate) fn sizes_by_rate(contender: &Contender) -> bool {
    LANES.iter().all(|lanes| lanes.0 != contender.name)
}

fn contender<F: Variant>(
    name: &str,
    family: Family,
    build: impl Fn(&Spec) -> Result<F> + Send + Sync + 'static,
) -> Contender {
    Contender::new(name, family, move |spec| build(spec).map(Ours))
        .batches()
        .origin(Origin::Ours)
}

/// What differs between our filters.
trait Variant: Filter + Send + 'static {
    fn cells_and_hashes(&self) -> Option<(u64, u32)> {
        None
    }
    fn textbook_fpr(&self, keys: u64) -> Option<f64> {
        self.cells_and_hashes()
            .map(|(cells, hashes)| model::textbook_fpr(cells, hashes, keys))
    }
    fn collision_fpr(&self, keys: u64) -> f64 {
        model::collision_fpr(keys)
    }
    fn remove_one<K: Key>(&mut self, _key: K) {}
    fn remove_all<K: Key>(&mut self, _keys: &[K]) {}
}

impl Variant for ClassicFilter {
    fn cells_and_hashes(&self) -> Option<(u64, u32)> {
        Some((self.shape().cells(), self.shape().hashes()))
    }
}

impl Variant for BlockedFilter {
    /// Lanes are drawn from part of the hash, so more keys collide than in all 64 bits.
    fn collision_fpr(&self, keys: u64) -> f64 {
        let layout = self.shape().geometry().layout();
        let Some(lanes) = layout.lanes() else {
            return model::collision_fpr(keys);
        };
        let (blocks, lane_bits) = (
            self.shape().cells() / layout.block_bits(),
            layout.block_bits() / u64::from(lanes),
        );
        (self.expected_fpr(keys) - model::blocked::lanes_fpr(blocks, lanes, lane_bits, keys))
            .max(0.0)
    }

    /// The textbook formula is for free bits; lanes have only their exact model.
    fn textbook_fpr(&self, keys: u64) -> Option<f64> {
        let (geometry, hashes) = (self.shape().geometry(), self.shape().hashes());
        let layout = geometry.layout();
        (layout == Layout::Free).then(|| {
            model::blocked::textbook_fpr(geometry.lines(), layout.block_bits(), hashes, keys)
        })
    }

    fn cells_and_hashes(&self) -> Option<(u64, u32)> {
        Some((self.shape().cells(), self.shape().hashes()))
    }
}

impl Variant for CountingFilter {
    fn cells_and_hashes(&self) -> Option<(u64, u32)> {
        Some((self.shape().cells(), self.shape().hashes()))
    }

    #[inline(always)]
    fn remove_one<K: Key>(&mut self, key: K) {
        self.remove(&key);
    }

    fn remove_all<K: Key>(&mut self, keys: &[K]) {
        self.remove_many(keys);
    }
}

impl Variant for ScalableFilter {}
impl Variant for Scalable<BlockedFilter> {}

struct Ours<F>(F);

impl<F: Variant> Candidate for Ours<F> {
    #[inline(always)]
    fn insert<K: Key>(&mut self, key: K) {
        self.0.insert(&key);
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        self.0.contains(&key)
    }

    #[inline(always)]
    fn remove<K: Key>(&mut self, key: K) {
        self.0.remove_one(key);
    }

    #[inline]
    fn insert_many<K: Key>(&mut self, call: Call, keys: &[K]) {
        match call {
            Call::Iterator => self.0.insert_iter(keys.iter().copied()),
            // `black_box` keeps the compiler from seeing through the trait object.
            Call::Dyn => black_box::<&mut dyn Filter>(&mut self.0).insert_many(keys),
            _ => self.0.insert_many(keys),
        }
    }

    #[inline]
    fn contains_many<K: Key>(&self, call: Call, keys: &[K], answers: &mut [bool]) {
        match call {
            Call::Iterator => self
                .0
                .contains_iter(keys.iter().copied())
                .enumerate()
                .for_each(|(index, found)| answers[index] = found),
            Call::Dyn => black_box::<&dyn Filter>(&self.0).contains_many(keys, answers),
            _ => self.0.contains_many(keys, answers),
        }
    }

    #[inline]
    fn remove_many<K: Key>(&mut self, _: Call, keys: &[K]) {
        self.0.remove_all(keys);
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes() as usize
    }

    fn shape(&self) -> Option<(u64, u32)> {
        self.0.cells_and_hashes()
    }

    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        Some(self.0.expected_fpr(keys))
    }

    fn textbook_fpr(&self, keys: u64) -> Option<f64> {
        self.0.textbook_fpr(keys)
    }

    fn collision_fpr(&self, keys: u64) -> f64 {
        self.0.collision_fpr(keys)
    }

    fn current_fpr(&self) -> Option<f64> {
        Some(self.0.current_fpr())
    }
}
