//! Making the golden files again.

use maybeset::prelude::*;
use maybeset::{HashKind, Isa, KeyHasher, Layout, ParquetFilter};

use crate::read::{FILES, keys};

const SEED: u64 = 0xfedc_ba98_7654_3210;

fn empty(name: &str, isa: Isa) -> Result<AnyFilter, maybeset::Error> {
    macro_rules! builder {
        ($filter:ty) => {
            <$filter>::builder().seed(SEED).isa(isa)
        };
    }
    let classic = builder!(ClassicFilter).capacity(170).fpr(0.05);
    let blocked = |layout| builder!(BlockedFilter).bits(1536).layout(layout);
    Ok(match name {
        "classic" => classic.build()?.into(),
        "classic-fxhash" => classic.hash(HashKind::Fx).build()?.into(),
        "classic-siphash13" => classic.hash(HashKind::Sip13).build()?.into(),
        "classic-by-size" => builder!(ClassicFilter)
            .bits(1001)
            .hashes(11)
            .build()?
            .into(),
        "counting" => builder!(CountingFilter)
            .counters(777)
            .hashes(3)
            .build()?
            .into(),
        "blocked-free" => blocked(Layout::Free).hashes(5).build()?.into(),
        "blocked-lanes4x64" => blocked(Layout::Lanes4x64).build()?.into(),
        "blocked-lanes8x64" => builder!(BlockedFilter)
            .capacity(150)
            .fpr(0.02)
            .build()?
            .into(),
        "blocked-lanes16x32" => blocked(Layout::Lanes16x32).build()?.into(),
        "scalable" => builder!(ScalableFilter)
            .capacity(10)
            .fpr(0.1)
            .build()?
            .into(),
        "scalable-blocked" => {
            let builder = builder!(Scalable<BlockedFilter>).capacity(35).fpr(0.4);
            builder.growth(1.5).tightening(0.5).build()?.into()
        }
        _ => unreachable!("{name} has no recipe"),
    })
}

/// The filter of a golden file: every kind of key, and then the numbers from 100 to 229.
fn filter(name: &str, isa: Isa) -> AnyFilter {
    let mut filter = empty(name, isa).unwrap();
    for (_, hash) in keys(filter.hasher()) {
        filter.insert_hash(hash);
    }
    filter.insert_iter(100..230);
    if let AnyFilter::Counting(counting) = &mut filter {
        counting.insert_iter(["ada"; 20]);
        counting.remove_iter(100..110);
    }
    filter
}

/// The text of `keys.tsv`: a key, and its hash by XXH3, FxHash and SipHash.
fn keys_table() -> String {
    let [xxh3, fx, sip] = [HashKind::Xxh3, HashKind::Fx, HashKind::Sip13]
        .map(|kind| keys(&KeyHasher::new(kind, SEED)));
    let rows = xxh3.iter().zip(fx).zip(sip);
    rows.map(|((key, fx), sip)| {
        format!("{}\t{:016x}\t{:016x}\t{:016x}\n", key.0, key.1, fx.1, sip.1)
    })
    .collect()
}

/// The filter of `parquet.bitset`: 50 values of each physical type.
fn parquet(isa: Isa) -> ParquetFilter {
    let mut filter = ParquetFilter::with_size(13 * 32).unwrap().with_isa(isa);
    filter.insert_many(&Vec::from_iter(-25..25_i32));
    filter.insert_many(&Vec::from_iter(-25..25_i64));
    for value in -25..25_i16 {
        filter.insert(&f32::from(value));
        filter.insert(&f64::from(value));
        filter.insert(&"ab".repeat((value + 25) as usize));
    }
    filter
}

/// Panics unless every instruction set writes every golden file byte for byte.
pub fn check_writes() {
    for isa in Isa::available() {
        for (name, bytes) in FILES {
            assert!(filter(name, isa).to_bytes() == *bytes, "{name} on {isa:?}");
        }
        assert!(
            parquet(isa).as_bitset() == include_bytes!("../golden/parquet.bitset"),
            "Parquet on {isa:?}"
        );
    }
    assert_eq!(keys_table(), include_str!("../golden/keys.tsv"));
}
