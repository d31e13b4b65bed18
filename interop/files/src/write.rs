//! Making the golden files again.

use std::time::Duration;

use maybeset::prelude::*;
use maybeset::variant::Isa;
use maybeset::{HashKind, KeyHasher, Layout, ParquetFilter};

use crate::read::{FILES, keys};

const DAY: Duration = Duration::from_secs(86_400);

const SEED: u64 = 0xfedc_ba98_7654_3210;

fn empty(name: &str, isa: Isa) -> Result<AnyFilter, maybeset::Error> {
    macro_rules! builder {
        ($filter:ty) => {
            <$filter>::builder()
                .seed(SEED)
                .hash(HashKind::Xxh3)
                .isa(isa)
        };
    }
    let classic = builder!(ClassicFilter).capacity(170).fpr(0.05);
    let blocked = |layout| builder!(BlockedFilter).bits(1536).layout(layout);
    let window = builder!(WindowFilter).hash(HashKind::Xxh3).fpr(0.1);
    let cuckoo = builder!(CuckooFilter).hash(HashKind::Xxh3);
    let fuse = builder!(FuseFilter).hash(HashKind::Xxh3);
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
        "scalable" => builder!(Scalable<ClassicFilter>)
            .capacity(10)
            .fpr(0.1)
            .build()?
            .into(),
        "scalable-blocked" => {
            let builder = builder!(Scalable<BlockedFilter>).capacity(35).fpr(0.4);
            builder.growth(1.5).tightening(0.5).build()?.into()
        }
        "window-inserts" => window.capacity(150).build()?.into(),
        "window-time" => window.capacity(40).period(DAY).build()?.into(),
        "classic-mix" => classic.hash(HashKind::Mix).build()?.into(),
        "classic-ignoring-case" => classic.ignore_ascii_case(true).build()?.into(),
        "blocked-multi-line" => blocked(Layout::MultiLine).hashes(24).build()?.into(),
        "scalable-with-blocked-stages" => {
            let builder = builder!(ScalableFilter).hash(HashKind::Mix);
            builder.capacity(20).fpr(0.1).build()?.into()
        }
        "cuckoo" => cuckoo.capacity(150).fpr(0.02).build()?.into(),
        "cuckoo-wide" => cuckoo.capacity(250).fpr(1e-6).build()?.into(),
        "fuse" => fuse.fpr(0.05).build([0; 0])?.into(),
        "fuse-added" => fuse.fpr(0.01).build([0; 0])?.into(),
        _ => unreachable!("{name} has no recipe"),
    })
}

/// The filter of a golden file: every kind of key, and then the numbers from 100 to 229.
fn filter(name: &str, isa: Isa) -> AnyFilter {
    let mut filter = empty(name, isa).unwrap();
    if filter.kind().holds_fixed_list() {
        // The keys that are left out here go to its side table.
        let (hasher, end) = (filter.hasher(), if name == "fuse" { 230 } else { 220 });
        let listed = keys(hasher).into_iter().map(|(_, hash)| hash);
        let listed = listed.chain((100..end).map(|key| hasher.hash(&key)));
        filter.refill_unchecked(listed.collect()).unwrap();
    }
    for (_, hash) in keys(filter.hasher()) {
        filter.insert_unchecked(hash);
    }
    if let Some(window) = filter.as_expire() {
        window.advance_to(20_000 * DAY);
        window.advance_to(20_000 * DAY + DAY / 2);
    }
    filter.insert_iter(100..230);
    if let Some(removing) = filter.as_remove() {
        removing.insert_iter(["ada"; 20]);
        removing.remove_iter(100..110);
    }
    filter
}

/// The text of `keys.tsv`: a key, and its hash by XXH3, FxHash and SipHash.
fn keys_table() -> String {
    let [xxh3, fx, sip] = [HashKind::Xxh3, HashKind::Fx, HashKind::Sip13]
        .map(|kind| keys(&KeyHasher::new(kind, SEED)));
    let rows = xxh3.iter().zip(fx).zip(sip);
    rows.map(|((key, fx), sip)| {
        format!(
            "{}\t{:016x}\t{:016x}\t{:016x}\n",
            key.0,
            key.1.bits(),
            fx.1.bits(),
            sip.1.bits()
        )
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

/// Filters too large to keep as files, by their last 8 bytes. They take the paths that small ones do
/// not: prefetching, and the positions on each side of 2^24 cells.
fn check_large(isa: Isa) -> Result<(), maybeset::Error> {
    const EDGE: u64 = 1 << 24;
    let classic = ClassicFilter::builder()
        .hashes(9)
        .hash(HashKind::Xxh3)
        .seed(SEED)
        .isa(isa);
    let counting = CountingFilter::builder()
        .hashes(9)
        .hash(HashKind::Xxh3)
        .seed(SEED)
        .isa(isa);
    let blocked = BlockedFilter::builder()
        .layout(Layout::Lanes8x64)
        .hash(HashKind::Xxh3)
        .seed(SEED)
        .isa(isa);
    let filters: [(AnyFilter, u64); 4] = [
        (classic.bits(EDGE).build()?.into(), 0x7cdf_6c76_fc91_2fa2),
        (
            classic.bits(EDGE + 1).build()?.into(),
            0x824d_23a1_624b_bb31,
        ),
        (
            counting.counters(EDGE + 1).build()?.into(),
            0x6301_a51c_1f6a_5ea8,
        ),
        (
            blocked.bits(EDGE + 512).build()?.into(),
            0x3324_3725_1412_ce82,
        ),
    ];
    let regions = blocked
        .layout(Layout::MultiLine)
        .hashes(24)
        .hash(HashKind::Mix);
    let regions = (regions.bits(EDGE).build()?.into(), 0x70f2_55d5_fc0b_9d74);
    for (mut filter, checksum) in filters.into_iter().chain([regions]) {
        filter.insert_iter(0..3_000);
        assert!(
            filter.to_bytes().ends_with(&checksum.to_le_bytes()),
            "{filter:?}"
        );
        let expected = (0..6_000).map(|key| key < 3_000);
        assert!(filter.contains_iter(0..6_000).eq(expected), "{filter:?}");
    }
    Ok(())
}

/// Panics unless every instruction set writes every golden file byte for byte.
pub fn check_writes() {
    for isa in Isa::available() {
        check_large(isa).unwrap();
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
