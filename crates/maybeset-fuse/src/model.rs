//! The false-positive rate of a fuse filter.
//!
//! A stranger passes if its hash is that of a key, or else if its fingerprint matches: once in 2^f.
//! The sum is a hair above 2^−f, so a target of 1/256 would cost a ninth bit. The filter therefore
//! keeps the largest hash of its n keys, and turns away the strangers above it: one in n + 1. That
//! makes up for the hash collisions while n² is below 2^(64 − f).

/// The exact rate with `keys` distinct keys, hash collisions aside: 2^−f · n / (n + 1).
pub fn exact_fpr(fingerprint_bits: u32, keys: u64) -> f64 {
    let keys = keys as f64;
    libm::exp2(-f64::from(fingerprint_bits)) * keys / (keys + 1.0)
}
