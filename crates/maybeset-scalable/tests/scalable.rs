//! The shared suite on both kinds of stage, and the chain's growth and bound.

use maybeset_blocked::reference::PlainBlocked;
use maybeset_blocked::{Blocked, BlockedFilter};
use maybeset_classic::Classic;
use maybeset_classic::reference::PlainClassic;
use maybeset_core::conformance::{check_reference, check_sharing};
use maybeset_core::format::Stored;
use maybeset_core::variant::Fixed;
use maybeset_core::{Error, Lookup};
use maybeset_scalable::reference::PlainScalable;
use maybeset_scalable::{AtomicScalableFilter, Scalable, ScalableFilter, StageGeometry};

mod classic_stages {
    maybeset_core::conformance!(super::Scalable::<maybeset::ClassicFilter>::builder());
}

mod blocked_stages {
    maybeset_core::conformance!(super::ScalableFilter::builder());
}

#[test]
fn chains_match_the_reference() {
    for (capacity, fpr) in [(3, 0.3), (50, 0.01), (20, 1e-7)] {
        let classic = Scalable::<Fixed<Classic>>::builder()
            .capacity(capacity)
            .fpr(fpr);
        check_reference::<_, PlainScalable<PlainClassic>>(classic.seed(1).build().unwrap());
        let blocked = Scalable::<BlockedFilter>::builder()
            .capacity(capacity)
            .fpr(fpr);
        check_reference::<_, PlainScalable<PlainBlocked>>(blocked.seed(1).build().unwrap());
    }
}

#[test]
fn threads_share_a_chain_while_it_grows() {
    for fpr in [0.3, 0.01, 1e-9] {
        let blocked = ScalableFilter::builder().capacity(20).fpr(fpr).seed(1);
        let classic = Scalable::<Fixed<Classic>>::builder()
            .capacity(20)
            .fpr(fpr)
            .seed(1);
        for empty in [blocked.build().unwrap(), classic.build().unwrap().into()] {
            check_sharing(&empty, |shared: &AtomicScalableFilter| {
                shared.snapshot().unwrap()
            });
        }
    }
}

#[test]
fn the_default_has_blocked_stages_and_a_file_of_classic_ones_goes_on_as_it_was() {
    let mut default = ScalableFilter::builder()
        .capacity(20)
        .fpr(0.01)
        .seed(1)
        .build()
        .unwrap();
    let mut blocked = Scalable::<BlockedFilter>::builder()
        .capacity(20)
        .fpr(0.01)
        .seed(1)
        .build()
        .unwrap();
    default.insert_iter(0..1000);
    blocked.insert_iter(0..1000);
    assert_eq!(default.payloads(), blocked.payloads());

    let mut classic = Scalable::<Fixed<Classic>>::builder()
        .capacity(20)
        .fpr(0.01)
        .seed(1)
        .build()
        .unwrap();
    classic.insert_iter(0..100);
    let mut opened = ScalableFilter::from_bytes(&classic.to_bytes()).unwrap();
    assert_eq!(
        opened.empty_like().unwrap().to_bytes(),
        classic.empty_like().unwrap().to_bytes()
    );
    classic.insert_iter(100..1000);
    opened.insert_iter(100..1000);
    assert_eq!(opened.to_bytes(), classic.to_bytes());
}

#[test]
fn ratios_that_outrun_blocked_stages_still_keep_the_rate() {
    let builder = ScalableFilter::builder().capacity(10).fpr(0.01).seed(1);
    let mut filter = builder.growth(1.1).tightening(0.1).build().unwrap();
    filter
        .try_insert_many(&Vec::from_iter(0..20_000), None)
        .unwrap();
    assert!(filter.stages().len() > 50 && filter.current_fpr() < 0.01);
}

