//! What makes a variant's kernels fast: SIMD dispatch, prefetching and the batch pipeline.

pub(crate) mod hint;
mod isa;
pub mod packed;
pub mod pipeline;
pub mod stages;
pub mod survivors;
pub mod tuning;
pub mod words;

pub use hint::{Prefetcher, reduce};
pub use isa::Isa;

#[doc(hidden)]
pub use fearless_simd::Simd;
#[doc(hidden)]
pub use isa::{Backend, outlined};
