//! serde sees a filter as the bytes of its file, so it meets the same checks. Needs the `serde`
//! feature.

use ::serde::de::Error;
#[doc(hidden)]
pub use ::serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Load, Save};
use crate::variant::{Fixed, Geometry, Shape};

/// Serialises `filter` as a byte string.
pub fn serialize<S: Serializer>(filter: &impl Save, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(&filter.to_bytes())
}

/// Opens what [`serialize`] wrote.
pub fn deserialize<'de, F: Load, D: Deserializer<'de>>(deserializer: D) -> Result<F, D::Error> {
    F::from_bytes(&serde_bytes::ByteBuf::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// Implements `Serialize` and `Deserialize` for a type that is [`Save`] and [`Load`].
#[macro_export]
macro_rules! impl_serde {
    ([$($generics:tt)*] $type:ty) => {
        const _: () = {
            use $crate::format::serde::{self as file, Deserialize, Deserializer, Serialize, Serializer};

            impl<$($generics)*> Serialize for $type {
                fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
                    file::serialize(self, serializer)
                }
            }

            impl<'de, $($generics)*> Deserialize<'de> for $type {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    file::deserialize(deserializer)
                }
            }
        };
    };
}

impl_serde!([G: Geometry] Fixed<G>);

impl<G: Geometry> Serialize for Shape<G> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes())
    }
}

impl<'de, G: Geometry> Deserialize<'de> for Shape<G> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&serde_bytes::ByteBuf::deserialize(deserializer)?)
            .map_err(D::Error::custom)
    }
}
