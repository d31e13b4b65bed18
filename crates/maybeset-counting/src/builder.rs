use maybeset_core::variant::{Geometry, Options, Shape};
use maybeset_core::{Error, builder_methods};

use crate::{Counting, CountingFilter};

/// Builds a [`CountingFilter`] from a capacity and a rate, or from a size and a number of hashes.
///
/// ```
/// use maybeset::CountingFilter;
///
/// let filter = CountingFilter::builder().counters(1_024).hashes(7).seed(7).build()?;
/// assert_eq!(filter.shape().size_in_bytes(), 512);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct CountingBuilder {
    options: Options,
    counters: Option<u64>,
}

impl CountingBuilder {
    builder_methods!(CountingFilter, hashes up to "64");

    /// The exact number of counters, m: from 1 to 2^56.
    pub fn counters(mut self, counters: u64) -> Self {
        self.counters = Some(counters);
        self
    }

    /// The shape that [`build`](Self::build) would give, without allocating.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn shape(self) -> Result<Shape<Counting>, Error> {
        self.options.shape(
            ("counters", self.counters),
            Counting::sized_for,
            |counters, hashes| Counting::new(counters, hashes?),
        )
    }
}
