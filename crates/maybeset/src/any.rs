//! A filter whose variant is known only at run time.

use alloc::vec::Vec;

use maybeset_core::format::{Header, LoadError, Stored, Variant};
use maybeset_core::{Filter, FilterExt, Fixed, Key, Lines, Lookup, forward};

/// Lists each variant once, with the features that it needs, for all the code that matches on them.
macro_rules! any_filter {
    ($($(#[doc = $doc:literal])* $variant:ident($type:ty) if [$($feature:literal),*],)*) => {
        /// A filter of any variant that is compiled in: what opens a file whose variant is not known
        /// beforehand. It is a [`Filter`]; match on it for what only some variants can do.
        ///
        /// ```
        /// use maybeset::prelude::*;
        ///
        /// let mut filter = DefaultFilter::new(1_000, 0.01)?;
        /// filter.insert("ada");
        /// let opened = AnyFilter::from_bytes(&filter.to_bytes())?;
        /// assert!(opened.contains("ada"));
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum AnyFilter<S = Lines> {
            $($(#[doc = $doc])* #[cfg(all($(feature = $feature),*))] $variant($type),)*
        }

        macro_rules! each_variant {
            ($any:expr, $inner:ident => $call:expr) => {
                match $any {
                    $(#[cfg(all($(feature = $feature),*))] AnyFilter::$variant($inner) => $call,)*
                }
            };
        }

        $(#[cfg(all($(feature = $feature),*))]
        impl<S> From<$type> for AnyFilter<S> {
            fn from(filter: $type) -> Self {
                Self::$variant(filter)
            }
        })*

        impl<S> AnyFilter<S> {
            /// Which variant this is.
            pub fn variant(&self) -> Variant {
                match self {
                    $(#[cfg(all($(feature = $feature),*))] Self::$variant(_) => Variant::$variant,)*
                }
            }
        }

        impl<S: AsRef<[u8]>, T: AsRef<[u8]>> PartialEq<AnyFilter<T>> for AnyFilter<S> {
            fn eq(&self, other: &AnyFilter<T>) -> bool {
                self.header() == other.header() && self.payloads() == other.payloads()
            }
        }

        impl<S: AsRef<[u8]>> Stored for AnyFilter<S> {
            type Storage = S;

            fn header(&self) -> Header {
                each_variant!(self, filter => filter.header())
            }

            fn payloads(&self) -> Vec<&[u8]> {
                each_variant!(self, filter => filter.payloads())
            }

            fn check_variant(found: Variant) -> Result<(), LoadError> {
                $($(if found == Variant::$variant && !cfg!(feature = $feature) {
                    return Err(LoadError::NotCompiledIn($feature));
                })*)*
                Ok(())
            }

            fn from_parts(header: &Header, payloads: Vec<S>) -> Result<Self, LoadError> {
                match header.variant {
                    $(#[cfg(all($(feature = $feature),*))]
                    Variant::$variant => Stored::from_parts(header, payloads).map(Self::$variant),)*
                    other => Err(LoadError::NotCompiledIn(other.name())),
                }
            }
        }
    };
}

any_filter! {
    /// A classic filter.
    Classic(Fixed<crate::Classic, S>) if ["classic"],
    /// A counting filter.
    Counting(Fixed<crate::Counting, S>) if ["counting"],
    /// A blocked filter.
    Blocked(Fixed<crate::Blocked, S>) if ["blocked"],
    /// A scalable filter with classic stages.
    Scalable(crate::Scalable<Fixed<crate::Classic, S>>) if ["scalable"],
    /// A scalable filter with blocked stages.
    ScalableBlocked(crate::Scalable<Fixed<crate::Blocked, S>>) if ["scalable", "blocked"],
}

/// A read-only filter of any variant over the borrowed bytes of a file.
pub type AnyView<'a> = AnyFilter<&'a [u8]>;

/// A read-only filter of any variant over a mapped file. Needs the `mmap` feature.
#[cfg(feature = "mmap")]
pub type MappedFilter = AnyFilter<crate::Mapped>;

impl<S: AsRef<[u8]>> AnyFilter<S> {
    /// An empty filter of the same variant, settings and seed.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn empty_like(&self) -> Result<AnyFilter, crate::Error> {
        each_variant!(self, filter => filter.empty_like().map(AnyFilter::from))
    }
}

impl<S: AsRef<[u8]>> Lookup for AnyFilter<S> {
    forward!(Lookup by each_variant);
}

impl Filter for AnyFilter {
    forward!(Filter by each_variant);
}

impl<K: Key> Extend<K> for AnyFilter {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}

#[cfg(feature = "serde")]
maybeset_core::impl_serde!([] AnyFilter);
