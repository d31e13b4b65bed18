//! The classic model against independent values, and sizing as its inverse.

use maybeset_classic::model::{cells_and_hashes, exact_fpr, textbook_fpr};

/// The mean of (set bits / m)^k, from the whole distribution of the number of set bits.
fn by_occupancy(cells: u64, hashes: u32, keys: u64) -> f64 {
    let m = cells as f64;
    let mut chances = vec![0.0; cells as usize + 1];
    chances[0] = 1.0;
    for _ in 0..keys * u64::from(hashes) {
        for set in (1..chances.len()).rev() {
            chances[set] =
                (chances[set] * set as f64 + chances[set - 1] * (m - set as f64 + 1.0)) / m;
        }
        chances[0] = 0.0;
    }
    chances
        .iter()
        .enumerate()
        .map(|(set, chance)| chance * (set as f64 / m).powi(hashes as i32))
        .sum()
}

fn assert_close(found: f64, exact: f64, tolerance: f64) {
    assert!(
        (found - exact).abs() <= tolerance * exact,
        "{found:e} for {exact:e}"
    );
}

#[test]
fn exact_rates_match_the_occupancy_distribution() {
    for cells in [1, 2, 7, 64, 100, 513] {
        for hashes in [1, 2, 7, 20, 64] {
            for keys in [0, 1, 3, 40, 300] {
                assert_close(
                    exact_fpr(cells, hashes, keys),
                    by_occupancy(cells, hashes, keys),
                    1e-11,
                );
            }
        }
    }
}

#[test]
fn exact_rates_match_values_computed_with_rationals() {
    for (cells, keys, hashes, exact) in [
        (8, 1, 4, 0.03574228286743164),
        (32, 4, 4, 0.02676825133503792),
        (64, 8, 7, 0.02584035247057487),
        (100, 10, 11, 0.01354572099035869),
        (128, 12, 1, 0.08982476268514743),
        (256, 16, 3, 0.005049787437177024),
        (512, 21, 6, 0.0001096705454773012),
        (1000, 2, 8, 4.091899447708091e-15),
        (1024, 1, 16, 1.170235703775743e-29),
    ] {
        assert_close(exact_fpr(cells, hashes, keys), exact, 1e-13);
    }
}

#[test]
fn large_filters_approach_the_textbook_rate_from_above() {
    // Fan, Cao, Almeida and Broder's table has 0.00819 for 10 bits per key and k = 7.
    assert_close(textbook_fpr(10_000, 7, 1_000), 0.00819, 1e-3);
    assert!(exact_fpr(10_000, 7, 1_000) > textbook_fpr(10_000, 7, 1_000));
    for hashes in [1, 7, 30] {
        let (cells, keys) = (1 << 55, 1 << 50);
        assert_close(
            exact_fpr(cells, hashes, keys),
            textbook_fpr(cells, hashes, keys),
            1e-12,
        );
    }
}

#[test]
fn sizing_finds_the_fewest_cells_for_any_number_of_hashes() {
    for keys in [1, 2, 3, 10, 100, 12_345, 1_000_000_000] {
        for fpr in [0.99, 0.5, 0.3, 0.1, 0.01, 1e-3, 1e-6, 1e-9, 1e-15] {
            let (cells, hashes) = cells_and_hashes(keys, fpr).unwrap();
            assert!(exact_fpr(cells, hashes, keys) <= fpr);
            let smaller_fits =
                cells > 1 && (1..=64).any(|hashes| exact_fpr(cells - 1, hashes, keys) <= fpr);
            assert!(
                !smaller_fits,
                "{keys} keys at {fpr}: {cells} cells, k={hashes}"
            );
        }
    }
}
