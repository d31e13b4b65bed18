//! The shared suite, and what is particular to the classic filter.

use maybeset_classic::reference::PlainClassic;
use maybeset_classic::{Bit, ClassicExt, ClassicFilter};
use maybeset_core::{Error, Lookup, conformance};

conformance!(
    ClassicFilter::builder(),
    matches_its_model,
    unions,
    intersects,
    takes_positions,
    is_shared_between_threads,
    works_in_parallel,
);

#[test]
fn every_kernel_matches_the_reference() {
    maybeset_classic::conformance::every_kernel_matches::<Bit, PlainClassic>();
}

#[test]
fn an_explicit_size_is_exact_and_all_used() {
    let mut filter = ClassicFilter::builder()
        .bits(100)
        .hashes(3)
        .seed(1)
        .build()
        .unwrap();
    filter.insert("ada");
    let mut positions = filter.shape().positions("ada");
    positions.sort_unstable();
    positions.dedup();
    assert!(
        filter
            .as_bitslice()
            .unwrap()
            .iter_ones()
            .map(|bit| bit as u64)
            .eq(positions)
    );

    filter.insert_iter(0..10_000);
    assert_eq!(filter.as_bitslice().unwrap().count_ones(), 100);
    assert_eq!((filter.current_fpr(), filter.size_in_bytes()), (1.0, 64));
}

#[test]
fn positions_reach_all_of_a_filter_past_2_to_the_32_bits() {
    let bits = 3 << 39;
    let shape = ClassicFilter::builder()
        .bits(bits)
        .hashes(8)
        .seed(1)
        .shape()
        .unwrap();
    let (mut by_high, mut by_low) = ([0_u32; 16], [0_u32; 16]);
    for position in (0..20_000).flat_map(|key| shape.positions(&key)) {
        by_high[(position / (bits / 16)) as usize] += 1;
        by_low[position as usize % 16] += 1;
    }
    // Each count is binomial with a mean of 10,000 and a deviation of 97.
    assert!(
        by_high
            .iter()
            .chain(&by_low)
            .all(|count| count.abs_diff(10_000) < 500)
    );
}

#[test]
fn builder_errors_name_the_value_and_the_range() {
    let builder = ClassicFilter::builder().seed(1);
    let message = |bits, hashes| {
        builder
            .bits(bits)
            .hashes(hashes)
            .build()
            .unwrap_err()
            .to_string()
    };
    assert_eq!(message(64, 0), "hashes is 0, but must be from 1 to 64");
    assert_eq!(
        message(64, u32::MAX),
        "hashes is 4294967295, but must be from 1 to 64"
    );
    assert_eq!(
        message(0, 3),
        "bits is 0, but must be from 1 to 72057594037927936"
    );
    assert_eq!(builder.bits(64).build(), Err(Error::Missing("hashes")));
    assert_eq!(builder.hashes(3).build(), Err(Error::Missing("bits")));
    assert_eq!(builder.capacity(3).build(), Err(Error::Missing("fpr")));
    assert_eq!(
        builder.capacity(3).fpr(0.1).hashes(3).build(),
        Err(Error::Conflicting)
    );
}

#[test]
fn the_default_seed_is_random_and_empty_like_shares_it() {
    let [a, b] = [(); 2].map(|()| ClassicFilter::new(10, 0.1).unwrap());
    assert_ne!(a.hasher().seed(), b.hasher().seed());
    assert_eq!(a.empty_like().unwrap(), a);
}

#[test]
fn a_memory_budget_buys_the_lowest_rate_or_the_most_keys() {
    let builder = ClassicFilter::builder().seed(1).memory(1 << 20);
    for shape in [
        builder.capacity(500_000).shape(),
        builder.fpr(0.001).shape(),
    ] {
        let shape = shape.unwrap();
        let target = shape.target().unwrap();
        assert_eq!(shape.size_in_bytes(), 1 << 20);
        assert!(shape.expected_fpr(target.capacity) <= target.fpr);
        let more = builder
            .capacity(target.capacity + 1)
            .fpr(target.fpr)
            .shape();
        assert_eq!(
            more,
            Err(Error::OverBudget {
                needed: (1 << 20) + 64,
                budget: 1 << 20
            })
        );
    }
    assert!(matches!(
        builder.capacity(1 << 30).shape(),
        Err(Error::OverBudget { .. })
    ));
}

#[test]
fn storage_that_no_filter_has_is_refused() {
    let shape = ClassicFilter::builder()
        .bits(100)
        .hashes(3)
        .seed(1)
        .shape()
        .unwrap();
    let opens = |bytes: &[u8]| maybeset::ClassicView::from_storage(shape, bytes).is_ok();
    assert!(opens(&[0; 64]) && !opens(&[0; 63]) && !opens(&[0; 128]) && !opens(&[1; 64]));
}
