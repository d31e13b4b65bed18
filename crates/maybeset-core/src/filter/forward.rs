//! Filters behind pointers, and other wrappers.

use alloc::boxed::Box;

use crate::{Filter, Lookup};

/// Writes the methods of [`Lookup`] or [`Filter`] for a wrapper. `$forward!(self, inner => call)`
/// must evaluate `call` with `inner` bound to a reference to the wrapped filter.
#[doc(hidden)]
#[macro_export]
macro_rules! forward {
    (Lookup by $forward:ident) => {
        $crate::forward!(@each $forward [&] {
            hasher() -> &$crate::KeyHasher;
            contains_unchecked(hash: $crate::KeyHash) -> bool;
            contains_many_unchecked(hashes: &[$crate::KeyHash], answers: &mut [bool]) -> ();
            size_in_bytes() -> u64;
            target() -> Option<$crate::Target>;
            expected_fpr(keys: u64) -> f64;
            current_fpr() -> f64;
            estimated_len() -> u64;
        });
    };
    (Filter by $forward:ident) => {
        $crate::forward!(@each $forward [&mut] {
            insert_unchecked(hash: $crate::KeyHash) -> bool;
            insert_many_unchecked(hashes: &[$crate::KeyHash], was_new: Option<&mut [bool]>) -> ();
            clear() -> ();
        });
    };
    (@each $forward:ident $borrow:tt { $($name:ident $parameters:tt -> $output:ty;)* }) => {
        $($crate::forward!(@one $forward $borrow $name $parameters -> $output);)*
    };
    (@one $forward:ident [$($borrow:tt)*] $name:ident($($argument:ident: $type:ty),*) -> $output:ty) => {
        #[inline]
        fn $name($($borrow)* self, $($argument: $type),*) -> $output {
            $forward!(self, inner => inner.$name($($argument),*))
        }
    };
}

macro_rules! through_pointer {
    ($pointer:expr, $inner:ident => $call:expr) => {
        match **$pointer {
            ref $inner => $call,
        }
    };
}

macro_rules! through_pointer_mut {
    ($pointer:expr, $inner:ident => $call:expr) => {
        match **$pointer {
            ref mut $inner => $call,
        }
    };
}

impl<F: Lookup + ?Sized> Lookup for Box<F> {
    forward!(Lookup by through_pointer);
}

impl<F: Filter + ?Sized> Filter for Box<F> {
    forward!(Filter by through_pointer_mut);
}

impl<F: Lookup + ?Sized> Lookup for &F {
    forward!(Lookup by through_pointer);
}

#[cfg(target_has_atomic = "ptr")]
impl<F: Lookup + ?Sized> Lookup for alloc::sync::Arc<F> {
    forward!(Lookup by through_pointer);
}
