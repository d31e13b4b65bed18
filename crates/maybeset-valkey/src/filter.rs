//! An open filter.

use std::collections::BTreeSet;
use std::fmt;

use maybeset::{Blocked, BlockedFilter, Key, Lookup, Shape};

use crate::catalog::{Currency, Entry, Name};
use crate::generation::{Generation, LINE_BITS, LINE_BYTES, ROUND_KEYS};
use crate::insert::insert;
use crate::lookup::look_up;
use crate::net::Router;
use crate::transfer::{self, Piece};
use crate::{Error, Result};

/// The most that [`SharedFilter::describe`] reads, unless that is less than a line of each shard.
const SAMPLE_BYTES: u64 = 4 << 20;

/// A blocked filter whose bits are on a server. A [`Client`](crate::Client) makes or opens one.
///
/// It owns its connections, so each thread opens its own. It stays usable after an error, and
/// connects again as needed.
pub struct SharedFilter {
    router: Router,
    name: Name,
    generation: Generation,
}

/// A filter's shape, and how full it is. Up to 4 MiB the figures come from all its bits, and beyond
/// that from 4 MiB taken evenly from its shards.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Description {
    /// The size, k, layout, hash and seed.
    pub shape: Shape<Blocked>,
    /// The number of keys on the server that hold its bits.
    pub shards: u64,
    /// The number of primaries that hold those.
    pub nodes: usize,
    /// The share of its bits that are set.
    pub fill: f64,
    /// The number of distinct keys that the bits suggest.
    pub estimated_len: u64,
    /// The false-positive rate that follows from the bits.
    pub current_fpr: f64,
}

impl SharedFilter {
    pub(crate) fn new(router: Router, name: Name, generation: Generation) -> Self {
        Self {
            router,
            name,
            generation,
        }
    }

    pub(crate) fn open(mut router: Router, name: Name) -> Result<Self> {
        let generation = published(&mut router, &name)?;
        Ok(Self::new(router, name, generation))
    }

    /// Moves to the filter that the name stands for now, as after [`Error::Replaced`]. Its shape
    /// and seed may differ. It also stops waiting for replicas that have gone.
    pub fn reopen(&mut self) -> Result<()> {
        self.router.forget_replicas();
        self.generation = published(&mut self.router, &self.name)?;
        Ok(())
    }

    /// The name that it was opened by.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// The size, k, layout, hash and seed.
    pub fn shape(&self) -> &Shape<Blocked> {
        &self.generation.shape
    }

