//! Choosing an instruction set at run time.

use core::fmt;

use fearless_simd::{Fallback, Level};

/// An instruction set that this CPU has. All of them write the same bits and give the same answers.
///
/// Filters use [`Isa::best`]. Tests and benchmarks pick another from [`Isa::available`] and hand it
/// to a builder's `isa`.
#[derive(Clone, Copy)]
pub struct Isa(#[doc(hidden)] pub Backend);

/// The levels that kernels are compiled for. SSE has no per-lane shift, so it gains nothing over
/// scalar code and is left out.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Backend {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    Scalar(Fallback),
}

impl Isa {
    /// Plain integer code, which every CPU runs.
    pub const SCALAR: Self = Self(Backend::Scalar(Fallback::new()));

    /// The fastest instruction set of this CPU. Without `std`, of the CPU that was compiled for.
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::SCALAR)
    }

    /// Every instruction set that can run here, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        #[allow(unused_variables, reason = "some targets have only scalar code")]
        let level = Level::try_detect().unwrap_or(Level::baseline());
        [
            #[cfg(target_arch = "x86_64")]
            level.as_avx512().map(Backend::Avx512),
            #[cfg(target_arch = "x86_64")]
            level.as_avx2().map(Backend::Avx2),
            #[cfg(target_arch = "aarch64")]
            level.as_neon().map(Backend::Neon),
            Some(Self::SCALAR.0),
        ]
        .into_iter()
        .flatten()
        .map(Self)
    }

    /// `avx512`, `avx2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(_) => "neon",
            Backend::Scalar(_) => "scalar",
        }
    }
}

impl fmt::Debug for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Keeps the bulky scalar form of a kernel out of callers that will run a vector form.
#[cold]
#[inline(never)]
pub fn outlined<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}

/// Runs `$body` compiled for the instruction set `$isa`, with its token bound to `$simd`. An
/// identifier after the token is bound to `$isa` as a constant, so that calls which take it are
/// inlined without a second dispatch.
///
/// Only code that is inlined into `$body` is compiled that way, so kernels are `#[inline(always)]`.
#[macro_export]
macro_rules! with_simd {
    ($isa:expr, $simd:pat => $body:expr) => {
        $crate::with_simd!($isa, $simd, _known => $body)
    };
    ($isa:expr, $simd:pat, $known:ident => $body:expr) => {
        match $isa.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Backend::Avx512(token) => $crate::with_simd!(@Avx512 token, $simd, $known => $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Backend::Avx2(token) => $crate::with_simd!(@Avx2 token, $simd, $known => $body),
            #[cfg(target_arch = "aarch64")]
            $crate::kernel::Backend::Neon(token) => $crate::with_simd!(@Neon token, $simd, $known => $body),
            $crate::kernel::Backend::Scalar(token) => $crate::kernel::outlined(#[inline(always)] move || {
                let ($simd, $known) = (token, $crate::kernel::Isa::SCALAR);
                $body
            }),
        }
    };
    (@$backend:ident $token:ident, $simd:pat, $known:ident => $body:expr) => {
        $crate::kernel::Simd::vectorize($token, #[inline(always)] move || {
            let ($simd, $known) = ($token, $crate::kernel::Isa($crate::kernel::Backend::$backend($token)));
            $body
        })
    };
}
