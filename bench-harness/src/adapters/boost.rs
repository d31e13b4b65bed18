//! Boost.Bloom, through the shim in `boost.cpp`.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::ptr::NonNull;

use anyhow::{Context, Result, ensure};

use crate::contender::{
    Call, Candidate, Contender, Family, Instance, Key, Keys, Marker, Origin, Spec,
};

type Handle = NonNull<c_void>;

unsafe extern "C" {
    safe fn boost_bloom_version() -> c_uint;
    safe fn boost_bloom_new(blocked: bool, capacity: usize, fpr: f64) -> Option<Handle>;
    fn boost_bloom_free(filter: Handle);
    fn boost_bloom_clear(filter: Handle);
    fn boost_bloom_bits(filter: Handle) -> usize;
    fn boost_bloom_layout(filter: Handle) -> *const c_char;
    fn boost_bloom_insert(
        filter: Handle,
        keys: *const c_void,
        count: usize,
        are_bytes: bool,
        bulk: bool,
    );
    fn boost_bloom_lookup(
        filter: Handle,
        keys: *const c_void,
        count: usize,
        are_bytes: bool,
        bulk: bool,
        answers: *mut bool,
    );
}

pub(crate) fn version() -> Option<String> {
    let version = boost_bloom_version();
    Some(format!(
        "Boost {}.{}",
        version / 100_000,
        version / 100 % 1000
    ))
}

pub(super) fn contenders() -> Vec<Contender> {
    let contender = |name, family| {
        Contender::new(name, family, move |spec| Boost::new(family, spec))
            .batches()
            .origin(Origin::Boost)
    };
    vec![
        contender("boost-blocked", Family::Blocked).drawn(0x555555, Marker::Cross),
        contender("boost-classic", Family::Classic).drawn(0x555555, Marker::Square),
    ]
}

/// Owns a live filter from `boost_bloom_new`.
struct Boost(Handle);

// SAFETY: the filter is plain heap memory that only this value refers to.
unsafe impl Send for Boost {}

impl Boost {
    fn new(family: Family, spec: &Spec) -> Result<Self> {
        // The shim reads byte-string keys in place, since converting them would be timed as Boost's.
        let probe: &[u8] = b"key";
        // SAFETY: a slice reference is two initialised words, in an order that is checked here.
        let words: [usize; 2] = unsafe { std::mem::transmute(probe) };
        ensure!(
            words == [probe.as_ptr().addr(), probe.len()],
            "this compiler does not lay out a slice as pointer, length"
        );
        let handle = boost_bloom_new(
            family == Family::Blocked,
            spec.capacity.try_into()?,
            spec.fpr()?,
        );
        handle.map(Self).context("Boost could not allocate it")
    }
}

fn address(keys: Keys<'_>) -> (*const c_void, bool) {
    match keys {
        Keys::Integers(keys) => (keys.as_ptr().cast(), false),
        Keys::Bytes(keys) => (keys.as_ptr().cast(), true),
    }
}

impl Boost {
    fn add(&mut self, keys: Keys<'_>, bulk: bool) {
        let (first, are_bytes) = address(keys);
        // SAFETY: the filter is live, and the shim reads `keys.len()` keys of the stated type.
        unsafe { boost_bloom_insert(self.0, first, keys.len(), are_bytes, bulk) }
    }

    fn ask(&self, keys: Keys<'_>, bulk: bool, answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        let (first, are_bytes) = address(keys);
        // SAFETY: as for `add`, and the shim writes one `bool` for each key.
        unsafe {
            boost_bloom_lookup(
                self.0,
                first,
                keys.len(),
                are_bytes,
                bulk,
                answers.as_mut_ptr(),
            )
        }
    }
}

impl Candidate for Boost {
    fn insert<K: Key>(&mut self, key: K) {
        self.insert_each(&[key]);
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.count(K::slice(&[key])) == 1
    }

    fn insert_each<K: Key>(&mut self, keys: &[K]) -> usize {
        self.add(K::slice(keys), false);
        keys.len()
    }

    fn contains_each<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        self.ask(K::slice(keys), false, answers);
    }

    fn insert_many<K: Key>(&mut self, _: Call, keys: &[K]) {
        self.add(K::slice(keys), true);
    }

    fn contains_many<K: Key>(&self, _: Call, keys: &[K], answers: &mut [bool]) {
        self.ask(K::slice(keys), true, answers);
    }

    fn layout(&self) -> Option<String> {
        // SAFETY: the filter is live, and its name is a C string that lives as long.
        let name = unsafe { CStr::from_ptr(boost_bloom_layout(self.0)) };
        Some(name.to_string_lossy().into_owned())
    }

    fn clear(&mut self) {
        // SAFETY: the filter is live.
        unsafe { boost_bloom_clear(self.0) }
    }

    fn size_in_bytes(&self) -> usize {
        // SAFETY: the filter is live.
        unsafe { boost_bloom_bits(self.0) / 8 }
    }
}

impl Drop for Boost {
    fn drop(&mut self) {
        // SAFETY: the filter is live, and is never used again.
        unsafe { boost_bloom_free(self.0) }
    }
}
