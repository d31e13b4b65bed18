use maybeset_core::variant::{Geometry, Options, Shape};
use maybeset_core::{Error, builder_methods};

use crate::{Classic, ClassicFilter};

/// Builds a [`ClassicFilter`] from a capacity and a rate, or from a size and a number of hashes.
///
/// ```
/// use maybeset::ClassicFilter;
///
/// let sized = ClassicFilter::builder().capacity(1_000).fpr(0.01).seed(7).build()?;
/// let exact = ClassicFilter::builder().bits(10_000).hashes(7).seed(7).build()?;
/// assert_eq!((sized.shape().hashes(), exact.shape().cells()), (7, 10_000));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct ClassicBuilder {
    options: Options,
    bits: Option<u64>,
}

impl ClassicBuilder {
    builder_methods!(ClassicFilter, hashes up to "64");

    /// The exact number of bits, m: from 1 to 2^56.
    pub fn bits(mut self, bits: u64) -> Self {
        self.bits = Some(bits);
        self
    }

    /// The shape that [`build`](Self::build) would give, without allocating.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn shape(self) -> Result<Shape<Classic>, Error> {
        self.options
            .shape(("bits", self.bits), Classic::sized_for, |bits, hashes| {
                Classic::new(bits, hashes?)
            })
    }
}
