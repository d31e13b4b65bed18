//! The memory that a filter owns.

use alloc::vec::Vec;
use core::fmt;

use crate::Error;
use crate::kernel::hint::prefer_huge_pages;

/// Bytes in a cache line. Storage is always a whole number of lines.
pub const LINE_BYTES: usize = 64;

/// Bits in a cache line.
pub const LINE_BITS: u64 = 512;

/// Owned bytes that start on a cache line.
///
/// They sit at an offset in a slightly larger vector. Asking the allocator for the alignment would
/// make it zero every page by hand, and cannot grow a buffer in place.
pub struct Lines {
    buffer: Vec<u8>,
    start: usize,
}

/// The length of a vector that can hold `bytes` at any alignment.
fn padded(bytes: u64) -> Result<usize, Error> {
    usize::try_from(bytes)
        .ok()
        .and_then(|bytes| bytes.checked_add(LINE_BYTES - 1))
        .ok_or(Error::Allocation { bytes })
}

fn aligned_start(buffer: &[u8]) -> usize {
    buffer.as_ptr().addr().wrapping_neg() % LINE_BYTES
}

impl Lines {
    /// `bytes` zero bytes, or an error if the system refuses them.
    pub fn zeroed(bytes: u64) -> Result<Self, Error> {
        let mut buffer = bytemuck::allocation::try_zeroed_vec(padded(bytes)?)
            .map_err(|()| Error::Allocation { bytes })?;
        prefer_huge_pages(&mut buffer);
        let start = aligned_start(&buffer);
        buffer.truncate(start + bytes as usize);
        Ok(Self { buffer, start })
    }

    /// An aligned copy of `bytes`.
    pub fn copy_of(bytes: &[u8]) -> Result<Self, Error> {
        let mut lines = Self::zeroed(bytes.len() as u64)?;
        lines.as_mut().copy_from_slice(bytes);
        Ok(lines)
    }

    /// Adds zero bytes up to a length of `bytes`, on the way to `goal`. Room doubles as it runs
    /// out, in place where the allocator can.
    pub(crate) fn grow_to(&mut self, bytes: u64, goal: u64) -> Result<(), Error> {
        let old = self.start..self.buffer.len();
        let length = padded(bytes)?;
        if length > self.buffer.capacity() {
            let room = padded(goal.min(bytes.max(2 * old.len() as u64)))?;
            self.buffer
                .try_reserve_exact(room - old.end)
                .map_err(|_| Error::Allocation { bytes })?;
            // The advice splits the mapping, and growing it after that would copy it.
            if room as u64 >= goal {
                prefer_huge_pages(&mut self.buffer);
            }
        }
        self.buffer.resize(length, 0);
        self.start = aligned_start(&self.buffer);
        if self.start != old.start {
            self.buffer.copy_within(old.clone(), self.start);
            self.buffer[self.start + old.len()..].fill(0);
        }
        self.buffer.truncate(self.start + bytes as usize);
        Ok(())
    }
}

impl AsRef<[u8]> for Lines {
    #[inline(always)]
    fn as_ref(&self) -> &[u8] {
        &self.buffer[self.start..]
    }
}

impl AsMut<[u8]> for Lines {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[self.start..]
    }
}

impl Clone for Lines {
    fn clone(&self) -> Self {
        Self::copy_of(self.as_ref()).unwrap_or_else(|_| {
            alloc::alloc::handle_alloc_error(core::alloc::Layout::for_value(self.as_ref()))
        })
    }
}

impl fmt::Debug for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.as_ref().len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_keeps_the_bytes_and_the_alignment() {
        let mut lines = Lines::copy_of(&[7; 64]).unwrap();
        let mut neighbours = Vec::new();
        for step in 2..200 {
            // Neighbours of odd sizes force the vector to move, and so its alignment to change.
            neighbours.push(alloc::vec![0_u8; step * 67]);
            lines.grow_to(step as u64 * 64, step as u64 * 64).unwrap();
            let bytes = lines.as_ref();
            assert_eq!((bytes.len(), bytes.as_ptr().addr() % 64), (step * 64, 0));
            assert!(bytes[..64] == [7; 64] && bytes[64..].iter().all(|&byte| byte == 0));
        }
    }
}
