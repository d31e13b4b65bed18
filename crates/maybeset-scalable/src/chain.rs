//! The chain of stages, and how it grows.

use alloc::vec::Vec;
use core::convert::Infallible;

use maybeset_core::format::MAX_SECTIONS;
use maybeset_core::variant::{Fixed, Options, Shape};
use maybeset_core::{Build, Describe, Error, KeyHasher, PastCapacity, Profile, Summary, calls};

use crate::{OpenStageFilter, StageGeometry};
use crate::{Plan, ScalableBuilder, Stage};

/// A filter that grows by adding stages of type `F`. [`ScalableFilter`](crate::ScalableFilter) is
/// the one to use, and `Scalable<ClassicFilter>` is the textbook construction, which is a little
/// smaller and several times slower.
///
/// The rate asked for bounds the whole chain, up to [`Plan::max_keys`] keys. Past that, or when
/// the next stage cannot be allocated, `try_insert` refuses and `insert` lets the rate rise. Repeated
/// keys do not grow it. It has no union or intersection, which would break the bound.
///
/// Needs the `scalable` feature of `maybeset`.
#[derive(Clone, Debug)]
pub struct Scalable<F> {
    pub(crate) plan: Plan,
    pub(crate) hasher: KeyHasher,
    /// Never empty. Only the last takes inserts.
    pub(crate) stages: Vec<Stage<F>>,
    /// How many more keys the last stage takes within its capacity and the chain's limit.
    pub(crate) room: u64,
    /// How many more keys `insert` puts in the last stage past that, before it tries to grow again.
    pub(crate) overfill: u64,
}

impl<F: PartialEq> PartialEq for Scalable<F> {
    fn eq(&self, other: &Self) -> bool {
        (self.plan, self.hasher, &self.stages) == (other.plan, other.hasher, &other.stages)
    }
}

impl<G: StageGeometry, S: AsRef<[u8]>> Scalable<Fixed<G, S>> {
    calls!(lookup: "ScalableFilter", "ScalableFilter::from_keys([\"ada\"], 0.01)?");
    calls!(save: "ScalableFilter", "ScalableFilter::from_keys([\"ada\"], 0.01)?");

    /// The rate, the ratios and the limit on keys.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The stages so far, oldest first.
    pub fn stages(&self) -> &[Stage<Fixed<G, S>>] {
        &self.stages
    }

    /// The most keys for which the rate holds: [`Plan::max_keys`].
    pub fn max_keys(&self) -> u64 {
        self.plan.max_keys()
    }

    /// An empty filter with the same settings and seed.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn empty_like(&self) -> Result<Scalable<Fixed<G>>, Error> {
        Scalable::empty(self.plan, self.hasher, *self.stages[0].geometry())
    }
}

impl<G: StageGeometry> Scalable<Fixed<G>> {
    calls!(new: "ScalableFilter");

    /// A builder, for a seed, another hash or other ratios.
    pub fn builder() -> ScalableBuilder<G> {
        ScalableBuilder::default()
    }

    calls!(insert: "ScalableFilter", "ScalableFilter::new(1_000, 0.01)?");
    calls!(try_insert: "ScalableFilter", "ScalableFilter::new(1_000, 0.01)?");
    calls!(load: "ScalableFilter", "ScalableFilter::from_keys([\"ada\"], 0.01)?");
}

impl<F> Scalable<F> {
    /// The keys that were stored: all but the repeats and the false positives.
    pub(crate) fn stored(&self) -> u64 {
        self.stages
            .iter()
            .fold(0, |sum, stage| sum.saturating_add(stage.keys))
    }

    pub(crate) fn recount_room(&mut self) {
        let in_stage = self
            .stages
            .last()
            .map_or(0, |last| last.capacity.saturating_sub(last.keys));
        self.overfill = 0;
        self.room = in_stage.min(self.plan.max_keys().saturating_sub(self.stored()));
    }

    /// The same chain over another type of stage filter.
    pub(crate) fn map<T>(self, mut convert: impl FnMut(F) -> T) -> Scalable<T> {
        let Ok(chain) = self.try_map::<_, Infallible>(|filter| Ok(convert(filter)));
        chain
    }

    pub(crate) fn try_map<T, E>(
        self,
        mut convert: impl FnMut(F) -> Result<T, E>,
    ) -> Result<Scalable<T>, E> {
        let Self {
            plan,
            hasher,
            stages,
            room,
            overfill,
        } = self;
        let stage = |(index, stage): (usize, Stage<F>)| {
            Ok(Stage::new(
                index,
                convert(stage.filter)?,
                stage.capacity,
                stage.keys,
            ))
        };
        let stages = stages
            .into_iter()
            .enumerate()
            .map(stage)
            .collect::<Result<_, E>>()?;
        Ok(Scalable {
            plan,
            hasher,
            stages,
            room,
            overfill,
        })
    }
}

impl<F: OpenStageFilter> Scalable<F> {
    /// A chain whose one stage is empty, and has the geometry `first`.
    pub(crate) fn empty(plan: Plan, hasher: KeyHasher, first: F::Geometry) -> Result<Self, Error> {
        let mut filter = Self {
            plan,
            hasher,
            stages: Vec::new(),
            room: 0,
            overfill: 0,
        };
        filter.push(first)?;
        Ok(filter)
    }

    pub(crate) fn grow(&mut self) -> Result<(), Error> {
        let index = self.stages.len();
        Error::check_range(
            "the number of stages",
            index as u64 + 1,
            1..=MAX_SECTIONS as u64,
        )?;
        self.push(
            self.plan
                .stage(index)
                .geometry_after(self.stages[index - 1].geometry())?,
        )
    }

    fn push(&mut self, geometry: F::Geometry) -> Result<(), Error> {
        let (index, filter) = (
            self.stages.len(),
            F::empty(Shape::new(geometry, self.hasher))?,
        );
        self.stages.push(Stage::new(
            index,
            filter,
            self.plan.stage(index).capacity,
            0,
        ));
        self.recount_room();
        Ok(())
    }
}

impl<G: StageGeometry> Build for Scalable<Fixed<G>> {
    fn with_options(options: Options) -> Result<Self, Error> {
        ScalableBuilder::with_options(options).build()
    }

    fn summary_for(options: Options) -> Result<Summary, Error> {
        let plan = ScalableBuilder::<G>::with_options(options).plan()?;
        Ok(plan.stage(0).geometry::<G>()?.summary())
    }
}

impl<G: StageGeometry, S: AsRef<[u8]>> Describe for Scalable<Fixed<G, S>> {
    const PROFILE: Profile = Profile {
        variant: G::CHAIN,
        purpose: "growing past the capacity",
        cell_name: "bits",
        past_capacity: PastCapacity::Grows,
    };

    fn summary(&self) -> Summary {
        let stages = self.stages.iter().map(|stage| stage.geometry().summary());
        stages.reduce(Summary::then).expect("a chain has a stage")
    }

    fn fill(&self) -> f64 {
        let occupied = |stage: &Stage<Fixed<G, S>>| {
            stage
                .geometry()
                .occupied(self.hasher.isa(), stage.as_bytes())
        };
        self.stages.iter().map(occupied).sum::<u64>() as f64 / self.summary().cells as f64
    }
}
