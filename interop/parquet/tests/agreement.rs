//! maybeset's Parquet filter and the `parquet` crate's give the same bits and the same answers.

use maybeset::variant::Isa;
use maybeset::{ParquetFilter, ParquetValue, ParquetView};
use maybeset_core::split_mix;
use parquet::bloom_filter::Sbbf;
use parquet::data_type::AsBytes;

fn bitset_of(filter: &Sbbf) -> Vec<u8> {
    let mut bitset = Vec::new();
    filter.write_bitset(&mut bitset).unwrap();
    bitset
}

/// Inserts the first half of `ours` and of `theirs`, which are the same values, and probes all.
fn compare<V: ParquetValue, W: AsBytes>(ours: &[V], theirs: &[W]) {
    let members = ours.len() / 2;
    // Powers of two hide a wrong way of picking the block, and so do small filters.
    for blocks in [1, 3, 64, 1_000, 100_003] {
        let mut reference = Sbbf::new(&vec![0; blocks * 32]);
        theirs[..members]
            .iter()
            .for_each(|value| reference.insert(value));
        let bitset = bitset_of(&reference);
        let expected: Vec<bool> = theirs.iter().map(|value| reference.check(value)).collect();

        for isa in Isa::available() {
            let mut batch = ParquetFilter::with_size(blocks as u64 * 32)
                .unwrap()
                .with_isa(isa);
            let mut single = batch.clone();
            batch.insert_many(&ours[..members]);
            ours[..members]
                .iter()
                .for_each(|value| _ = single.insert(value));
            assert!(
                batch.as_bitset() == bitset && single == batch,
                "{blocks} blocks on {isa:?}"
            );

            let view = ParquetView::view(&bitset).unwrap().with_isa(isa);
            let mut answers = vec![false; ours.len()];
            view.contains_many(ours, &mut answers);
            assert!(answers == expected, "{blocks} blocks on {isa:?}");
            assert!(ours.iter().map(|value| view.contains(value)).eq(answers));
        }
    }
}

fn values<V>(edges: &[V], make: impl Fn(u64) -> V) -> Vec<V>
where
    V: Clone,
{
    let random = (0..5_000).map(|index| make(split_mix(1, index)));
    edges.iter().cloned().chain(random).collect()
}

fn compare_alike<V: ParquetValue + AsBytes>(values: &[V]) {
    compare(values, values);
}

#[test]
fn integers() {
    compare_alike(&values(&[0, -1, i32::MIN, i32::MAX], |bits| bits as i32));
    compare_alike(&values(&[0, -1, i64::MIN, i64::MAX], |bits| bits as i64));
}

#[test]
fn other_integers_hash_as_the_physical_type_that_stores_them() {
    macro_rules! stored_as {
        ($($type:ty => $physical:ty),*) => {$(
            let ours = values(&[<$type>::MIN, <$type>::MAX], |bits| bits as $type);
            compare(&ours, &Vec::from_iter(ours.iter().map(|&value| value as $physical)));
        )*};
    }
    stored_as!(i8 => i32, u8 => i32, i16 => i32, u16 => i32, u32 => i32, u64 => i64);
}

#[test]
fn floats() {
    compare_alike(&values(&[-0.0, f32::NAN, f32::INFINITY], |bits| {
        f32::from_bits(bits as u32)
    }));
    compare_alike(&values(&[-0.0, f64::NAN, f64::INFINITY], f64::from_bits));
}

#[test]
fn byte_arrays() {
    let text = values(&[String::new(), "é".into()], |bits| {
        format!("{bits:016x}").repeat(9)[..(bits % 144) as usize].to_owned()
    });
    let bytes: Vec<Vec<u8>> = text.iter().cloned().map(String::into_bytes).collect();
    compare(&text, &bytes);
    compare_alike(&bytes);

    let fixed = values(&[], |bits| (u128::from(bits) << 32).to_be_bytes());
    compare(&fixed, &Vec::from_iter(fixed.iter().map(Vec::from)));
}

/// Random values meet this case about once in 2^32 / blocks.
#[test]
fn the_low_half_of_a_hash_never_carries_into_the_block() {
    let hashes = [0x5555_5555_ffff_ffff, 0xaaaa_aaaa_ffff_ffff, u64::MAX];
    let (mut ours, mut theirs) = (ParquetFilter::with_size(96).unwrap(), Sbbf::new(&[0; 96]));
    for hash in hashes {
        ours.insert_hashes(&[hash]);
        theirs.insert_hash(hash);
        assert_eq!(ours.as_bitset(), bitset_of(&theirs));
    }
}

/// Other platforms are held to this file.
#[test]
fn the_golden_bitset_is_the_parquet_crates() {
    let mut filter = Sbbf::new(&[0; 13 * 32]);
    for value in -25..25 {
        filter.insert(&value);
        filter.insert(&i64::from(value));
        filter.insert(&(value as f32));
        filter.insert(&f64::from(value));
        filter.insert("ab".repeat((value + 25) as usize).as_str());
    }
    let golden = include_bytes!("../../files/golden/parquet.bitset");
    assert_eq!(bitset_of(&filter), golden);
}
