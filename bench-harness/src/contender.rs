//! How a filter joins the harness.
//!
//! Implement [`Candidate`], which takes one key at a time, and describe the filter with a
//! [`Contender`]. Experiments then hold it as a `Box<dyn Instance>`, whose calls take whole slices
//! of keys, so that no per-key loop contains a virtual call.

mod call;
mod instance;
mod key;
mod spec;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use call::Call;
pub use instance::Instance;
pub(crate) use key::either_keys;
pub use key::{Key, Keys};
pub use spec::{Sizing, Spec};

/// A filter under test. Four methods are required, and the rest add what the filter can do.
pub trait Candidate: Send + 'static {
    /// Adds a key. A static filter only collects it, and builds itself in [`seal`](Self::seal).
    fn insert<K: Key>(&mut self, key: K);

    /// Whether the key may have been added.
    fn contains<K: Key>(&self, key: K) -> bool;

    /// Forgets every key. Writing zeros is better than allocating anew, since page faults would
    /// otherwise be timed as part of the inserts that follow.
    fn clear(&mut self);

    /// The memory that lookups need.
    fn size_in_bytes(&self) -> usize;

    /// Called after the last insert and before the first lookup, and timed with the inserts.
    fn seal(&mut self) {}

    /// Removes a key that was added. Called only if the contender [`removes`](Contender::removes).
    fn remove<K: Key>(&mut self, _key: K) {}

    /// The filter's batch insert. `call` tells its interfaces apart, if it has several.
    fn insert_many<K: Key>(&mut self, _call: Call, keys: &[K]) {
        instance::insert_each(self, keys);
    }

    /// The filter's batch lookup, with one answer for each key.
    fn contains_many<K: Key>(&self, _call: Call, keys: &[K], answers: &mut [bool]) {
        instance::contains_each(self, keys, answers);
    }

    /// The filter's batch removal.
    fn remove_many<K: Key>(&mut self, _call: Call, keys: &[K]) {
        instance::remove_each(self, keys);
    }

    /// The m and k that it really has, after any rounding.
    fn shape(&self) -> Option<(u64, u32)> {
        None
    }

    /// The expected false-positive rate after `keys` distinct keys, if there is an exact model.
    /// For a [`Family::Scalable`] filter it is an upper bound.
    fn exact_fpr(&self, _keys: u64) -> Option<f64> {
        None
    }

    /// The usual approximation to [`exact_fpr`](Self::exact_fpr).
    fn textbook_fpr(&self, _keys: u64) -> Option<f64> {
        None
    }

    /// The part of [`exact_fpr`](Self::exact_fpr) that comes from keys sharing a hash. It leaves
    /// no trace in the bits, so [`current_fpr`](Self::current_fpr) lacks it.
    fn collision_fpr(&self, _keys: u64) -> f64 {
        0.0
    }

    /// The false-positive rate that follows from the filter's bits as they are now.
    fn current_fpr(&self) -> Option<f64> {
        None
    }
}

/// The kind of filter, which decides whom it is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// All of a key's bits share one cache line.
    Blocked,
    /// k bits anywhere in m.
    Classic,
    /// A Bloom filter of counters.
    Counting,
    /// Grows past its first capacity.
    Scalable,
    /// Built once from all of its keys, such as a binary fuse filter.
    Static,
    /// Anything else, such as a quotient or cuckoo filter.
    Other,
}

/// Whose filter it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// One of maybeset's own.
    Ours,
    /// Another Rust crate's, or the user's.
    Peer,
    /// Boost.Bloom, which is C++ and built for the native CPU.
    Boost,
    /// No filter: only the hash and the memory accesses that a filter cannot avoid.
    Floor,
}

type Build = dyn Fn(&Spec) -> Result<Box<dyn Instance>> + Send + Sync;

/// A named way to build a filter, and what that filter can do.
#[derive(Clone)]
pub struct Contender {
    /// The name in tables, legends and `--variants`.
    pub name: String,
    /// Its kind.
    pub family: Family,
    /// Whose it is.
    pub origin: Origin,
    /// The k that it can be built with from m and k; `None` if it takes only a target rate.
    pub hashes: Option<RangeInclusive<u32>>,
    /// Whether it has batch calls of its own, which are then timed beside its single calls.
    pub has_batches: bool,
    /// Whether it can remove keys.
    pub can_remove: bool,
    /// Whether a program added it to the harness. It then runs wherever our own filters do.
    pub is_guest: bool,
    build: Arc<Build>,
}

impl Contender {
    /// A contender that is sized by a target rate and has single calls only.
    pub fn new<C: Candidate>(
        name: &str,
        family: Family,
        build: impl Fn(&Spec) -> Result<C> + Send + Sync + 'static,
    ) -> Self {
        Self::of_instances(name, family, move |spec| Ok(Box::new(build(spec)?)))
    }

    /// Like [`new`](Self::new), for a filter that brings its own loops (one in another language,
    /// say) or whose type depends on the [`Spec`].
    pub fn of_instances(
        name: &str,
        family: Family,
        build: impl Fn(&Spec) -> Result<Box<dyn Instance>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.to_owned(),
            family,
            origin: Origin::Peer,
            hashes: None,
            has_batches: false,
            can_remove: false,
            is_guest: false,
            build: Arc::new(build),
        }
    }

    /// Declares that it can also be built from m and any k in this range.
    pub fn shaped(mut self, hashes: RangeInclusive<u32>) -> Self {
        self.hashes = Some(hashes);
        self
    }

    /// Declares batch calls.
    pub fn batches(mut self) -> Self {
        self.has_batches = true;
        self
    }

    /// Declares [`Candidate::remove`].
    pub fn removes(mut self) -> Self {
        self.can_remove = true;
        self
    }

    /// Says whose it is.
    pub fn origin(mut self, origin: Origin) -> Self {
        self.origin = origin;
        self
    }

    /// The same filter under another name.
    pub fn renamed(mut self, name: &str) -> Self {
        self.name = name.to_owned();
        self
    }

    /// Whether it can be built from m and this k.
    pub fn takes_hashes(&self, hashes: u32) -> bool {
        self.hashes
            .as_ref()
            .is_some_and(|range| range.contains(&hashes))
    }

    /// Whether this is one of its interfaces, and so worth timing.
    pub fn offers(&self, call: Call) -> bool {
        match call {
            Call::Batch => self.has_batches,
            Call::Single => self.origin != Origin::Floor,
            Call::Chain => matches!(self.origin, Origin::Ours | Origin::Peer),
            _ => self.origin == Origin::Ours,
        }
    }

    /// About how much memory [`build`](Self::build) and filling would take, without allocating it.
    pub fn estimated_bytes(&self, spec: &Spec) -> u64 {
        let per_position = match (self.family, spec.sizing) {
            (Family::Counting, _) => 4.0,
            (Family::Classic, _) | (_, Sizing::Shape { .. }) => 1.0,
            (Family::Blocked, _) => 1.1,
            (Family::Scalable | Family::Other, _) => 2.0,
            // The keys' hashes are held until the filter is built from them.
            (Family::Static, _) => return spec.capacity.saturating_mul(40),
        };
        (spec.bits_and_hashes().0 as f64 * per_position / 8.0).ceil() as u64
    }

    /// Builds an empty filter. An error names the contender and the cell.
    pub fn build(&self, spec: &Spec) -> Result<Box<dyn Instance>> {
        (self.build)(spec).with_context(|| format!("cannot build {} with {spec}", self.name))
    }
}

impl fmt::Debug for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contender")
            .field("name", &self.name)
            .field("family", &self.family)
            .finish_non_exhaustive()
    }
}
