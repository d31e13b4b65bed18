//! The shared suite, and the blocked filter's layouts, models and sizing.

use maybeset_blocked::model::{free_fpr, lanes_fpr, multi_line_fpr, textbook_fpr};
use maybeset_blocked::reference::PlainBlocked;
use maybeset_blocked::{BlockedFilter, Layout};
use maybeset_classic::model::cells_and_hashes;
use maybeset_core::kernel::Isa;
use maybeset_core::variant::Geometry;
use maybeset_core::{Error, Lookup, conformance};

conformance!(
    BlockedFilter::builder(),
    matches_its_model,
    unions,
    intersects,
    takes_positions,
    is_shared_between_threads,
    works_in_parallel,
);

#[test]
fn every_kernel_sets_exactly_the_positions_of_its_lines() {
    let free = (1..=16).map(|hashes| BlockedFilter::builder().hashes(hashes));
    let lanes = Layout::ALL[1..4]
        .iter()
        .map(|&layout| BlockedFilter::builder().layout(layout));
    let several = [16, 24, 64].map(|hashes| {
        BlockedFilter::builder()
            .layout(Layout::MultiLine)
            .hashes(hashes)
    });
    for builder in free.chain(lanes).chain(several) {
        for isa in Isa::available() {
            let mut batch = builder.bits(5_000).seed(1).isa(isa).build().unwrap();
            conformance::check_reference::<_, PlainBlocked>(batch.clone());
            let prefetched = builder.bits(1 << 23).seed(1).isa(isa).build().unwrap();
            conformance::check_reference::<_, PlainBlocked>(prefetched);
            let mut naive = batch.clone();
            batch.insert_iter(0..200);
            let answers: Vec<bool> = batch.contains_iter(0..3_000).collect();
            for (key, answer) in answers.into_iter().enumerate() {
                let positions = naive.shape().positions(&key);
                let mut lines = Vec::from_iter(positions.iter().map(|position| position / 512));
                lines.dedup();
                assert_eq!(
                    lines.len(),
                    naive.shape().geometry().lines_per_key() as usize
                );
                assert_eq!(
                    (batch.test_positions(&positions), batch.contains(&key)),
                    (Ok(answer), answer)
                );
                if key < 200 {
                    naive.set_positions(&positions).unwrap();
                }
            }
            assert_eq!(batch, naive);
        }
    }
}

#[test]
fn models_match_values_computed_at_90_digits() {
    let close = |found: f64, exact: f64| {
        assert!((found / exact - 1.0).abs() < 1e-12, "{found} for {exact}")
    };
    close(free_fpr(960, 512, 1, 81920), 0.1535184186238583);
    close(free_fpr(960, 512, 6, 49152), 0.009663581904512539);
    close(free_fpr(960, 512, 11, 30720), 0.000885044547293939);
    close(free_fpr(960, 512, 16, 20480), 6.459915134997747e-05);
    close(free_fpr(960, 64, 1, 10240), 0.153519423235384);
    close(free_fpr(960, 64, 1, 3072), 0.04877096255965081);
    close(lanes_fpr(960, 8, 32, 40960), 0.0993313623894845);
    close(lanes_fpr(960, 8, 32, 10240), 0.0001625199939940382);
    close(lanes_fpr(960, 8, 64, 81920), 0.0929227186807492);
    close(lanes_fpr(960, 8, 64, 30720), 0.0009085243996674263);
    close(lanes_fpr(960, 16, 32, 81920), 0.333309471478251);
    close(lanes_fpr(960, 16, 32, 20480), 7.025402006282908e-05);
}

#[test]
fn lanes_match_the_parquet_specification_and_the_textbook_is_low() {
    // BloomFilter.md in apache/parquet-format gives 1.26% for this size.
    assert!((lanes_fpr(1_024, 8, 32, 26_214) - 0.0126).abs() < 0.0001);
    let ratio = textbook_fpr(1_000, 512, 6, 51_200) / free_fpr(1_000, 512, 6, 51_200);
    assert!((0.96..0.996).contains(&ratio), "{ratio}");
}

fn lines(layout: Option<Layout>, keys: u64, fpr: f64) -> u64 {
    let builder = BlockedFilter::builder().capacity(keys).fpr(fpr).seed(0);
    layout
        .map_or(builder, |layout| builder.layout(layout))
        .shape()
        .unwrap()
        .geometry()
        .lines()
}

