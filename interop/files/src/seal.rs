//! Gives edited files valid checksums, as `docs/format.md` defines them.

use twox_hash::XxHash3_64;

/// Rewrites the checksum of every record that is there, and the last 8 bytes.
pub fn seal(file: &mut [u8]) {
    let Some(&[low, high]) = file.get(14..16) else {
        return;
    };
    let records = 1 + usize::from(u16::from_le_bytes([low, high]));
    let mut checksum = 0;
    for record in file.chunks_exact_mut(64).take(records) {
        checksum = XxHash3_64::oneshot_with_seed(checksum, &record[..56]);
        record[56..].copy_from_slice(&checksum.to_le_bytes());
    }
    if file.len() > records * 64 + 8 {
        let (covered, last) = file.split_at_mut(file.len() - 8);
        last.copy_from_slice(&XxHash3_64::oneshot(covered).to_le_bytes());
    }
}
