//! An open filter.

use std::fmt;

use maybeset::variant::Fixed;
use maybeset::{Blocked, BlockedFilter, HashedKeys, Key, KeyHash, Shape};

use crate::generation::ROUND_KEYS;
use crate::insert::{Destination, insert};
use crate::lookup::look_up;
use crate::session::Session;
use crate::{AsyncFilter, Description, Result, describe, merge};

/// A blocked filter whose bits are on a server. A [`Client`](crate::Client) makes or opens one.
///
/// It owns its connections, so each thread opens its own, or all share an [`AsyncFilter`]. It stays
/// usable after an error, connects again as needed, and follows rebuilds.
pub struct SharedFilter {
    pub(crate) session: Session,
    pub(crate) was_created: bool,
}

impl SharedFilter {
    pub(crate) fn new(session: Session) -> Self {
        Self {
            session,
            was_created: false,
        }
    }

    /// Moves to the filter that the name stands for now, as after
    /// [`Error::Replaced`](crate::Error::Replaced). Its shape and seed may differ.
    pub fn reopen(&mut self) -> Result<()> {
        self.session.reopen()
    }

    /// A handle for async code, which any number of tasks can share.
    pub fn into_async(self) -> Result<AsyncFilter> {
        let writer = Self::new(self.session.duplicate()?);
        Ok(AsyncFilter::start(self, writer))
    }

    /// The name that it was opened by.
    pub fn name(&self) -> &str {
        self.session.name.as_str()
    }

    /// The size, k, layout, hash and seed, as of the last call. A rebuild keeps the hash and seed.
    pub fn shape(&self) -> &Shape<Blocked> {
        &self.session.generation.shape
    }

    /// Whether [`create`](crate::Client::create) made the filter, empty, and did not find it. If
    /// there should have been one, the server has been wiped.
    pub fn was_created(&self) -> bool {
        self.was_created
    }

