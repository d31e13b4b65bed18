use alloc::vec::Vec;

use maybeset_core::variant::Options;
use maybeset_core::{Error, Key, PastCapacity, Summary, builder_methods};

use super::{AnyFilter, Kind};

/// Builds a filter of a [`Kind`] that is chosen at run time.
///
/// ```
/// use maybeset::AnyFilter;
///
/// for kind in AnyFilter::KINDS {
///     let builder = kind.builder().capacity(1_000).fpr(0.01).seed(7);
///     assert_eq!(builder.summary()?, builder.build()?.summary());
/// }
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct AnyBuilder {
    kind: Kind,
    options: Options,
}

impl Kind {
    /// The kind with this name, if it is compiled in.
    pub fn named(name: &str) -> Option<Self> {
        AnyFilter::KINDS
            .iter()
            .copied()
            .find(|kind| kind.name() == name)
    }

    /// Its name, such as `blocked`.
    pub fn name(self) -> &'static str {
        self.profile.variant.name()
    }

    /// Whether it is built from a whole list at once, by [`AnyBuilder::build_from`].
    pub fn holds_fixed_list(self) -> bool {
        self.profile.past_capacity == PastCapacity::FixedList
    }

    /// A builder of filters of this kind.
    pub fn builder(self) -> AnyBuilder {
        AnyBuilder {
            kind: self,
            options: Options::default(),
        }
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.profile.variant == other.profile.variant
    }
}

impl Eq for Kind {}

impl core::fmt::Display for Kind {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.profile.variant.fmt(f)
    }
}

impl AnyBuilder {
    builder_methods!();

    /// How long a key stays, in a kind that [expires](Kind::expires) keys. Any other kind then fails
    /// to build.
    pub fn period(mut self, period: core::time::Duration) -> Self {
        self.options.period = Some(period);
        self
    }

    fn options(self) -> Result<Options, Error> {
        if self.options.period.is_some() && !self.kind.expires {
            return Err(Error::NeverExpires(self.kind.profile.variant));
        }
        Ok(self.options)
    }

    /// The size and layout that [`build`](Self::build) would give, without allocating.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn summary(self) -> Result<Summary, Error> {
        (self.kind.summary)(self.options()?)
    }

    /// The empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or memory is refused.
    pub fn build(self) -> Result<AnyFilter, Error> {
        (self.kind.build)(self.options()?)
    }

    /// The filter of `keys`. Its capacity is their number, unless a larger one was given. A kind
    /// that holds a fixed list always has the number of distinct keys.
    ///
    /// # Errors
    /// As for [`build`](Self::build).
    pub fn build_from(self, keys: impl IntoIterator<Item: Key>) -> Result<AnyFilter, Error> {
        let hasher = self.options.hasher()?;
        let hashes = Vec::from_iter(keys.into_iter().map(|key| hasher.hash(&key)));
        let capacity = self.options.capacity.unwrap_or(0).max(hashes.len() as u64);
        let mut filter = self.capacity(capacity).seed(hasher.seed()).build()?;
        filter.refill_unchecked(hashes)?;
        Ok(filter)
    }
}
