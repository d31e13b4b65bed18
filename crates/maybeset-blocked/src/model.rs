//! False-positive rates of blocked filters under ideal hashing, as pure functions.
//!
//! Each is the rate of one block, averaged over the binomial number of keys that it gets, so
//! time grows with that number. They may panic on a filter with no blocks, bits or probes.

use maybeset_classic::model::{self as classic, Query, SATURATING_LOAD};
use maybeset_core::variant::model::{binomial_mean, power};

/// The mean of `rate` of a block's load. `rate` is called for loads 0, 1, 2 and so on, and one key
/// covers `density` of a block.
fn over_loads(blocks: u64, keys: u64, density: f64, rate: impl FnMut() -> f64) -> f64 {
    assert!(blocks > 0 && density > 0.0, "no such filter");
    // Doubled, because keys come to a block in whole lumps of k bits.
    if keys as f64 / blocks as f64 * density > 2.0 * SATURATING_LOAD {
        return 1.0;
    }
    binomial_mean(keys as f64, 1.0 / blocks as f64, rate)
}

/// The exact rate with `hashes` free bits in one of `blocks` blocks of `block_bits`.
pub fn free_fpr(blocks: u64, block_bits: u64, hashes: u32, keys: u64) -> f64 {
    let mut query = Query::new(block_bits, hashes, block_bits);
    over_loads(blocks, keys, f64::from(hashes) / block_bits as f64, || {
        let rate = query.hit_probability();
        (0..hashes).for_each(|_| query.throw());
        rate
    })
}

/// The textbook rate of free bits (Putze et al. 2007), which takes the textbook formula inside each
/// block. It is 0.4 to 4% too low.
pub fn textbook_fpr(blocks: u64, block_bits: u64, hashes: u32, keys: u64) -> f64 {
    let mut load = 0;
    over_loads(blocks, keys, f64::from(hashes) / block_bits as f64, || {
        load += 1;
        classic::textbook_fpr(block_bits, hashes, load - 1)
    })
}

/// The exact rate with one bit in each of `lanes` lanes of `lane_bits`, in one of `blocks` blocks.
pub fn lanes_fpr(blocks: u64, lanes: u32, lane_bits: u64, keys: u64) -> f64 {
    over_lane_fills(blocks, lane_bits, keys, |fill, _| power(fill, lanes))
}

/// [`lanes_fpr`] as the kernels deliver it. They draw up to 8 lanes from 32 bits of the hash, and
/// two keys of a block that share those bits share those lanes. At the rates that sizing picks a
/// layout for, down to 1e-9, this adds under 0.05%.
pub(crate) fn salted_lanes_fpr(blocks: u64, lanes: u32, lane_bits: u64, keys: u64) -> f64 {
    let (groups, other_lanes) = (f64::from(lanes.div_ceil(8)), lanes.saturating_sub(8));
    over_lane_fills(blocks, lane_bits, keys, |fill, load| {
        let shared = groups * load / 4_294_967_296.0 * power(fill, other_lanes);
        (power(fill, lanes) + shared).min(1.0)
    })
}

/// The mean of `rate` of a lane's expected fill and the block's load.
fn over_lane_fills(blocks: u64, lane_bits: u64, keys: u64, rate: impl Fn(f64, f64) -> f64) -> f64 {
    let density = 1.0 / lane_bits as f64;
    let (mut fill, mut load) = (0.0, 0.0);
    over_loads(blocks, keys, density, || {
        let rate = rate(fill, load);
        (fill, load) = (fill + (1.0 - fill) * density, load + 1.0);
        rate
    })
}

/// The exact rate with a pattern of 8 lanes of 64 bits in each of `parts` lines, when each of
/// `regions` regions has that many parts of `part_lines` lines.
///
/// Given a region's load its parts are independent, so this is the rate of one part, to the power
/// `parts`, averaged over that load.
pub fn multi_line_fpr(regions: u64, parts: u32, part_lines: u64, keys: u64) -> f64 {
    let rate = |load| power(salted_lanes_fpr(part_lines, 8, 64, load), parts);
    if regions == 1 || rate(keys / regions / 2) == 1.0 {
        return rate(keys / regions);
    }
    // A region has thousands of keys. The terms are then so smooth that a sample at every two
    // thirds of a deviation gives their sum to 1e-19, and those 12 deviations down are as small.
    let (mean, chance) = (keys as f64 / regions as f64, 1.0 / regions as f64);
    let deviation = libm::sqrt(mean * (1.0 - chance));
    let stride = if deviation < 12.0 {
        1
    } else {
        (deviation / 1.5) as u64
    };
    let mut loads = 0_u64..;
    let sampled = binomial_mean(keys as f64, chance, || match loads.next() {
        Some(load) if load % stride == 0 && load as f64 >= mean - 12.0 * deviation => rate(load),
        _ => 0.0,
    });
    (sampled * stride as f64).min(1.0)
}
