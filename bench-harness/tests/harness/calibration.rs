//! The test of a mean, calibrated on filters with ideal random positions.

use maybeset_bench::stats::{Count, Estimate, Mean, Moments};
use maybeset_bench::workload::split_mix;

const ALPHA: f64 = 0.01;
const REPEATS: u64 = 1_000;

/// The rates of many ideal filters that put each key's k bits in one of so many lines.
fn population(lines: usize, line_bits: u64, k: i32, keys: u64) -> Vec<f64> {
    let rate = |filter| {
        let mut random = (0..).map(|index| split_mix(split_mix(1, filter), index));
        let mut words = vec![[0_u64; 8]; lines];
        for _ in 0..keys {
            let line = &mut words[random.next().unwrap() as usize % lines];
            for bit in random
                .by_ref()
                .take(k as usize)
                .map(|word| word % line_bits)
            {
                line[bit as usize / 64] |= 1 << (bit % 64);
            }
        }
        let fill = |line: &[u64; 8]| {
            f64::from(line.iter().map(|word| word.count_ones()).sum::<u32>()) / line_bits as f64
        };
        words.iter().map(|line| fill(line).powi(k)).sum::<f64>() / lines as f64
    };
    (0..50_000).map(rate).collect()
}

/// Samples of so many filters, drawn afresh each time.
fn draws(rates: &[f64], filters: u64) -> impl Iterator<Item = Moments> {
    (0..REPEATS).map(move |repeat| {
        let draw = |index| rates[split_mix(split_mix(2, repeat), index) as usize % rates.len()];
        Moments::of((0..filters).map(draw))
    })
}

fn estimate(sample: Moments) -> Estimate {
    Estimate::Mean(Mean::new(sample, 0.0))
}

fn samples(rates: &[f64], filters: u64) -> impl Iterator<Item = Estimate> {
    draws(rates, filters).map(estimate)
}

fn rejects(estimate: &Estimate, expected: f64) -> bool {
    let tails = estimate.tails(expected);
    tails.low.min(tails.high) < ALPHA / 2.0
}

fn mean(rates: &[f64]) -> f64 {
    Moments::of(rates.iter().copied()).mean()
}

/// Whether so many alarms are more than chance explains, were the test's level true.
fn too_many(alarms: usize) -> bool {
    Estimate::Count(Count {
        positives: alarms as u64,
        trials: REPEATS,
    })
    .tails(ALPHA)
    .high
        < 0.001
}

#[test]
fn small_skewed_filters_raise_no_more_alarms_than_stated() {
    for rates in [population(1, 64, 11, 4), population(2, 512, 16, 40)] {
        let truth = mean(&rates);
        let alarms = samples(&rates, 10_000)
            .filter(|sample| rejects(sample, truth))
            .count();
        assert!(!too_many(alarms), "{alarms} alarms in {REPEATS}");
    }
}

#[test]
fn students_test_alone_raises_too_many() {
    let rates = population(2, 512, 16, 40);
    let truth = mean(&rates);
    let unskewed =
        draws(&rates, 30).map(|sample| Moments::new(30, sample.mean(), sample.deviation(), 0.0));
    assert!(too_many(
        unskewed
            .filter(|&sample| rejects(&estimate(sample), truth))
            .count()
    ));
}

#[test]
fn a_deviation_called_detectable_is_found_about_nine_times_in_ten() {
    let rates = population(1, 512, 6, 64);
    let reach = mean(
        &samples(&rates, 300)
            .take(20)
            .map(|sample| sample.detectable(ALPHA))
            .collect::<Vec<_>>(),
    );
    for wrong in [mean(&rates) - reach, mean(&rates) + reach] {
        let found = samples(&rates, 300)
            .filter(|sample| rejects(sample, wrong))
            .count();
        assert!((850..=970).contains(&found), "{found} of {REPEATS}");
    }
}
