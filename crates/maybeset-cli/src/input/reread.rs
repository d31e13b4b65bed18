//! Notices a file that is rotated or cut between two passes. One that only grows is fine.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

/// A file that starts with this many of the same bytes is taken to be the same file.
const HEAD_BYTES: u64 = 64 << 10;

/// What earlier passes saw of a regular file.
#[derive(Default)]
pub struct EarlierPasses {
    /// The length and hash of its first bytes.
    head: OnceLock<(u64, u64)>,
    bytes_read: AtomicU64,
}

impl EarlierPasses {
    /// Starts a pass over `file`, which fails if the file starts differently or ends sooner.
    pub fn begin(self: Arc<Self>, mut file: impl Read) -> io::Result<impl Read> {
        let mut head = Vec::new();
        let length = self.head.get().map_or(HEAD_BYTES, |head| head.0);
        file.by_ref().take(length).read_to_end(&mut head)?;
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&head);
        let found = (head.len() as u64, hash);
        if *self.head.get_or_init(|| found) != found {
            return Err(changed());
        }
        Ok(Pass {
            file: Cursor::new(head).chain(file),
            bytes_read: 0,
            earlier: self,
        })
    }
}

struct Pass<R> {
    file: R,
    bytes_read: u64,
    earlier: Arc<EarlierPasses>,
}

impl<R: Read> Read for Pass<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.bytes_read += count as u64;
        let earlier = (self.earlier.bytes_read).fetch_max(self.bytes_read, Ordering::Relaxed);
        if count == 0 && !buffer.is_empty() && self.bytes_read < earlier {
            return Err(changed());
        }
        Ok(count)
    }
}

fn changed() -> io::Error {
    io::Error::other("was replaced or cut short between the two passes that read it")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_may_only_grow_between_passes() {
        let passes = |first: &[u8], second: &[u8]| {
            let earlier = Arc::new(EarlierPasses::default());
            io::copy(&mut earlier.clone().begin(first).unwrap(), &mut io::sink()).unwrap();
            io::copy(&mut earlier.begin(second)?, &mut io::sink())
        };
        let long = b"ada\n".repeat(100_000);
        assert_eq!(passes(&long, &long).unwrap(), 400_000);
        assert_eq!(passes(b"ada\n", &long).unwrap(), 400_000);
        assert!(passes(&long, &long[..399_999]).is_err());
        assert!(passes(b"ada\n", b"").is_err());
        assert!(passes(b"bob\n", &long).is_err());
    }
}
