//! The stages of a `ScalableFilter`: blocked in a new one, and classic in a file that has those.

use maybeset_blocked::Blocked;
use maybeset_classic::Classic;
use maybeset_core::format::Variant;
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::words::Words;
#[cfg(target_has_atomic = "64")]
use maybeset_core::variant::shared::{Shared, SharedGeometry};
use maybeset_core::variant::{Fixed, Geometry, Shape};
use maybeset_core::{Error, Profile};

use crate::{Scalable, StageGeometry};

/// Added to a blocked stage's layout code in files, where a classic stage has 0.
const BLOCKED_CODES: u8 = 64;

/// Below this rate a blocked stage has run out of lines per key, and a classic one is smaller.
const LOWEST_BLOCKED_RATE: f64 = 1e-25;

/// The geometry of a stage of a [`ScalableFilter`](crate::ScalableFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EitherStage {
    /// What a new filter grows by.
    Blocked(Blocked),
    /// What a filter with classic stages goes on growing by.
    Classic(Classic),
}

macro_rules! either {
    ($either:expr, $stage:ident => $call:expr) => {
        match $either {
            EitherStage::Blocked($stage) => $call,
            EitherStage::Classic($stage) => $call,
        }
    };
}

impl Geometry for EitherStage {
    type Builder = ();
    const PROFILE: Profile = Profile {
        variant: Self::CHAIN,
        ..Blocked::PROFILE
    };
    const CELL_BITS: u64 = 1;

    fn sized_for(keys: u64, fpr: f64) -> Option<Self> {
        if fpr < LOWEST_BLOCKED_RATE {
            Classic::sized_for(keys, fpr).map(Self::Classic)
        } else {
            Blocked::sized_for(keys, fpr).map(Self::Blocked)
        }
    }

    fn from_fields(cells: u64, hashes: u32, layout: u8) -> Result<Self, Error> {
        match layout.checked_sub(BLOCKED_CODES) {
            Some(layout) => Blocked::from_fields(cells, hashes, layout).map(Self::Blocked),
            None => Classic::from_fields(cells, hashes, layout).map(Self::Classic),
        }
    }

    fn layout_code(&self) -> u8 {
        match self {
            Self::Blocked(stage) => BLOCKED_CODES + stage.layout_code(),
            Self::Classic(stage) => stage.layout_code(),
        }
    }

    fn cells(&self) -> u64 {
        either!(self, stage => stage.cells())
    }

    fn hashes(&self) -> u32 {
        either!(self, stage => stage.hashes())
    }

    fn layout_name(&self) -> Option<&'static str> {
        either!(self, stage => stage.layout_name())
    }

    fn lines_per_key(&self) -> u32 {
        either!(self, stage => stage.lines_per_key())
    }

    fn fpr(&self, keys: u64) -> f64 {
        either!(self, stage => stage.fpr(keys))
    }

    fn occupied<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> u64 {
        either!(self, stage => stage.occupied(isa, words))
    }

    fn current_fpr<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> f64 {
        either!(self, stage => stage.current_fpr(isa, words))
    }

    fn estimated_len<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> u64 {
        either!(self, stage => stage.estimated_len(isa, words))
    }

    #[inline(always)]
    fn contains<W: Words + ?Sized>(&self, isa: Isa, words: &W, hash: u64) -> bool {
        either!(self, stage => stage.contains(isa, words, hash))
    }

    fn contains_many<W: Words + ?Sized>(
        &self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        either!(self, stage => stage.contains_many(isa, words, hashes, answers))
    }

    #[inline(always)]
    fn insert(&self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        either!(self, stage => stage.insert(isa, bytes, hash))
    }

    fn insert_many(
        &self,
        isa: Isa,
        bytes: &mut [u8],
        hashes: &[u64],
        was_new: Option<&mut [bool]>,
    ) {
        either!(self, stage => stage.insert_many(isa, bytes, hashes, was_new))
    }
}

impl StageGeometry for EitherStage {
    const CHAIN: Variant = Variant::Scalable;

    fn next_sized_for(&self, keys: u64, fpr: f64) -> Option<Self> {
        match self {
            Self::Blocked(_) => Self::sized_for(keys, fpr),
            Self::Classic(_) => Classic::sized_for(keys, fpr).map(Self::Classic),
        }
    }

    #[inline(always)]
    fn or_has<W: Words + ?Sized>(&self, found: bool, isa: Isa, words: &W, hash: u64) -> bool {
        either!(self, stage => stage.or_has(found, isa, words, hash))
    }

    #[inline(always)]
    fn for_first_lines(&self, hash: u64, visit: impl FnMut(usize)) {
        either!(self, stage => stage.for_first_lines(hash, visit))
    }
}

#[cfg(target_has_atomic = "64")]
impl SharedGeometry for EitherStage {
    const COPY_STOPS_WRITERS: bool = false;

    fn insert_shared(&self, isa: Isa, shared: Shared<'_>, hash: u64) -> bool {
        either!(self, stage => stage.insert_shared(isa, shared, hash))
    }

    fn insert_many_shared(
        &self,
        isa: Isa,
        shared: Shared<'_>,
        hashes: &[u64],
        was_new: Option<&mut [bool]>,
    ) {
        either!(self, stage => stage.insert_many_shared(isa, shared, hashes, was_new))
    }
}

/// The same filter, which goes on growing by classic stages. No bits are copied.
impl<S: AsRef<[u8]>> From<Scalable<Fixed<Classic, S>>> for Scalable<Fixed<EitherStage, S>> {
    fn from(chain: Scalable<Fixed<Classic, S>>) -> Self {
        chain.map(|filter| {
            let (shape, storage) = filter.into_parts();
            let shape = Shape::new(EitherStage::Classic(*shape.geometry()), *shape.hasher());
            Fixed::from_storage(shape, storage).expect("the bits are the same")
        })
    }
}
