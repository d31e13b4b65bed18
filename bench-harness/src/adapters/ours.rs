//! maybeset's own filters, called as a user calls them.

mod fuse;
mod shared;

use std::hint::black_box;
use std::sync::Arc;

use anyhow::Result;
use maybeset::model::{self, MAX_HASHES};
use maybeset::prelude::*;
use maybeset::variant::Isa;
use maybeset::{Layout, Options};

use self::shared::atomic;
use crate::contender::{Call, Candidate, Contender, Family, Key, Marker, Origin, Sizing, Spec};

/// The one list of our filters, with their kernels held to one instruction set. The colours are
/// Okabe and Ito's as far as those go.
#[rustfmt::skip]
fn on(isa: Isa) -> Vec<Contender> {
    use {Family::*, Marker::*};
    let lanes = |name, layout: Layout, lanes: u32| {
        let build = move |spec: &Spec| blocked(spec, isa, Some(layout));
        ours(name, Blocked, build).shaped(lanes..=lanes)
    };
    vec![
        ours("classic", Classic, move |spec| classic(spec, isa)).shaped(1..=MAX_HASHES)
            .shared(atomic::<ClassicFilter, AtomicClassicFilter>).drawn(0x0072b2, Circle),
        ours("counting", Counting, move |spec| counting(spec, isa)).shaped(1..=MAX_HASHES)
            .shared(atomic::<CountingFilter, AtomicCountingFilter>).removes().drawn(0xe69f00, Square),
        ours("blocked", Blocked, move |spec| blocked(spec, isa, None)).shaped(1..=16)
            .shared(atomic::<BlockedFilter, AtomicBlockedFilter>).drawn(0xd55e00, Up),
        ours("scalable", Scalable, by_rate::<ScalableFilter>(isa))
            .shared(atomic::<ScalableFilter, AtomicScalableFilter>).drawn(0x009e73, Diamond),
        ours("scalable-classic", Scalable, by_rate::<maybeset::Scalable<ClassicFilter>>(isa))
            .drawn(0x56b4e9, Right),
        ours("window", Window, by_rate::<WindowFilter>(isa)).drawn(0x8c510a, Left),
        ours("cuckoo", Other, by_rate::<CuckooFilter>(isa)).removes().drawn(0xaa3377, Hourglass),
        fuse::contender(isa).drawn(0x00a5b5, Down),
        lanes("blocked-4x64", Layout::Lanes4x64, 4).drawn(0xcc79a7, Down),
        lanes("blocked-8x64", Layout::Lanes8x64, 8).drawn(0x444444, Left),
        lanes("blocked-16x32", Layout::Lanes16x32, 16).drawn(0x8c510a, Hourglass),
        lanes("blocked-multi-line", Layout::MultiLine, 16).drawn(0x332288, Bow),
    ]
}

pub(super) fn contenders() -> Vec<Contender> {
    let mut all = on(Isa::best());
    let held = Isa::available().find(|isa| isa.name() == "avx2").map(on);
    for (contender, held) in all.iter_mut().zip(held.into_iter().flatten()) {
        contender.on_avx2 = Some(Arc::new(held));
    }
    all
}

/// The scalable filter with these growth and tightening ratios.
pub(crate) fn scalable_with(growth: f64, tightening: f64) -> Contender {
    ours(
        &format!("scalable (growth={growth}, tightening={tightening})"),
        Family::Scalable,
        move |spec| {
            let builder = ScalableFilter::builder()
                .growth(growth)
                .tightening(tightening);
            Ok(builder
                .capacity(spec.capacity)
                .fpr(spec.fpr()?)
                .seed(spec.seed)
                .build()?)
        },
    )
}

fn by_rate<F: Build>(isa: Isa) -> impl Fn(&Spec) -> Result<F> {
    move |spec| {
        let options = Options::for_target(spec.capacity, spec.fpr()?);
        Ok(F::with_options(Options {
            seed: Some(spec.seed),
            isa: Some(isa),
            ..options
        })?)
    }
}

fn classic(spec: &Spec, isa: Isa) -> Result<ClassicFilter> {
    let Sizing::Shape { bits, hashes } = spec.sizing else {
        return by_rate(isa)(spec);
    };
    Ok(ClassicFilter::builder()
        .bits(bits)
        .hashes(hashes)
        .seed(spec.seed)
        .isa(isa)
        .build()?)
}

fn counting(spec: &Spec, isa: Isa) -> Result<CountingFilter> {
    let Sizing::Shape { bits, hashes } = spec.sizing else {
        return by_rate(isa)(spec);
    };
    Ok(CountingFilter::builder()
        .counters(bits)
        .hashes(hashes)
        .seed(spec.seed)
        .isa(isa)
        .build()?)
}

fn blocked(spec: &Spec, isa: Isa, layout: Option<Layout>) -> Result<BlockedFilter> {
    let builder = BlockedFilter::builder().seed(spec.seed).isa(isa);
    let builder = layout.map_or(builder, |layout| builder.layout(layout));
    let sized = match spec.sizing {
        Sizing::Rate(fpr) => builder.capacity(spec.capacity).fpr(fpr),
        Sizing::Shape { bits, hashes } => builder.bits(bits).hashes(hashes),
    };
    Ok(sized.build()?)
}