/// Fills 30 chains from a first capacity of 100 to 100,000 keys, and looks at each full stage.
fn check_bound<G: StageGeometry>(fpr: f64, growth: f64, tightening: f64) {
    let builder = Scalable::<Fixed<G>>::builder()
        .capacity(100)
        .fpr(fpr)
        .growth(growth)
        .tightening(tightening);
    let stages = builder.plan().unwrap().stages_for(100_000).count();
    let mut rates = vec![Vec::new(); stages];
    let (mut passed, mut expected) = (0.0, 0.0);
    for seed in 0..30 {
        let (mut filter, mut keys) = (builder.seed(seed).build().unwrap(), 0);
        for (index, rates) in rates.iter_mut().enumerate() {
            let capacity = filter.plan().stage(index).capacity;
            while let left @ 1.. =
                capacity - filter.stages().get(index).map_or(0, |stage| stage.keys())
            {
                filter.insert_iter(keys..keys + left);
                keys += left;
            }
            assert!(filter.stages().len() == index + 1 && filter.expected_fpr(keys) <= fpr);
            rates.push(filter.current_fpr());
        }
        assert!(filter.contains_iter(0..keys).all(|found| found));
        assert!((filter.estimated_len() as f64 / keys as f64 - 1.0).abs() < 0.03);
        passed += filter
            .contains_iter(keys..keys + 20_000)
            .filter(|&hit| hit)
            .count() as f64;
        expected += 20_000.0 * filter.current_fpr();
    }
    assert!(
        (passed - expected).abs() <= 5.0 * expected.sqrt(),
        "{passed} for {expected}"
    );
    let plan = builder.plan().unwrap();
    for (index, rates) in rates.iter().enumerate() {
        let bound = plan.bound((0..=index).map(|stage| plan.stage(stage).capacity).sum());
        let mean = rates.iter().sum::<f64>() / 30.0;
        let error =
            (rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / (29.0 * 30.0)).sqrt();
        assert!(
            mean - 4.0 * error <= bound,
            "stage {index}: {mean} for {bound}"
        );
    }
}

#[test]
fn the_bound_holds_at_each_full_stage() {
    for (fpr, growth, tightening) in [(0.01, 2.0, 0.9), (0.01, 4.0, 0.5), (0.4, 1.5, 0.5)] {
        check_bound::<Classic>(fpr, growth, tightening);
        check_bound::<Blocked>(fpr, growth, tightening);
    }
}

#[test]
fn repeated_keys_do_not_grow_it() {
    let mut filter = ScalableFilter::builder()
        .capacity(100)
        .fpr(1e-9)
        .seed(1)
        .build()
        .unwrap();
    filter.insert_iter(0..300);
    let full = filter.clone();
    assert_eq!(full.stages().len(), 2);
    filter.insert_iter((0..300).cycle().take(5_000));
    assert!(!filter.insert(&299) && filter == full);
    assert!(filter.insert(&300) && filter.stages().len() == 3);
}

#[test]
fn past_the_hash_limit_try_insert_refuses_and_insert_loses_nothing() {
    let mut filter = ScalableFilter::builder()
        .capacity(100)
        .fpr(1e-15)
        .seed(1)
        .build()
        .unwrap();
    assert_eq!(filter.max_keys(), 1_152);
    let full = Error::Full {
        max_keys: 1_152,
        fpr: 1e-15,
    };
    let keys: Vec<u64> = (0..2_000).collect();
    assert_eq!(filter.try_insert_many(&keys, None), Err(full.clone()));
    assert!(
        filter
            .contains_iter(&keys)
            .eq(keys.iter().map(|&key| key < 1_152))
    );
    assert!(filter.expected_fpr(1_152) <= 1e-15);
    assert_eq!(
        (filter.try_insert(&5), filter.try_insert("new")),
        (Ok(false), Err(full))
    );
    filter.insert_many(&keys);
    assert!(filter.contains_iter(&keys).all(|found| found) && filter.stages().len() == 5);
}

#[test]
fn ratios_out_of_range_are_named() {
    let builder = ScalableFilter::builder().capacity(100).fpr(0.01);
    let message = builder.growth(1.0).build().unwrap_err().to_string();
    assert_eq!(message, "the growth ratio is 1, but must be from 1.1 to 16");
    let message = builder
        .tightening(f64::NAN)
        .build()
        .unwrap_err()
        .to_string();
    assert_eq!(
        message,
        "the tightening ratio is NaN, but must be from 0.1 to 0.99"
    );
}
