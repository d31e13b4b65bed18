//! Everything that matches on the variants, written from one list of them.

/// The first expression after `yes`, and the second after `no`.
macro_rules! either {
    (yes, $yes:expr, $no:expr) => {
        $yes
    };
    (no, $yes:expr, $no:expr) => {
        $no
    };
}

macro_rules! any_filter {
    ($(
        $(#[doc = $doc:literal])*
        $variant:ident($type:ty) if [$feature:literal]
        { removes: $removes:ident, merges: $merges:ident, refuses: $refuses:ident, expires: $expires:ident },
    )*) => {
        /// A filter of any variant that is compiled in. It opens a file whose variant is not known
        /// beforehand, and a [`Kind`] builds one. It is a [`Filter`], and `try_insert` refuses
        /// keys only in the variants that can tell that they are full.
        ///
        /// ```
        /// use maybeset::{AnyFilter, DefaultFilter};
        ///
        /// let bytes = DefaultFilter::from_keys(["ada"], 0.01)?.to_bytes();
        /// assert!(AnyFilter::from_bytes(&bytes)?.contains("ada"));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum AnyFilter<S = Lines> {
            $($(#[doc = $doc])* #[cfg(feature = $feature)] $variant($type),)*
        }

        macro_rules! each_variant {
            ($any:expr, $inner:ident => $call:expr) => {
                match $any {
                    $(#[cfg(feature = $feature)] AnyFilter::$variant($inner) => $call,)*
                }
            };
        }

        #[allow(non_upper_case_globals, reason = "each is named as its variant is")]
        impl Kind {
            $(#[cfg(feature = $feature)]
            const $variant: Self = {
                type S = Lines;
                // A variant that had another's code would open as that one, and lose its keys.
                assert!(<$type>::PROFILE.variant.code() == Variant::$variant.code());
                Self {
                    profile: <$type>::PROFILE,
                    feature: $feature,
                    removes: either!($removes, true, false),
                    merges: either!($merges, true, false),
                    refuses: either!($refuses, true, false),
                    expires: either!($expires, true, false),
                    build: |options| <$type>::with_options(options).map(AnyFilter::from),
                    summary: <$type>::summary_for,
                }
            };)*
        }

        $(#[cfg(feature = $feature)]
        impl<S> From<$type> for AnyFilter<S> {
            fn from(filter: $type) -> Self {
                Self::$variant(filter)
            }
        })*

        impl<S> AnyFilter<S> {
            /// Which variant this is, and what it can do.
            pub fn kind(&self) -> Kind {
                match self {
                    $(#[cfg(feature = $feature)] Self::$variant(_) => Kind::$variant,)*
                }
            }
        }

        impl<S: AsRef<[u8]>> AnyFilter<S> {
            /// How long a key stays, if the filter expires keys by time.
            pub fn period(&self) -> Option<Duration> {
                match self {
                    $(#[cfg(feature = $feature)]
                    Self::$variant(_filter) => either!($expires, _filter.period(), None),)*
                }
            }
        }

        impl AnyFilter {
            /// Every variant that is compiled in.
            pub const KINDS: &[Kind] = &[$(#[cfg(feature = $feature)] Kind::$variant),*];

            /// The filter as one that removes keys, if its variant can.
            pub fn as_remove(&mut self) -> Option<&mut dyn Remove> {
                match self {
                    $(#[cfg(feature = $feature)]
                    Self::$variant(_filter) => either!($removes, Some(_filter), None),)*
                }
            }

            /// The filter as one that expires keys, if its variant does.
            pub fn as_expire(&mut self) -> Option<&mut dyn Expire> {
                match self {
                    $(#[cfg(feature = $feature)]
                    Self::$variant(_filter) => either!($expires, Some(_filter), None),)*
                }
            }

            /// The filter as one that merges another from a stream, if its variant can. Needs the
            /// `std` feature.
            #[cfg(feature = "std")]
            pub fn as_union(&mut self) -> Option<&mut dyn maybeset_core::UnionFrom> {
                match self {
                    $(#[cfg(feature = $feature)]
                    Self::$variant(_filter) => either!($merges, Some(_filter), None),)*
                }
            }
        }

        impl TryInsert for AnyFilter {
            fn try_insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) -> Result<(), Error> {
                match self {
                    $(#[cfg(feature = $feature)]
                    Self::$variant(filter) => either!(
                        $refuses,
                        filter.try_insert_many_unchecked(hashes, was_new),
                        {
                            filter.insert_many_unchecked(hashes, was_new);
                            Ok(())
                        }
                    ),)*
                }
            }
        }

        impl<S: AsRef<[u8]>> Stored for AnyFilter<S> {
            type Storage = S;
            type Over<T: AsRef<[u8]>> = AnyFilter<T>;

            fn header(&self) -> Header {
                each_variant!(self, filter => filter.header())
            }

            fn payloads(&self) -> Vec<&[u8]> {
                each_variant!(self, filter => filter.payloads())
            }

            fn check_variant(found: Variant) -> Result<(), LoadError> {
                match found {
                    $(Variant::$variant if cfg!(feature = $feature) => Ok(()),
                    Variant::$variant => Err(LoadError::NotCompiledIn($feature)),)*
                    _ => Err(found.unknown()),
                }
            }

            fn from_parts(header: &Header, payloads: Vec<S>) -> Result<Self, LoadError> {
                match header.variant {
                    $(#[cfg(feature = $feature)]
                    Variant::$variant => Stored::from_parts(header, payloads).map(Self::$variant),)*
                    other => Err(other.unknown()),
                }
            }
        }
    };
}
