use maybeset_core::variant::Options;
use maybeset_core::{Build, Error, Summary, Target, builder_methods};

use crate::CuckooFilter;
use crate::layout::Layout;

/// Builds a [`CuckooFilter`].
///
/// ```
/// use maybeset::CuckooFilter;
///
/// let filter = CuckooFilter::builder().capacity(100_000).fpr(0.01).seed(7).build()?;
/// assert_eq!(filter.fingerprint_bits(), 10);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct CuckooBuilder {
    options: Options,
}

impl CuckooBuilder {
    builder_methods!();

    /// The empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or memory is refused.
    pub fn build(self) -> Result<CuckooFilter, Error> {
        CuckooFilter::with_options(self.options)
    }
}

fn sized(options: Options) -> Result<(Layout, Target), Error> {
    let target = options.target(|target| Ok(Layout::sized_for(target)?.size_in_bytes()))?;
    Ok((Layout::sized_for(target)?, target))
}

impl Build for CuckooFilter {
    fn with_options(options: Options) -> Result<Self, Error> {
        let (layout, target) = sized(options)?;
        Self::empty(layout, options.hasher()?, target)
    }

    fn summary_for(options: Options) -> Result<Summary, Error> {
        Ok(sized(options)?.0.summary())
    }
}