    /// Whether `key` may be present. False means that it was never inserted.
    pub fn contains<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
        let mut answer = [true];
        self.contains_hashes(&[self.shape().hasher().hash(key).bits()], &mut answer)?;
        Ok(answer[0])
    }

    /// [`contains`](Self::contains) for each key, pipelined. After an error every answer is true.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&mut self, keys: &[K], answers: &mut [bool]) -> Result<()> {
        self.contains_hashes(&self.hash_all(keys), answers)
    }

    /// [`contains_many`](Self::contains_many) for hashes from this filter's [`Shape::hasher`].
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn contains_hashes(&mut self, hashes: &[u64], answers: &mut [bool]) -> Result<()> {
        assert_eq!(hashes.len(), answers.len(), "one answer for each key");
        let result = (hashes.chunks(ROUND_KEYS))
            .zip(answers.chunks_mut(ROUND_KEYS))
            .try_for_each(|(hashes, answers)| {
                look_up(
                    &mut self.router,
                    &self.name,
                    &self.generation,
                    hashes,
                    answers,
                )
            });
        // A caller that overlooks the error must still not read "absent".
        result.inspect_err(|_| answers.fill(true))
    }

    /// Adds `key`, as one atomic test-and-set. True if it was certainly new: of the clients that
    /// insert one key at once, at most one is told so.
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
        let mut was_new = [false];
        self.insert_hashes(
            &[self.shape().hasher().hash(key).bits()],
            Some(&mut was_new),
        )?;
        Ok(was_new[0])
    }

    /// Adds the keys, pipelined. After an error any of them may have been added.
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        self.insert_hashes(&self.hash_all(keys), None)
    }

    /// [`insert_many`](Self::insert_many), with the answers that single inserts in order would give.
    /// While a slot is changing hands, the order among keys of one line can differ.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn insert_many_into<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) -> Result<()> {
        self.insert_hashes(&self.hash_all(keys), Some(was_new))
    }

    /// [`insert_many_into`](Self::insert_many_into) for hashes from this filter's
    /// [`Shape::hasher`].
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn insert_hashes(&mut self, hashes: &[u64], was_new: Option<&mut [bool]>) -> Result<()> {
        if let Some(was_new) = &was_new {
            assert_eq!(hashes.len(), was_new.len(), "one answer for each key");
        }
        let mut answers = was_new.map(|was_new| was_new.chunks_mut(ROUND_KEYS));
        hashes.chunks(ROUND_KEYS).try_for_each(|hashes| {
            let was_new = answers.as_mut().and_then(Iterator::next);
            insert(
                &mut self.router,
                &self.name,
                &self.generation,
                hashes,
                was_new,
            )
        })
    }

    /// A local copy, with every key whose insert returned before this call.
    pub fn pull(&mut self) -> Result<BlockedFilter> {
        self.pull_with(|_| {})
    }

    /// [`pull`](Self::pull). `progress` gets the bytes received so far.
    pub fn pull_with(&mut self, mut progress: impl FnMut(u64)) -> Result<BlockedFilter> {
        let (mut filter, mut received) = (self.shape().build()?, 0);
        self.read_into(&mut filter, self.generation.shard_lines, &mut |bytes| {
            received += bytes;
            progress(received);
        })?;
        Ok(filter)
    }

    /// Checks that every shard is whole, and says how full the filter is.
    pub fn describe(&mut self) -> Result<Description> {
        let (generation, shape) = (self.generation, *self.shape());
        let shards = generation.shards();
        let lines_each = match shape.size_in_bytes() {
            ..=SAMPLE_BYTES => generation.shard_lines,
            _ => (SAMPLE_BYTES / LINE_BYTES / shards).max(1),
        };
        let last_lines = lines_each.min(generation.length(shards - 1) / LINE_BYTES);
        let bits = ((shards - 1) * lines_each + last_lines) * LINE_BITS;

        // Keys fall evenly, so any set of lines is a smaller filter with its share of them.
        let builder = BlockedFilter::builder().bits(bits).hashes(shape.hashes());
        let mut sample = builder.layout(shape.geometry().layout()).build()?;
        self.read_into(&mut sample, lines_each, &mut |_| {})?;

        let ones = sample.as_bytes().iter().map(|byte| byte.count_ones());
        let owner = |shard| {
            self.router
                .owner(&self.name.shard_key(generation.id, shard))
        };
        let scale = shape.cells() as f64 / bits as f64;
        Ok(Description {
            shape,
            shards,
            nodes: (0..shards).map(owner).collect::<BTreeSet<_>>().len(),
            fill: ones.map(u64::from).sum::<u64>() as f64 / bits as f64,
            estimated_len: (sample.estimated_len() as f64 * scale) as u64,
            current_fpr: sample.current_fpr(),
        })
    }

    /// Fills `filter` with the first `lines_each` lines of each shard.
    fn read_into(
        &mut self,
        filter: &mut BlockedFilter,
        lines_each: u64,
        received: &mut dyn FnMut(u64),
    ) -> Result<()> {
        let (name, generation, step) = (&self.name, &self.generation, lines_each * LINE_BYTES);
        let result = transfer::download(
            &mut self.router,
            name,
            generation,
            &|shard| generation.length(shard).min(step),
            &mut |Piece { shard, lines }| {
                let start = (shard * step) as usize;
                filter.as_bytes_mut()[start..][..lines.len()].copy_from_slice(lines);
                received(lines.len() as u64);
            },
        );
        let currency = Currency {
            name,
            generation: generation.id,
            for_insert: false,
        };
        currency.explain(&mut self.router, result)?;
        currency.check(&mut self.router)
    }

    fn hash_all<K: Key>(&self, keys: &[K]) -> Vec<u64> {
        let mut hashes = vec![maybeset::KeyHash::default(); keys.len()];
        self.shape().hasher().hash_many(keys, &mut hashes);
        maybeset::KeyHash::bits_of(&hashes).to_vec()
    }
}

fn published(router: &mut Router, name: &Name) -> Result<Generation> {
    let published = Entry::read(router, name)?.published()?;
    published.ok_or_else(|| Error::NotFound(name.to_string()))
}

impl fmt::Debug for SharedFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedFilter")
            .field("name", &self.name())
            .field("shape", self.shape())
            .finish_non_exhaustive()
    }
}
