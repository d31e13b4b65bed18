//! How a filter joins the harness.
//!
//! Implement [`Candidate`], which takes one key at a time, and describe the filter with a
//! [`Contender`]. Experiments then hold it as a `Box<dyn Instance>`, whose calls take whole slices
//! of keys, so that no per-key loop contains a virtual call.

mod call;
mod candidate;
mod instance;
mod key;
mod look;
mod parameters;
mod spec;

use std::fmt;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

pub use call::{Call, Operation, SLICE};
pub use candidate::{Candidate, Shared};
pub use instance::Instance;
pub(crate) use instance::SharedInstance;
pub(crate) use key::either_keys;
pub use key::{Key, Keys};
pub(crate) use look::Look;
pub use look::Marker;
pub(crate) use parameters::{Parameter, is_named, split_name};
pub use spec::{Sizing, Spec};

/// The kind of filter, which decides whom it is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// A key's bits lie in one cache line, or in a few.
    Blocked,
    /// k bits anywhere in m.
    Classic,
    /// A Bloom filter of counters.
    Counting,
    /// Grows past its first capacity.
    Scalable,
    /// Forgets all but its latest keys, of which it keeps at least its capacity.
    Window,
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

type Build<Built> = dyn Fn(&Spec, &[Parameter]) -> Result<Box<Built>> + Send + Sync;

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
    /// Whether it has [`Call::Rayon`].
    pub(crate) is_parallel: bool,
    /// The same filter with its kernels held to AVX2, for [`Call::Avx2`].
    pub(crate) on_avx2: Option<Arc<Contender>>,
    pub(crate) look: Option<Look>,
    pub(crate) parameters: Vec<Parameter>,
    build: Arc<Build<dyn Instance>>,
    build_shared: Option<Arc<Build<dyn SharedInstance>>>,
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

    /// Like [`new`](Self::new), for a filter whose type depends on the [`Spec`].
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
            is_parallel: false,
            on_avx2: None,
            look: None,
            parameters: Vec::new(),
            build: Arc::new(move |spec, _| build(spec)),
            build_shared: None,
        }
    }

    /// Like [`new`](Self::new), for a filter with parameters of its own, each given as its name and
    /// default values. Every combination is measured, and `--set NAME=LIST` gives other values.
    pub fn with_parameters<C: Candidate, const N: usize>(
        name: &str,
        family: Family,
        parameters: [(&str, &[f64]); N],
        build: impl Fn(&Spec, [f64; N]) -> Result<C> + Send + Sync + 'static,
    ) -> Self {
        Self {
            parameters: parameters
                .map(|(name, values)| (name.to_owned(), values.to_vec()))
                .into(),
            build: Arc::new(move |spec, chosen| {
                Ok(Box::new(build(
                    spec,
                    std::array::from_fn(|index| chosen[index].1[0]),
                )?))
            }),
            ..Self::of_instances(name, family, |_| bail!("replaced above"))
        }
    }

    /// Declares a form that threads can share. `build` should touch its memory, as
    /// [`Candidate::clear`] does, so that no page fault is timed.
    pub fn shared<S: Shared>(
        mut self,
        build: impl Fn(&Spec) -> Result<S> + Send + Sync + 'static,
    ) -> Self {
        self.build_shared = Some(Arc::new(move |spec, _| Ok(Box::new(build(spec)?))));
        self
    }

    /// Chooses its colour, as `0xrrggbb`, and its marker.
    pub fn drawn(mut self, rgb: u32, marker: Marker) -> Self {
        self.look = Some(Look { rgb, marker });
        self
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
            Call::Avx2 => self.on_avx2.is_some(),
            Call::Rayon => self.is_parallel,
            Call::BatchesOf(_) => self.has_batches && self.origin != Origin::Floor,
            Call::Iterator | Call::Dyn => self.origin == Origin::Ours,
        }
    }

    /// The quickest call to fill it with.
    pub fn filling_call(&self) -> Call {
        if self.has_batches {
            Call::Batch
        } else {
            Call::Single
        }
    }

    /// Whether it is one of maybeset's or was added by the program, and so runs by default.
    pub fn is_at_home(&self) -> bool {
        self.origin == Origin::Ours || self.is_guest
    }

    /// The only k that it can have, if its layout fixes one.
    pub fn fixed_k(&self) -> Option<u32> {
        let range = self.hashes.as_ref()?;
        (range.start() == range.end()).then_some(*range.start())
    }

    /// Whether it is one of our filters held to a layout, which a user who asks for a rate does
    /// not choose.
    pub(crate) fn is_fixed_layout(&self) -> bool {
        self.origin == Origin::Ours && !self.is_guest && self.fixed_k().is_some()
    }

    /// About how much memory [`build`](Self::build) and filling would take, without allocating it.
    pub fn estimated_bytes(&self, spec: &Spec) -> u64 {
        let per_position = match (self.family, spec.sizing) {
            (Family::Counting, _) => 4.0,
            (Family::Classic, _) | (_, Sizing::Shape { .. }) => 1.0,
            (Family::Blocked, _) => 1.1,
            (Family::Scalable | Family::Window | Family::Other, _) => 2.0,
            // The keys' hashes are held until the filter is built from them.
            (Family::Static, _) => return spec.capacity.saturating_mul(40),
        };
        (spec.bits_and_hashes().0 as f64 * per_position / 8.0).ceil() as u64
    }

    /// Builds an empty filter. An error names the contender and the cell.
    pub fn build(&self, spec: &Spec) -> Result<Box<dyn Instance>> {
        guarded(|| (self.build)(spec, &self.parameters)).with_context(|| self.unbuildable(spec))
    }

    pub(crate) fn can_be_shared(&self) -> bool {
        self.build_shared.is_some()
    }

    pub(crate) fn build_shared(&self, spec: &Spec) -> Result<Box<dyn SharedInstance>> {
        let build = self
            .build_shared
            .as_ref()
            .context("threads cannot share it")?;
        guarded(|| build(spec, &self.parameters)).with_context(|| self.unbuildable(spec))
    }

    fn unbuildable(&self, spec: &Spec) -> Unbuildable {
        Unbuildable(format!("cannot build {} with {spec}", self.name))
    }
}

/// Marks the error of a filter that declines a [`Spec`]. Its cell is left out, and the run goes on.
#[derive(Debug)]
pub(crate) struct Unbuildable(String);

impl fmt::Display for Unbuildable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Runs a filter's code, and turns a panic into an error.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied());
        bail!("it panicked: {}", message.unwrap_or("no message"))
    })
}

impl fmt::Debug for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contender")
            .field("name", &self.name)
            .field("family", &self.family)
            .finish_non_exhaustive()
    }
}
