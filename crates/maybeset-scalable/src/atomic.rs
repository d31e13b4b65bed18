//! A chain that threads share.
//!
//! Writers take turns, and run the plain chain's own insert over stages of atomic words. Whenever
//! that adds a stage, they publish a new list of the stages. Lookups read the newest list, and take
//! no lock.

use alloc::{boxed::Box, sync::Arc};
use core::fmt;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use maybeset_core::format::MAX_SECTIONS;
use maybeset_core::variant::{Atomic, Fixed, Shape};
use maybeset_core::{ConcurrentFilter, Error, Filter, KeyHash, Lookup, calls, forward};

use crate::{EitherStage, OpenStageFilter, Scalable, ScalableFilter, StageFilter};

/// A stage that the writers' chain and the published lists all point to.
#[derive(Clone, Debug)]
struct SharedStage(Arc<Atomic<EitherStage>>);

type Chain = Scalable<SharedStage>;

/// A [`ScalableFilter`] that many threads fill and query through `&self`. Lookups never wait, even
/// while it grows. Inserts take turns, so exactly one thread is told that a key is new.
///
/// `From` converts either way without copying. It needs the `std` feature.
pub struct AtomicScalableFilter {
    writers: Mutex<Chain>,
    /// Lists that were published, at their number of stages less one. An old one may still be in use.
    lists: Box<[OnceLock<Box<Chain>>]>,
    newest: AtomicUsize,
}

impl AtomicScalableFilter {
    /// As `ScalableFilter::new`.
    ///
    /// # Errors
    /// If `fpr` is not between 0 and 1, a 64-bit hash cannot deliver it, or memory is refused.
    pub fn new(capacity: u64, fpr: f64) -> Result<Self, Error> {
        ScalableFilter::new(capacity, fpr).map(Self::from)
    }

    calls!(shared_insert: "AtomicScalableFilter", "AtomicScalableFilter::new(1_000, 0.01)?");
    calls!(lookup: "AtomicScalableFilter", "AtomicScalableFilter::from(maybeset::ScalableFilter::from_keys([\"ada\"], 0.01)?)");
    calls!(shared_save: "AtomicScalableFilter", "ScalableFilter");

    /// A plain copy that has every key whose insert had returned. Lookups go on meanwhile, and
    /// inserts wait.
    ///
    /// # Errors
    /// If the copy cannot be allocated.
    pub fn snapshot(&self) -> Result<ScalableFilter, Error> {
        let chain = self.take_turn();
        chain.clone().try_map(|stage| stage.0.snapshot())
    }

    fn take_turn(&self) -> MutexGuard<'_, Chain> {
        self.writers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write<R>(&self, insert: impl FnOnce(&mut Chain) -> R) -> R {
        let mut chain = self.take_turn();
        let outcome = insert(&mut chain);
        self.publish(&chain);
        outcome
    }

    fn publish(&self, chain: &Chain) {
        let index = chain.stages.len() - 1;
        if self.lists[index].get().is_none() {
            self.lists[index].get_or_init(|| Box::new(chain.clone()));
            self.newest.store(index, Release);
        }
    }

    #[inline(always)]
    fn published(&self) -> &Chain {
        self.lists[self.newest.load(Acquire)]
            .get()
            .expect("a list is set before its index")
    }
}

macro_rules! to_published {
    ($filter:expr, $chain:ident => $call:expr) => {
        match $filter.published() {
            $chain => $call,
        }
    };
}

impl Lookup for AtomicScalableFilter {
    forward!(Lookup by to_published);
}

impl ConcurrentFilter for AtomicScalableFilter {
    fn insert_unchecked(&self, hash: KeyHash) -> bool {
        // A repeat need not wait for its turn.
        !self.contains_unchecked(hash) && self.write(|chain| chain.insert_unchecked(hash))
    }

    fn insert_many_unchecked(&self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        self.write(|chain| chain.insert_many_unchecked(hashes, was_new));
    }
}

impl From<ScalableFilter> for AtomicScalableFilter {
    fn from(filter: ScalableFilter) -> Self {
        let shared = Self {
            writers: Mutex::new(filter.map(|stage| SharedStage(Arc::new(stage.into())))),
            lists: (0..MAX_SECTIONS).map(|_| OnceLock::new()).collect(),
            newest: AtomicUsize::new(0),
        };
        shared.publish(&shared.take_turn());
        shared
    }
}

impl From<AtomicScalableFilter> for ScalableFilter {
    fn from(AtomicScalableFilter { writers, lists, .. }: AtomicScalableFilter) -> Self {
        drop(lists);
        let chain = writers.into_inner().unwrap_or_else(PoisonError::into_inner);
        chain.map(|stage| Fixed::from(Arc::into_inner(stage.0).expect("the lists are gone")))
    }
}

impl fmt::Debug for AtomicScalableFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AtomicScalableFilter")
            .field(&self.published().plan)
            .finish()
    }
}

macro_rules! to_atomic {
    ($stage:expr, $atomic:ident => $call:expr) => {
        match &*$stage.0 {
            $atomic => $call,
        }
    };
}

impl Lookup for SharedStage {
    forward!(Lookup by to_atomic);
}

impl Filter for SharedStage {
    fn insert_unchecked(&mut self, hash: KeyHash) -> bool {
        self.0.insert_unchecked(hash)
    }

    fn insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        self.0.insert_many_unchecked(hashes, was_new);
    }

    fn clear(&mut self) {
        self.0
            .words()
            .iter()
            .for_each(|word| word.store(0, Release));
    }
}

impl StageFilter for SharedStage {
    type Geometry = EitherStage;
    type Words = [AtomicU64];

    #[inline(always)]
    fn geometry(&self) -> &EitherStage {
        self.0.shape().geometry()
    }

    #[inline(always)]
    fn words(&self) -> &[AtomicU64] {
        self.0.words()
    }
}

impl OpenStageFilter for SharedStage {
    fn empty(shape: Shape<EitherStage>) -> Result<Self, Error> {
        Ok(Self(Arc::new(shape.build()?.into())))
    }
}
