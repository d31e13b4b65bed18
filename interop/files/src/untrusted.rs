//! What must hold whatever bytes the reader is given.

use std::time::Duration;

use maybeset::prelude::*;
use maybeset::{AnyView, LoadError};

use crate::seal;

/// The longest file that an input is padded to.
const LONGEST: u64 = 1 << 14;

/// Checks `input` as it is, and again with the length and the checksums that its header calls for,
/// which random edits would never hit. True if that second file opened.
pub fn check_untrusted(input: &[u8]) -> bool {
    check(input);
    let mut file = input.to_vec();
    seal(&mut file);
    match AnyView::view_unverified(&file) {
        Err(LoadError::Truncated { needed, .. }) if needed <= LONGEST => {
            file.resize(needed as usize, 0);
        }
        Err(LoadError::TrailingBytes(stray)) => file.truncate(file.len() - stray as usize),
        _ => {}
    }
    seal(&mut file);
    check(&file)
}

/// Every way of opening agrees, and what opens is a working filter. True if `bytes` opened.
fn check(bytes: &[u8]) -> bool {
    let mut stream = bytes;
    let streamed = AnyFilter::read_from(&mut stream);
    match (AnyFilter::from_bytes(bytes), AnyView::view(bytes)) {
        (Ok(filter), Ok(view)) => {
            assert!(filter == view && streamed.unwrap() == view && stream.is_empty());
            assert!(filter.to_bytes() == bytes, "two files for one filter");
            check_works(filter);
            true
        }
        (Err(copied), Err(viewed)) => {
            assert_eq!(copied.to_string(), viewed.to_string());
            assert!(streamed.is_err() || !stream.is_empty());
            false
        }
        (copied, viewed) => panic!("{copied:?}, but as a view {viewed:?}"),
    }
}

fn check_works(mut filter: AnyFilter) {
    for rate in [
        filter.current_fpr(),
        filter.expected_fpr(filter.estimated_len()),
    ] {
        assert!((0.0..=1.0).contains(&rate), "a rate of {rate}");
    }
    // Enough for the batch kernels to be used, and for a small scalable filter to grow.
    let keys: [u64; 64] = std::array::from_fn(|index| 5_000 + index as u64);
    filter.insert_many(&keys);
    let mut kept = &keys[..];
    if let (Some(target), Some(window)) = (filter.target(), filter.as_expire()) {
        if window.period().is_none() {
            kept = &keys[64 - target.capacity.clamp(1, 64) as usize..];
        }
        // The golden file's next half period, and then the end of time.
        let mut later = filter.clone();
        for now in [Duration::from_secs(20_001 * 86_400), Duration::MAX] {
            later.as_expire().unwrap().advance_to(now);
            assert!(AnyFilter::from_bytes(&later.to_bytes()).unwrap() == later);
        }
    }
    let reopened = AnyFilter::from_bytes(&filter.to_bytes()).unwrap();
    assert!(reopened.contains_iter(kept).all(|found| found));
    assert!(kept.iter().all(|key| reopened.contains(key)));
    if let Some(removing) = filter.as_remove() {
        removing.remove_many(&keys);
        assert!(AnyFilter::from_bytes(&filter.to_bytes()).is_ok());
    }
}
