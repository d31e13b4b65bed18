//! The shared suite on both kinds of window, and what is forgotten when.

use std::collections::HashMap;
use std::time::Duration;

use maybeset_core::conformance::check_reference;
use maybeset_core::format::Stored;
use maybeset_core::variant::Reference;
use maybeset_core::{Describe, Error, Expire, Lookup, split_mix};
use maybeset_window::reference::PlainWindow;
use maybeset_window::{WindowBuilder, WindowFilter};

const HOUR: Duration = Duration::from_secs(3_600);
const DAY: Duration = Duration::from_secs(86_400);

mod of_inserts {
    maybeset_core::conformance!(forgetful: super::WindowFilter::builder());
}

// While its clock stands still, it must do all that a filter which never forgets does.
mod of_time {
    maybeset_core::conformance!(super::WindowFilter::builder().period(super::DAY));
}

fn builder(capacity: u64, fpr: f64) -> WindowBuilder {
    WindowFilter::builder().capacity(capacity).fpr(fpr).seed(1)
}

fn daily(capacity: u64, fpr: f64) -> WindowFilter {
    let mut filter = builder(capacity, fpr).period(DAY).build().unwrap();
    filter.advance_to(Duration::ZERO);
    filter
}

/// Checks that the mean of rates from independent filters is within five standard errors of a
/// value in `range`.
#[track_caller]
fn assert_mean_in(rates: &[f64], range: std::ops::RangeInclusive<f64>) {
    let count = rates.len() as f64;
    let mean = rates.iter().sum::<f64>() / count;
    let squares: f64 = rates.iter().map(|rate| (rate - mean).powi(2)).sum();
    let margin = 5.0 * (squares / (count - 1.0) / count).sqrt();
    assert!(
        *range.start() <= mean + margin && mean - margin <= *range.end(),
        "{mean} for {range:?}"
    );
}

#[test]
fn rings_match_the_reference() {
    for (capacity, fpr) in [
        (1, 0.3),
        (2, 0.01),
        (7, 0.6),
        (130, 0.01),
        (100, 1e-7),
        (900_000, 0.01),
    ] {
        let builder = builder(capacity, fpr);
        check_reference::<_, PlainWindow>(builder.build().unwrap());
        check_reference::<_, PlainWindow>(builder.period(DAY).build().unwrap());
    }
}

#[test]
fn a_key_stays_for_one_period_and_not_for_one_and_a_half() {
    // An odd number of nanoseconds, so that half a period is not whole.
    const PERIOD: u64 = 1_001;
    for seed in 0..20 {
        let period = Duration::from_nanos(PERIOD);
        let mut filter = builder(40, 1e-9).period(period).seed(seed).build().unwrap();
        let (mut plain, mut inserted) = (PlainWindow::copy_of(&filter), HashMap::new());
        let (mut time, mut latest) = (1 << 60, 0);
        for step in 0..300 {
            let draw = |index| split_mix(split_mix(seed, step), index);
            time = time + [1, 100, 250, 500, 501, PERIOD, 0, 1_700][draw(0) as usize % 8]
                - draw(1) % 2 * 70;
            latest = time.max(latest);
            filter.advance_to(Duration::from_nanos(time));
            plain.advance_to(Duration::from_nanos(time));
            for (key, at) in &inserted {
                let (age, is_present) = (latest - at, filter.contains(key));
                assert!(
                    if is_present {
                        2 * age < 3 * PERIOD
                    } else {
                        age > PERIOD
                    },
                    "{age}"
                );
            }

            let keys = Vec::from_iter((0..draw(2) % 150).map(|index| draw(3 + index) % 400));
            let mut was_new = vec![false; keys.len()];
            filter.insert_many_into(&keys, &mut was_new);
            let hashes = keys.iter().map(|key| filter.hasher().hash(key).bits());
            assert!(hashes.map(|hash| plain.insert(hash)).eq(was_new));
            assert!(filter.payloads() == plain.payloads());
            inserted.extend(keys.iter().map(|&key| (key, latest)));
            filter = WindowFilter::from_bytes(&filter.to_bytes()).unwrap();
        }
    }
}

#[test]
fn a_key_stays_for_one_window_of_inserts_and_not_past_one_and_a_half() {
    for window in (1..=12).chain([101]) {
        let mut filter = builder(window, 1e-9).build().unwrap();
        for newest in 0..5 * window {
            filter.insert(&newest);
            for key in 0..=newest {
                let (rank, is_present) = (newest - key + 1, filter.contains(&key));
                assert!(
                    if is_present {
                        2 * rank <= 3 * window
                    } else {
                        rank > window
                    },
                    "{rank} of {window}"
                );
            }
        }
    }
}

