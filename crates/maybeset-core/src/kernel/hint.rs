//! Hints to the compiler, the CPU and the kernel. None of them changes a result.

#![allow(unsafe_code)]

use fearless_simd::{prelude::*, u32x8, u64x4};

/// Maps a uniform `hash` to a uniform number below `range` by its high bits, with no division.
///
/// # Panics
/// If `range` is zero.
#[inline(always)]
pub fn reduce(hash: u64, range: u64) -> u64 {
    assert!(range > 0);
    let reduced = ((u128::from(hash) * u128::from(range)) >> 64) as u64;
    // SAFETY: hash < 2^64 and range > 0, so hash * range < 2^64 * range.
    // Saying so removes the bounds check from the indexing that follows.
    unsafe { core::hint::assert_unchecked(reduced < range) };
    reduced
}

/// The items at `indices`, of up to 2^32 items. An index past the end reads another item: one
/// vector minimum stands in for eight bounds checks.
///
/// # Panics
/// If there are no items.
#[inline(always)]
pub(crate) fn gather<S: Simd>(simd: S, items: &[[u8; 4]], indices: u32x8<S>) -> u32x8<S> {
    assert!(!items.is_empty());
    // In pairs, since each move out of a vector costs more than splitting a word.
    let pairs: u64x4<S> = indices.min((items.len() - 1) as u32).bitcast();
    u32x8::from_fn(
        simd,
        #[inline(always)]
        |lane| {
            let index = (pairs[lane / 2] >> (lane % 2 * 32)) as u32;
            // SAFETY: the index is at most the low 32 bits of the last item's.
            u32::from_le_bytes(*unsafe { items.get_unchecked(index as usize) })
        },
    )
}

/// The little-endian word at byte `offset`. An offset past the end reads the last word, so that a
/// loop of these has no branch and can be vectorised.
///
/// # Panics
/// If there are fewer than 8 bytes.
#[inline(always)]
pub fn word_at(bytes: &[u8], offset: usize) -> u64 {
    let last = bytes.len().checked_sub(8).expect("a table has a word");
    // SAFETY: the 8 bytes from `last` or before are inside the slice, and the read is unaligned.
    u64::from_le(unsafe {
        bytes
            .as_ptr()
            .add(offset.min(last))
            .cast::<u64>()
            .read_unaligned()
    })
}

/// Asks the CPU to start loading parts of a buffer, without borrowing it.
#[derive(Clone, Copy, Debug)]
pub struct Prefetcher(*const u8);

impl Prefetcher {
    /// A prefetcher for offsets from the start of `buffer`.
    #[inline(always)]
    pub fn new<T>(buffer: &[T]) -> Self {
        Self(buffer.as_ptr().cast())
    }

    /// Starts loading the cache line at byte `offset`. Any offset is harmless.
    #[inline(always)]
    pub fn fetch(self, offset: usize) {
        #[allow(unused_variables, reason = "some targets cannot prefetch")]
        let address = self.0.wrapping_add(offset);
        #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
        // SAFETY: a prefetch never faults and has no effect that a program can observe, whatever
        // the address, and the target has SSE.
        unsafe {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch never faults and has no effect that a program can observe.
        unsafe {
            core::arch::asm!(
                "prfm pldl1keep, [{}]",
                in(reg) address,
                options(nostack, readonly, preserves_flags),
            );
        }
    }

    /// [`fetch`](Self::fetch) for a line that will be written. It takes the line from other cores
    /// in the same trip.
    #[inline(always)]
    #[cfg(target_has_atomic = "64")]
    pub fn fetch_to_write(self, isa: crate::kernel::Isa, offset: usize) {
        match isa.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: a prefetch never faults and has no effect that a program can observe. Every
            // CPU with AVX2 has this instruction, or skips it.
            crate::kernel::Backend::Avx2(_) | crate::kernel::Backend::Avx512(_) => unsafe {
                core::arch::asm!(
                    "prefetchw [{}]",
                    in(reg) self.0.wrapping_add(offset),
                    options(nostack, readonly, preserves_flags),
                );
            },
            _ => self.fetch(offset),
        }
    }
}

/// Asks Linux to back a large buffer with 2 MiB pages. Probes land all over a filter, so with 4 KiB
/// pages nearly each one would miss the TLB as well as the cache.
#[cfg(all(feature = "std", target_os = "linux"))]
pub(crate) fn prefer_huge_pages(buffer: &mut alloc::vec::Vec<u8>) {
    const HUGE_PAGE: usize = 2 << 20;
    let lead = buffer.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let length = buffer.capacity().saturating_sub(lead) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range is page-aligned and inside the vector's allocation, and this advice
        // leaves its contents alone. A refusal only costs speed.
        unsafe {
            libc::madvise(
                buffer.as_mut_ptr().add(lead).cast(),
                length,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

#[cfg(not(all(feature = "std", target_os = "linux")))]
pub(crate) fn prefer_huge_pages(_: &mut alloc::vec::Vec<u8>) {}
