//! Each operation of each filter, under criterion. Names read `variant/size/operation/keys/form`:
//!
//! `cargo bench -p maybeset --features full --bench operations -- blocked/small/contains`

#[path = "../common/mod.rs"]
mod common;
mod keyed;
mod keys;

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use maybeset::Error;
use maybeset::prelude::*;
use maybeset::variant::{BitGeometry, Fixed, Geometry, MergeGeometry};

use keyed::Subject;
use keys::Numbered;

type Group<'a> = BenchmarkGroup<'a, WallTime>;

/// A name, a number of keys, and the milliseconds to measure for. At 1%, the small filters fit a
/// second-level cache, and the large ones outgrow a last-level cache of 32 MiB.
const SIZES: [(&str, u64, u64); 2] = [("small", 20_000, 300), ("large", 30_000_000, 1000)];

const FPR: f64 = 0.01;

/// A scalable filter is timed after growing to this many times its first capacity.
const GROWTH: u64 = 1000;

/// What differs between variants.
struct Variant<F> {
    name: &'static str,
    new: fn(u64, f64) -> Result<F, Error>,
    /// Works out the size in bytes, and allocates nothing.
    sizing: fn(u64, f64) -> Result<u64, Error>,
    /// Benchmarks what only this variant can do, with integers and then with text.
    extras: fn(&mut Group<'_>, &Subject<'_, F>),
    text_extras: fn(&mut Group<'_>, &Subject<'_, F>),
}

macro_rules! fixed {
    ($name:literal, $filter:ty, $extras:expr, $text_extras:expr) => {
        Variant {
            name: $name,
            new: <$filter>::new,
            sizing: |keys, fpr| {
                let shape = <$filter>::builder()
                    .capacity(keys)
                    .fpr(fpr)
                    .seed(1)
                    .shape()?;
                Ok(shape.size_in_bytes())
            },
            extras: $extras,
            text_extras: $text_extras,
        }
    };
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(100))
        .configure_from_args();
    let counting_extras = |group: &mut Group<'_>, subject: &Subject<'_, _>| {
        keyed::remove::<_, u64>(group, subject);
        union(group, subject);
    };
    let scalable = Variant {
        name: "scalable",
        new: |keys, fpr| ScalableFilter::new(keys / GROWTH, fpr),
        sizing: |keys, fpr| {
            let plan = ScalableFilter::builder()
                .capacity(keys / GROWTH)
                .fpr(fpr)
                .plan()?;
            Ok(first_stage_bytes(&plan))
        },
        extras: |_, _| (),
        text_extras: |_, _| (),
    };
    fixed!("classic", ClassicFilter, merges, |_, _| ()).run(&mut criterion);
    fixed!(
        "counting",
        CountingFilter,
        counting_extras,
        keyed::remove::<_, String>
    )
    .run(&mut criterion);
    scalable.run(&mut criterion);
    fixed!("blocked", BlockedFilter, merges, |_, _| ()).run(&mut criterion);
    criterion.final_summary();
}

fn first_stage_bytes(plan: &maybeset::Plan) -> u64 {
    let geometry = plan.stage(0).geometry::<maybeset::Classic>();
    geometry
        .expect("a valid plan has a first stage")
        .size_in_bytes()
}

impl<F: Filter + Clone + 'static> Variant<F> {
    fn run(&self, criterion: &mut Criterion) {
        for (size, keys, milliseconds) in SIZES {
            let mut group = criterion.benchmark_group(format!("{}/{size}", self.name));
            group.sampling_mode(SamplingMode::Flat);
            group.measurement_time(Duration::from_millis(milliseconds));
            group.bench_function("new", |bencher| {
                bencher.iter(|| (self.new)(black_box(keys), black_box(FPR)).unwrap());
            });
            for fpr in [FPR, 1e-6] {
                group.bench_function(format!("sizing/{fpr:e}"), |bencher| {
                    bencher.iter(|| (self.sizing)(black_box(keys), black_box(fpr)).unwrap());
                });
            }
            self.with_keys::<u64>(&mut group, keys, |group, subject| {
                (self.extras)(group, subject);
                whole(group, subject, "current_fpr", |filter| filter.current_fpr());
                whole(group, subject, "estimated_len", |filter| {
                    filter.estimated_len()
                });
            });
            self.with_keys::<String>(&mut group, keys, self.text_extras);
            group.finish();
        }
    }

    fn with_keys<K: Numbered>(
        &self,
        group: &mut Group<'_>,
        keys: u64,
        more: impl FnOnce(&mut Group<'_>, &Subject<'_, F>),
    ) {
        // Lazy, so that a run of a few benchmarks fills only their filters.
        let filters = LazyCell::new(|| keyed::fill::<F, K>((self.new)(keys, FPR).unwrap(), keys));
        let subject = Subject {
            keys,
            filters: &filters,
        };
        keyed::insert::<F, K>(group, &subject);
        keyed::contains::<F, K>(group, &subject);
        more(group, &subject);
    }
}

/// Times a call that reads all of a full filter.
fn whole<F: Clone, R>(
    group: &mut Group<'_>,
    subject: &Subject<'_, F>,
    name: &str,
    call: impl Fn(&mut F) -> R,
) {
    group.throughput(Throughput::Elements(1));
    let mut filter = None;
    group.bench_function(name, |bencher| {
        let filter = filter.get_or_insert_with(|| subject.filters.full.clone());
        bencher.iter(|| call(black_box(filter)));
    });
}

fn union<G: MergeGeometry>(group: &mut Group<'_>, subject: &Subject<'_, Fixed<G>>) {
    whole(group, subject, "union", |filter| {
        filter.union(&subject.filters.full).unwrap()
    });
}

fn merges<G: BitGeometry>(group: &mut Group<'_>, subject: &Subject<'_, Fixed<G>>) {
    union(group, subject);
    whole(group, subject, "intersect", |filter| {
        filter.intersect(&subject.filters.full).unwrap()
    });
}