#[test]
fn the_first_time_sets_the_clock_and_any_jump_empties_the_ring() {
    let mut filter = builder(100, 1e-9).period(DAY).build().unwrap();
    filter.insert_iter(0..5_000);
    assert_eq!(filter.next_expiry(), None);
    filter.advance_to(20_000 * DAY);
    assert_eq!(filter.next_expiry(), Some(20_000 * DAY + 12 * HOUR));
    assert!(filter.contains_iter(0..5_000).all(|found| found));
    filter.advance_to(Duration::MAX);
    assert_eq!(filter, filter.empty_like().unwrap());
}

#[test]
fn a_window_of_inserts_matches_its_model() {
    for fpr in [0.3, 0.01, 1e-6] {
        let model = builder(2_000, fpr).build().unwrap();
        // The last is a full ring that has turned many times.
        for keys in [700, 1_500, 3_000, 9_000] {
            let rates = Vec::from_iter((0..200).map(|seed| {
                let mut filter = builder(2_000, fpr).seed(seed).build().unwrap();
                filter.insert_iter(0..keys);
                filter.current_fpr()
            }));
            let expected = model.expected_fpr(keys);
            assert!(expected <= fpr);
            assert_mean_in(&rates, expected..=expected);
        }
    }
}

#[test]
fn bursts_keep_the_rate_and_give_their_memory_back() {
    for (fpr, times) in [(0.01, 3), (0.01, 60), (0.5, 60)] {
        let (mut rates, burst) = (vec![Vec::new(); 6], 500 * times);
        for seed in 0..30 {
            let mut filter = builder(1_000, fpr).period(DAY).seed(seed).build().unwrap();
            let size = filter.size_in_bytes();
            for (half, rates) in (0..).zip(&mut rates) {
                filter.advance_to(half * 12 * HOUR);
                filter.insert_iter(half * burst..(half + 1) * burst);
                let window = half.saturating_sub(2) * burst..(half + 1) * burst;
                assert!(filter.contains_iter(window).all(|found| found));
                let passed = filter.contains_iter(-10_000..0).filter(|&hit| hit).count();
                rates.push(passed as f64 / 10_000.0);
            }
            // The load has lasted, so each generation is one stage again.
            assert_eq!(filter.summary().stages, 3);
            (6..10).for_each(|half| filter.advance_to(half * 12 * HOUR));
            assert_eq!(filter.size_in_bytes(), size);
        }
        rates
            .iter()
            .for_each(|rates| assert_mean_in(rates, 0.0..=fpr));
    }
}

#[test]
fn the_expected_load_takes_at_most_22_bits_per_key() {
    let (counted, mut timed) = (
        builder(100_000, 0.01).build().unwrap(),
        daily(100_000, 0.01),
    );
    for (hour, key) in (0..72).zip((0..).step_by(4_250)) {
        timed.advance_to(hour * HOUR);
        timed.insert_iter(key..key + 4_250);
        assert!(timed.size_in_bytes().max(counted.size_in_bytes()) * 8 <= 2_200_000);
    }
}

#[test]
fn renewed_keys_neither_grow_it_nor_count_twice() {
    let mut filter = daily(10_000, 0.01);
    let size = filter.size_in_bytes();
    for hour in 0..48 {
        filter.advance_to(hour * HOUR);
        filter.insert_iter(0..5_000);
    }
    assert_eq!(filter.size_in_bytes(), size);
    assert!(filter.estimated_len().abs_diff(5_000) < 100);
}

#[test]
fn past_the_hash_limit_try_insert_refuses_until_keys_expire() {
    let (mut filter, keys) = (daily(100, 1e-15), Vec::from_iter(0..2_000));
    let full = Error::Full {
        max_keys: 1_152,
        fpr: 1e-15,
    };
    assert_eq!(filter.try_insert_many(&keys, None), Err(full.clone()));
    assert!(
        filter
            .contains_iter(&keys)
            .eq(keys.iter().map(|&key| key < 1_152))
    );
    assert_eq!(
        (filter.try_insert(&5), filter.try_insert("ada")),
        (Ok(false), Err(full))
    );
    filter.insert_many(&keys);
    assert!(filter.contains_iter(&keys).all(|found| found));
    filter.advance_to(2 * DAY);
    assert_eq!(filter.try_insert("ada"), Ok(true));
}

#[test]
fn a_period_out_of_range_is_named() {
    for period in [Duration::ZERO, Duration::MAX] {
        let message = builder(100, 0.01)
            .period(period)
            .build()
            .unwrap_err()
            .to_string();
        assert!(
            message.starts_with("the period in nanoseconds is"),
            "{message}"
        );
    }
}
