use maybeset_core::variant::{Geometry, Options, Shape};
use maybeset_core::{Error, builder_methods};

use crate::{Blocked, BlockedFilter, Layout};

/// Builds a [`BlockedFilter`] from a capacity and a rate, or from a size and a number of hashes.
///
/// ```
/// use maybeset::{BlockedFilter, Layout};
///
/// let sized = BlockedFilter::builder().capacity(1_000).fpr(0.01).seed(7).build()?;
/// assert_eq!(sized.shape().geometry().layout(), Layout::Lanes8x64);
///
/// let exact = BlockedFilter::builder().bits(1_000).hashes(5).seed(7).build()?;
/// assert_eq!((exact.shape().cells(), exact.shape().geometry().layout()), (1_024, Layout::Free));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct BlockedBuilder {
    options: Options,
    bits: Option<u64>,
    layout: Option<Layout>,
}

impl BlockedBuilder {
    builder_methods!(BlockedFilter, hashes up to "16, or 8 for each line of a multi-line filter");

    /// The number of bits, m: from 1 to 2^56, rounded up to whole lines of 512, or to whole regions.
    pub fn bits(mut self, bits: u64) -> Self {
        self.bits = Some(bits);
        self
    }

    /// Where a key's bits go in its line. By default a capacity and a rate get the layout that
    /// suits the rate, and a size gets [`Layout::Free`]. A lane layout fixes the number of hashes.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = Some(layout);
        self
    }

    /// The shape that [`build`](Self::build) would give, without allocating.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn shape(self) -> Result<Shape<Blocked>, Error> {
        self.options.shape(
            ("bits", self.bits),
            |keys, fpr| match self.layout {
                Some(layout) => Blocked::sized_with(layout, keys, fpr),
                None => Blocked::sized_for(keys, fpr),
            },
            |bits, hashes| {
                let layout = self.layout.unwrap_or(Layout::Free);
                Blocked::new(
                    bits,
                    hashes.or_else(|missing| layout.lanes().ok_or(missing))?,
                    layout,
                )
            },
        )
    }
}