#[test]
fn sizing_finds_the_fewest_lines() {
    for &layout in &Layout::ALL[..4] {
        for keys in [1, 30, 1_000, 77_777, 10_000_000_000] {
            for fpr in [0.9, 0.2, 0.01, 1e-4, 1e-7] {
                let builder = BlockedFilter::builder().layout(layout).seed(0);
                let shape = builder.capacity(keys).fpr(fpr).shape().unwrap();
                assert!(shape.expected_fpr(keys) <= fpr);
                for hashes in 1..=16 {
                    if let Ok(smaller) = builder.bits(shape.cells() - 512).hashes(hashes).shape() {
                        assert!(
                            smaller.expected_fpr(keys) > fpr,
                            "{layout}, {keys} keys, {fpr}, k={hashes}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn the_chosen_layout_is_the_smallest_with_lanes_and_near_free_bits() {
    for fpr in (0..140).map(|step| 0.5 * 0.89_f64.powi(step)) {
        let chosen = lines(None, 10_000_000, fpr) as f64;
        for &layout in &Layout::ALL[..4] {
            let allowed = if layout == Layout::Free { 1.08 } else { 1.005 };
            assert!(
                chosen <= allowed * lines(Some(layout), 10_000_000, fpr) as f64,
                "{layout} at {fpr}"
            );
        }
    }
}

#[test]
fn space_stays_near_the_classic_filter() {
    let low_rates = (0..160).map(|step| (0.99e-4 * 0.891_f64.powi(step), 1.11));
    for (fpr, limit) in low_rates.chain([(0.1, 1.06), (0.01, 1.06), (1e-3, 1.10), (1e-4, 1.21)]) {
        // A 64-bit hash cannot keep the lowest rates for more keys.
        for keys in [100_000, (1e17 * fpr).min(1e8) as u64] {
            let ratio = (lines(None, keys, fpr) * 512) as f64
                / cells_and_hashes(keys, fpr).unwrap().0 as f64;
            assert!(ratio <= limit, "{ratio} at {fpr}");
        }
    }
}

#[test]
fn a_layout_fixes_or_bounds_the_number_of_hashes() {
    let builder = BlockedFilter::builder().bits(512).seed(0);
    let outside = |value, min, max| {
        Err(Error::OutOfRange {
            name: "hashes",
            value,
            min,
            max,
        })
    };
    assert_eq!(builder.hashes(17).shape(), outside(17, 1, 16));
    assert_eq!(
        builder.hashes(7).layout(Layout::Lanes8x64).shape(),
        outside(7, 8, 8)
    );
    assert_eq!(
        builder
            .layout(Layout::Lanes16x32)
            .shape()
            .unwrap()
            .geometry()
            .hashes(),
        16
    );
}

#[test]
fn the_multi_line_model_matches_a_sum_over_every_load() {
    for (regions, parts, part_lines, keys) in [
        (1, 2, 40, 1_000),
        (2, 2, 129, 90),
        (3, 3, 200, 20_000),
        (7, 4, 256, 60_000),
        (2, 8, 130, 30_000),
    ] {
        let (n, chance) = (keys as f64, 1.0 / regions as f64);
        let log_factorial = |of: f64| libm::lgamma(of + 1.0);
        let term = |load: u64| {
            let (inside, outside) = (load as f64, n - load as f64);
            let ways = log_factorial(n) - log_factorial(inside) - log_factorial(outside);
            let elsewhere = if outside > 0.0 {
                outside * (-chance).ln_1p()
            } else {
                0.0
            };
            let weight = (ways + inside * chance.ln() + elsewhere).exp();
            if weight > 0.0 {
                weight * multi_line_fpr(1, parts, part_lines, load)
            } else {
                0.0
            }
        };
        let (found, exact) = (
            multi_line_fpr(regions, parts, part_lines, keys),
            (0..=keys).map(term).sum::<f64>(),
        );
        assert!((found / exact - 1.0).abs() < 1e-8, "{found} for {exact}");
    }
    let one_part = lanes_fpr(40, 8, 64, 1_000);
    assert!((multi_line_fpr(1, 3, 40, 1_000) / one_part.powi(3) - 1.0).abs() < 1e-3);
}

#[test]
fn several_regions_agree_with_the_model_and_with_queries() {
    let builder = BlockedFilter::builder()
        .layout(Layout::MultiLine)
        .hashes(24)
        .bits(1_000_000);
    let (mut rates, mut passed) = (Vec::new(), 0);
    for seed in 0..100 {
        let mut filter = builder.seed(seed).build().unwrap();
        filter.insert_iter(0..60_000);
        passed += filter
            .contains_iter(60_000..110_000)
            .filter(|&hit| hit)
            .count();
        rates.push(filter.current_fpr());
    }
    let mean = rates.iter().sum::<f64>() / 100.0;
    let error = (rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / 9_900.0).sqrt();
    let model = builder.seed(0).shape().unwrap().expected_fpr(60_000);
    assert!((mean - model).abs() < 5.0 * error, "{mean} for {model}");
    let expected = mean * 5e6;
    assert!(expected > 5_000.0 && (passed as f64 - expected).abs() < 5.0 * expected.sqrt());
}

#[test]
fn from_a_thousand_keys_on_99_in_100_seeds_are_within_twice_a_low_rate() {
    for (keys, fpr) in [
        (1_000, 9e-5),
        (1_000, 1e-6),
        (1_000, 1e-9),
        (1_000, 1e-12),
        (1_300, 5e-10),
        (1_500, 1e-12),
        (2_500, 1e-12),
    ] {
        let shape = BlockedFilter::builder()
            .capacity(keys)
            .fpr(fpr)
            .seed(0)
            .shape()
            .unwrap();
        let is_over = |&seed: &u64| {
            let hasher = maybeset::KeyHasher::new(Default::default(), seed);
            let mut filter = maybeset::Shape::new(*shape.geometry(), hasher)
                .build()
                .unwrap();
            filter.insert_iter(0..keys);
            filter.current_fpr() > 2.0 * fpr
        };
        let over = (0..4_000).filter(is_over).count();
        assert!(over <= 40, "{over} of 4,000 at {keys} keys and {fpr}");
    }
}
