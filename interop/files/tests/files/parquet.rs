//! The Parquet filter by itself. `interop/parquet` holds it against the `parquet` crate.

use maybeset::{Error, ParquetError, ParquetFilter, ParquetValue, ParquetView};

fn rate(bytes: u64, values: u64) -> f64 {
    ParquetFilter::with_size(bytes)
        .unwrap()
        .expected_fpr(values)
}

#[test]
fn the_model_gives_the_specifications_figures() {
    assert!((rate(1024 * 32, 26_214) - 0.0126).abs() < 5e-5);
    for (fpr, bits) in [
        (0.1, 6.0),
        (0.01, 10.5),
        (1e-3, 16.9),
        (1e-4, 26.4),
        (1e-5, 41.0),
    ] {
        let found = ParquetFilter::least_size(1_000_000, fpr).unwrap() as f64 * 8e-6;
        assert!((found - bits).abs() < 0.06, "{found} bits a value at {fpr}");
    }
}

#[test]
fn sizes_are_the_smallest_that_keep_the_rate() {
    for capacity in [0, 1, 10, 1_000, 100_000] {
        for fpr in [0.99, 0.1, 0.01, 1e-4, 1e-6] {
            let least = ParquetFilter::least_size(capacity, fpr).unwrap();
            assert!(rate(least, capacity) <= fpr);
            assert!(least == 32 || rate(least - 32, capacity) > fpr);
            let portable = ParquetFilter::new(capacity, fpr).unwrap().size_in_bytes();
            assert!(portable.is_power_of_two() && (least..2 * least).contains(&portable));
        }
    }
}

#[test]
fn the_measured_rate_is_the_models() {
    const FILTERS: i64 = 40;
    let rates = Vec::from_iter((0..FILTERS).map(|index| {
        let values = Vec::from_iter(index << 32..(index << 32) + 35_000);
        let mut filter = ParquetFilter::with_size(200 * 32).unwrap();
        filter.insert_many(&values[..5_000]);
        let mut answers = vec![false; values.len()];
        filter.contains_many(&values, &mut answers);
        assert!(answers[..5_000].iter().all(|&answer| answer));
        let passed = answers[5_000..].iter().filter(|&&answer| answer).count();
        [passed as f64 / 30_000.0, filter.current_fpr()]
    }));
    for column in 0..2 {
        let each = || rates.iter().map(|rates| rates[column]);
        let mean = each().sum::<f64>() / FILTERS as f64;
        let variance = each().map(|rate| (rate - mean).powi(2)).sum::<f64>() / (FILTERS - 1) as f64;
        let (model, error) = (rate(200 * 32, 5_000), (variance / FILTERS as f64).sqrt());
        assert!(
            (mean - model).abs() < 4.0 * error && error < 0.02 * model,
            "{mean} for {model}"
        );
    }
}

#[test]
fn bad_sizes_and_targets_are_errors() {
    // 1,040 is a bitset of 1,024 with its Thrift header still on.
    for length in [0, 31, 33, 1_040] {
        let (bytes, error) = (vec![0; length], ParquetError::Length(length as u64));
        assert_eq!(ParquetFilter::from_bitset(&bytes).unwrap_err(), error);
        assert_eq!(ParquetView::view(&bytes).unwrap_err(), error);
    }
    assert_eq!(
        ParquetFilter::with_size(1 << 31).unwrap_err(),
        ParquetError::Length(1 << 31)
    );
    for fpr in [0.0, 1.0, -1.0, f64::NAN] {
        assert!(matches!(
            ParquetFilter::new(1, fpr),
            Err(ParquetError::Filter(Error::InvalidRate(_)))
        ));
    }
    assert!(matches!(
        ParquetFilter::new(200_000_000, 0.01),
        Err(ParquetError::TooLarge { .. })
    ));
    assert!(ParquetFilter::least_size(200_000_000, 0.01).is_ok());
    assert!(matches!(
        ParquetFilter::least_size(1 << 50, 0.01),
        Err(ParquetError::TooLarge { .. })
    ));
}

#[test]
fn copies_views_hashes_and_unions_agree() {
    let of = |values: &[&str]| {
        let mut filter = ParquetFilter::with_size(96).unwrap();
        filter.insert_many(values);
        filter
    };
    let both = of(&["ada", "grace"]);
    let unaligned = [&[0], both.as_bitset()].concat();
    let mut answers = [false; 2];
    let view = ParquetView::view(&unaligned[1..]).unwrap();
    view.contains_hashes(&["ada", "alan"].map(str::parquet_hash), &mut answers);
    assert_eq!(answers, [true, false]);

    let mut merged = ParquetFilter::from_bitset(of(&["ada"]).as_bitset()).unwrap();
    assert_eq!(
        merged.union(&ParquetFilter::with_size(64).unwrap()),
        Err(Error::Mismatch("size"))
    );
    merged.union(&of(&["grace"])).unwrap();
    assert_eq!(merged, view);
    assert_eq!(
        [merged.insert("alan"), merged.insert("alan")],
        [true, false]
    );
}