fn ours<F: Variant>(
    name: &str,
    family: Family,
    build: impl Fn(&Spec) -> Result<F> + Send + Sync + 'static,
) -> Contender {
    let mut contender = Contender::new(name, family, move |spec| build(spec).map(Ours));
    contender.is_parallel = F::IS_PARALLEL;
    contender.batches().origin(Origin::Ours)
}

/// What differs between our filters, beyond the library's own traits.
trait Variant: Filter + Describe + Send + 'static {
    const IS_PARALLEL: bool = false;
    fn par_insert<K: Key>(&mut self, _keys: &[K]) {}
    fn par_contains<K: Key>(&self, _keys: &[K], _answers: &mut [bool]) {}
    fn remove_one<K: Key>(&mut self, _key: K) {}
    fn remove_all<K: Key>(&mut self, _keys: &[K]) {}
    fn stuck(&self) -> Option<u64> {
        None
    }
    fn slots(&self) -> Option<u64> {
        None
    }
    fn try_insert_one<K: Key>(&mut self, key: K) -> bool
    where
        Self: Sized,
    {
        self.insert(&key);
        true
    }
    fn textbook_fpr(&self, _keys: u64) -> Option<f64> {
        None
    }
    fn collision_fpr(&self, keys: u64) -> f64 {
        model::collision_fpr(keys)
    }
}

/// The methods of a [`Variant`] that has one of the library's optional traits.
macro_rules! with {
    (Parallel) => {
        const IS_PARALLEL: bool = true;
        fn par_insert<K: Key>(&mut self, keys: &[K]) {
            self.par_insert_many(keys);
        }
        fn par_contains<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
            self.par_contains_many(keys, answers);
        }
    };
    (Remove) => {
        #[inline(always)]
        fn remove_one<K: Key>(&mut self, key: K) {
            self.remove(&key);
        }
        fn remove_all<K: Key>(&mut self, keys: &[K]) {
            self.remove_many(keys);
        }
    };
}

impl Variant for ClassicFilter {
    with!(Parallel);

    fn textbook_fpr(&self, keys: u64) -> Option<f64> {
        Some(model::textbook_fpr(
            self.summary().cells,
            self.summary().hashes,
            keys,
        ))
    }
}

impl Variant for CountingFilter {
    with!(Remove);

    fn textbook_fpr(&self, keys: u64) -> Option<f64> {
        Some(model::textbook_fpr(
            self.summary().cells,
            self.summary().hashes,
            keys,
        ))
    }

    fn stuck(&self) -> Option<u64> {
        Some(self.stuck_counters())
    }
}

impl Variant for BlockedFilter {
    with!(Parallel);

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
}

impl Variant for ScalableFilter {}
impl Variant for Scalable<ClassicFilter> {}
impl Variant for WindowFilter {}

impl Variant for CuckooFilter {
    with!(Remove);

    fn slots(&self) -> Option<u64> {
        Some(self.summary().cells)
    }

    fn try_insert_one<K: Key>(&mut self, key: K) -> bool {
        self.try_insert(&key).is_ok()
    }
}

struct Ours<F>(F);

impl<F: Variant> Candidate for Ours<F> {
    #[inline(always)]
    fn insert<K: Key>(&mut self, key: K) {
        self.0.insert(&key);
    }

    fn try_insert<K: Key>(&mut self, key: K) -> bool {
        self.0.try_insert_one(key)
    }

    /// `insert` is the call that is timed, and it never refuses.
    #[inline(never)]
    fn insert_each<K: Key>(&mut self, keys: &[K]) -> usize {
        for key in keys {
            self.0.insert(key);
        }
        keys.len()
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
            Call::Rayon => self.0.par_insert(keys),
            _ => self.0.insert_many(keys),
        }
    }

    #[inline]
    fn contains_many<K: Key>(&self, call: Call, keys: &[K], answers: &mut [bool]) {
        match call {
            Call::Rayon => self.0.par_contains(keys, answers),
            _ => look_up(&self.0, call, keys, answers),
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
        let summary = self.0.summary();
        self.slots()
            .is_none()
            .then_some((summary.cells, summary.hashes))
    }

    fn slots(&self) -> Option<u64> {
        self.0.slots()
    }

    fn layout(&self) -> Option<String> {
        self.0.summary().layout.map(short_layout)
    }

    fn stuck_counters(&self) -> Option<u64> {
        self.0.stuck()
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

/// A batch lookup through one of the library's interfaces.
#[inline]
fn look_up<K: Key>(filter: &impl Lookup, call: Call, keys: &[K], answers: &mut [bool]) {
    match call {
        Call::Iterator => filter
            .contains_iter(keys.iter().copied())
            .enumerate()
            .for_each(|(index, found)| answers[index] = found),
        Call::Dyn => black_box::<&dyn Lookup>(filter).contains_many(keys, answers),
        _ => filter.contains_many(keys, answers),
    }
}

/// The library's name for a layout, cut down for a legend.
fn short_layout(layout: &str) -> String {
    layout.trim_start_matches("lanes").to_owned()
}