    /// Whether `key` may be present. False means that it was never inserted.
    pub fn contains<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
        let mut answer = [true];
        self.contains_many_unchecked(&[self.shape().hasher().hash(key)], &mut answer)?;
        Ok(answer[0])
    }

    /// [`contains`](Self::contains) for each key, pipelined. After an error every answer is true.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&mut self, keys: &[K], answers: &mut [bool]) -> Result<()> {
        self.contains_many_unchecked(&self.hash_all(keys), answers)
    }

    /// [`contains_many`](Self::contains_many) for keys that were hashed once for many filters.
    ///
    /// # Panics
    /// If the keys and the answers differ in number.
    pub fn contains_many_hashed(&mut self, keys: &HashedKeys, answers: &mut [bool]) -> Result<()> {
        answers.fill(true);
        self.contains_many_unchecked(keys.for_hasher(self.shape().hasher())?, answers)
    }

    /// [`contains_many`](Self::contains_many) for hashes that must come from this filter's
    /// [`Shape::hasher`]. Any others get wrong answers.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn contains_many_unchecked(
        &mut self,
        hashes: &[KeyHash],
        answers: &mut [bool],
    ) -> Result<()> {
        assert_eq!(hashes.len(), answers.len(), "one answer for each key");
        let result = (hashes.chunks(ROUND_KEYS))
            .zip(answers.chunks_mut(ROUND_KEYS))
            .try_for_each(|(hashes, answers)| look_up(&mut self.session, hashes, answers));
        // A caller that overlooks the error must still not read "absent".
        result.inspect_err(|_| answers.fill(true))
    }

    /// Adds `key`, as one atomic test-and-set. True if it was certainly new: of the clients that
    /// insert one key at once, at most one is told so.
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
        let mut was_new = [false];
        self.insert_many_unchecked(&[self.shape().hasher().hash(key)], Some(&mut was_new))?;
        Ok(was_new[0])
    }

    /// Adds the keys, pipelined. After an error any of them may have been added.
    ///
    /// It gives no answers, so it also works on a filter that has
    /// [`Stopped`](crate::Error::Stopped).
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        self.insert_many_unchecked(&self.hash_all(keys), None)
    }

    /// [`insert_many`](Self::insert_many), with the answers that single inserts in order would give.
    /// While a slot is changing hands, the order among keys of one line can differ. So can
    /// that among keys whose lines lie in several shards.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn insert_many_into<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) -> Result<()> {
        self.insert_many_unchecked(&self.hash_all(keys), Some(was_new))
    }

    /// [`insert_many_into`](Self::insert_many_into) for keys that were hashed once for many filters.
    ///
    /// # Panics
    /// If the keys and the answers differ in number.
    pub fn insert_many_hashed(
        &mut self,
        keys: &HashedKeys,
        was_new: Option<&mut [bool]>,
    ) -> Result<()> {
        self.insert_many_unchecked(keys.for_hasher(self.shape().hasher())?, was_new)
    }

    /// [`insert_many_into`](Self::insert_many_into) for hashes that must come from this filter's
    /// [`Shape::hasher`]. The keys of any others will read as absent.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn insert_many_unchecked(
        &mut self,
        hashes: &[KeyHash],
        was_new: Option<&mut [bool]>,
    ) -> Result<()> {
        if let Some(was_new) = &was_new {
            assert_eq!(hashes.len(), was_new.len(), "one answer for each key");
        }
        let mut answers = was_new.map(|was_new| was_new.chunks_mut(ROUND_KEYS));
        hashes.chunks(ROUND_KEYS).try_for_each(|hashes| {
            let was_new = answers.as_mut().and_then(Iterator::next);
            insert(&mut self.session, Destination::Filter, hashes, was_new)
        })
    }

    /// Adds the keys of a local filter of the same shape, and keeps those that are there.
    ///
    /// # Errors
    /// If the size, layout, hash or seed differ, or a push or a rebuild is under way. After an error
    /// any of the keys may have been added.
    pub fn merge<S: AsRef<[u8]>>(&mut self, filter: &Fixed<Blocked, S>) -> Result<()> {
        self.merge_with(filter, |_| {})
    }

    /// [`merge`](Self::merge). `progress` gets the bytes sent so far.
    pub fn merge_with<S: AsRef<[u8]>>(
        &mut self,
        filter: &Fixed<Blocked, S>,
        mut progress: impl FnMut(u64),
    ) -> Result<()> {
        merge::merge(
            &mut self.session,
            filter.shape(),
            filter.as_bytes(),
            &mut progress,
        )
    }

    /// A local copy, with every key whose insert returned before this call.
    pub fn pull(&mut self) -> Result<BlockedFilter> {
        self.pull_with(|_| {})
    }

    /// [`pull`](Self::pull). `progress` gets the bytes received so far.
    pub fn pull_with(&mut self, mut progress: impl FnMut(u64)) -> Result<BlockedFilter> {
        describe::pull(&mut self.session, &mut progress)
    }

    /// Checks that every shard is whole, and says how full the filter is.
    pub fn describe(&mut self) -> Result<Description> {
        describe::describe(&mut self.session)
    }

    /// Whether the keys of all clients together have passed the filter's capacity, so that it is
    /// time to [`rebuild`](crate::Client::rebuild). False for a filter that was given a size.
    ///
    /// It reads 16 KiB of a filter of any size, which gives the number of keys to about 1%.
    pub fn is_past_capacity(&mut self) -> Result<bool> {
        let keys = describe::estimate_len(&mut self.session)?;
        Ok(self
            .shape()
            .target()
            .is_some_and(|target| keys > target.capacity))
    }

    pub(crate) fn hash_all<K: Key>(&self, keys: &[K]) -> Vec<KeyHash> {
        let mut hashes = vec![KeyHash::default(); keys.len()];
        self.shape().hasher().hash_many(keys, &mut hashes);
        hashes
    }
}

impl fmt::Debug for SharedFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedFilter")
            .field("name", &self.name())
            .field("shape", self.shape())
            .finish_non_exhaustive()
    }
}
