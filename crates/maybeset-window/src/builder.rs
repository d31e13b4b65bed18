use core::time::Duration;

use maybeset_core::variant::Options;
use maybeset_core::{Build, Error, Summary, builder_methods};

use crate::WindowFilter;
use crate::plan::Plan;

/// Builds a [`WindowFilter`]. The capacity is the window's length in inserts or, with a
/// [`period`](Self::period), the number of distinct keys expected in that time.
///
/// ```
/// use std::time::Duration;
/// use maybeset::WindowFilter;
///
/// let hour = Duration::from_secs(3_600);
/// let filter = WindowFilter::builder().period(hour).capacity(1_000).fpr(0.01).seed(7).build()?;
/// assert_eq!(filter.period(), Some(hour));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct WindowBuilder {
    options: Options,
}

impl WindowBuilder {
    builder_methods!();

    /// Makes the window a length of time, from a microsecond to 292 years. The filter learns the
    /// time from [`advance_to`](WindowFilter::advance_to).
    pub fn period(mut self, period: Duration) -> Self {
        self.options.period = Some(period);
        self
    }

    fn plan(self) -> Result<Plan, Error> {
        let plan_for = |target| Plan::new(target, self.options.period);
        let bytes_for = |target| Ok(plan_for(target)?.summary()?.bytes);
        plan_for(self.options.target(bytes_for)?)
    }

    /// The empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or memory is refused.
    pub fn build(self) -> Result<WindowFilter, Error> {
        WindowFilter::empty(self.plan()?, self.options.hasher()?)
    }
}

impl Build for WindowFilter {
    fn with_options(options: Options) -> Result<Self, Error> {
        WindowBuilder { options }.build()
    }

    fn summary_for(options: Options) -> Result<Summary, Error> {
        WindowBuilder { options }.plan()?.summary()
    }
}
