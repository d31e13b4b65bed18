//! Keys by way of `std::hash::Hash`.

use core::hash::{Hash, Hasher};

use crate::{Key, KeyHash, KeyHasher};

/// Makes a key of any [`Hash`] type, for filters that stay in one process.
///
/// `Hash` differs between platforms and Rust releases, so a saved filter of such keys can give
/// false negatives elsewhere. Implement [`Key`] for those.
///
/// ```
/// use maybeset::{BlockedFilter, StdHash};
///
/// let mut seen = BlockedFilter::new(1_000, 0.01)?;
/// seen.insert(&StdHash(std::path::Path::new("/etc/hosts")));
/// assert!(seen.contains(&StdHash(std::path::Path::new("/etc//hosts"))));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct StdHash<T>(pub T);

impl<T: Hash> Key for StdHash<T> {
    fn hash_with(&self, hasher: &KeyHasher) -> KeyHash {
        let mut chain = Chain { hasher, state: 0 };
        self.0.hash(&mut chain);
        KeyHash(chain.finish())
    }
}

/// Folds each write into the hash so far.
struct Chain<'a> {
    hasher: &'a KeyHasher,
    state: u64,
}

impl Hasher for Chain<'_> {
    fn write(&mut self, bytes: &[u8]) {
        // Numbers arrive as bytes too, and must not lose their case bit.
        let hasher = self.hasher.ignoring_ascii_case(false);
        self.state = hasher.hash(&(self.state, bytes)).0;
    }

    fn finish(&self) -> u64 {
        self.hasher.hash(&self.state).0
    }
}
