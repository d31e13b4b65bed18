//! Hashing many values at once.

use maybeset_core::kernel::{Isa, Prefetcher};
use maybeset_core::with_simd;

use super::ParquetValue;

/// Fewer values than this seldom share a length, so sorting them would gain nothing.
const WORTH_GROUPING: usize = 64;

/// Values that stand for a batch. Many columns have one length, and there sorting only costs.
const SAMPLE: usize = 8;

/// Values that are sorted by length together. Each length costs a branch misprediction in each group.
const GROUP: usize = 256;

/// XXH64 takes 32 bytes at a time, and then branches on how many are left.
const TAILS: usize = 32;

#[inline]
pub(super) fn hash_many<V: ParquetValue>(isa: Isa, values: &[V], hashes: &mut [u64]) {
    with_simd!(isa, _ => {
        if values.len() >= WORTH_GROUPING && lengths_differ(&values[..SAMPLE]) {
            for (values, hashes) in values.chunks(GROUP).zip(hashes.chunks_mut(GROUP)) {
                hash_by_length(values, hashes);
            }
        } else {
            for (value, hash) in values.iter().zip(hashes) {
                *hash = value.parquet_hash();
            }
        }
    });
}

#[inline(always)]
fn lengths_differ<V: ParquetValue>(values: &[V]) -> bool {
    let length = |value: &V| value.byte_array().map(<[u8]>::len);
    values
        .iter()
        .any(|value| length(value) != length(&values[0]))
}

/// On mixed lengths XXH64's branches are mispredicted for most values, which takes longer than
/// the hash. So the values with one length of tail are hashed together.
#[inline(always)]
fn hash_by_length<V: ParquetValue>(values: &[V], hashes: &mut [u64]) {
    // A linked list of places for each tail. `END` is past every place.
    const END: u16 = GROUP as u16;
    let (mut first, mut next) = ([END; TAILS], [END; GROUP]);
    for (place, (value, next)) in values.iter().zip(&mut next).enumerate() {
        let bytes = value.byte_array().unwrap_or_default();
        // The CPU's own prefetcher cannot follow the order in which they are hashed.
        Prefetcher::new(bytes).fetch(0);
        *next = core::mem::replace(&mut first[bytes.len() % TAILS], place as u16);
    }
    for mut place in first.map(usize::from) {
        while let Some(value) = values.get(place) {
            hashes[place] = value.parquet_hash();
            place = next[place].into();
        }
    }
}
