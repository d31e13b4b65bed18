//! The false-positive rate of a cuckoo filter.
//!
//! Keys with the same fingerprint and the same pair of buckets are one *class*, and the filter cannot
//! tell them apart. A stranger passes exactly when a key of its class is in the filter, wherever
//! that key's fingerprint has been moved to.

/// The number of classes. A fingerprint is never zero, and each one splits the buckets into pairs.
pub fn classes(buckets: u64, fingerprint_bits: u32) -> f64 {
    buckets as f64 / 2.0 * (libm::exp2(fingerprint_bits.into()) - 1.0)
}

/// The exact rate after `keys` distinct keys, hash collisions aside: 1 − (1 − 1 / classes)^keys.
/// The paper's 8 / 2^bits is about what this gives with every slot in use.
pub fn exact_fpr(buckets: u64, fingerprint_bits: u32, keys: u64) -> f64 {
    let log_miss = libm::log1p(-1.0 / classes(buckets, fingerprint_bits));
    -libm::expm1(keys as f64 * log_miss)
}
