use core::marker::PhantomData;

use maybeset_core::variant::{Fixed, Options};
use maybeset_core::{Error, builder_methods};

use crate::StageGeometry;
use crate::{Plan, Scalable};

/// Builds a [`Scalable`] filter with stages of geometry `G`.
///
/// ```
/// use maybeset::ScalableFilter;
///
/// let filter = ScalableFilter::builder().capacity(1_000).fpr(0.01).growth(4.0).seed(7).build()?;
/// assert_eq!(filter.plan().stage(2).capacity, 16_000);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ScalableBuilder<G> {
    options: Options,
    growth: f64,
    tightening: f64,
    stages: PhantomData<G>,
}

impl<G> Default for ScalableBuilder<G> {
    fn default() -> Self {
        Self {
            options: Options::default(),
            growth: 2.0,
            tightening: 0.9,
            stages: PhantomData,
        }
    }
}

impl<G: StageGeometry> ScalableBuilder<G> {
    builder_methods!();

    pub(crate) fn with_options(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }

    /// How many times larger each stage is than the one before: from 1.1 to 16, and 2 by default.
    /// A higher ratio means fewer stages to probe, and more memory waiting to be filled.
    pub fn growth(mut self, ratio: f64) -> Self {
        self.growth = ratio;
        self
    }

    /// Each stage's rate over that of the one before: from 0.1 to 0.99, and 0.9 by default. A lower
    /// ratio saves space in the first stages and costs more in later ones.
    pub fn tightening(mut self, ratio: f64) -> Self {
        self.tightening = ratio;
        self
    }

    /// The stages that [`build`](Self::build) would grow by, without allocating.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn plan(self) -> Result<Plan, Error> {
        let plan_for = |target| Plan::new(target, self.growth, self.tightening);
        let first_stage = |target| plan_for(target)?.stage(0).geometry::<G>();
        plan_for(
            self.options
                .target(|target| Ok(first_stage(target)?.size_in_bytes()))?,
        )
    }

    /// The empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or memory is refused.
    pub fn build(self) -> Result<Scalable<Fixed<G>>, Error> {
        let plan = self.plan()?;
        Scalable::empty(plan, self.options.hasher()?, plan.stage(0).geometry()?)
    }
}
