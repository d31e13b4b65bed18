//! k probes anywhere in m cells: what the classic and counting filters share.

mod lookup;
pub(crate) mod probes;
mod update;

pub use update::Update;

use crate::model::{self, MAX_HASHES};
use crate::sizing::{MAX_CELLS, cells_and_hashes};
use crate::words::{Words, count_ones};
use crate::{Error, Isa};

/// Probes that give away 15 of 16 absent keys, in a full filter.
pub const TELLING: u32 = 4;

/// `cells` cells of `WIDTH` bits each, packed from the low end of little-endian words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scatter<const WIDTH: u64> {
    cells: u64,
    hashes: u32,
}

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// The bits of one cell.
    const MASK: u64 = (1 << WIDTH) - 1;

    /// Checks the ranges. `name` is what the caller calls its cells.
    pub fn new(name: &'static str, cells: u64, hashes: u32) -> Result<Self, Error> {
        Error::check_range(name, cells, 1..=MAX_CELLS)?;
        Error::check_range("hashes", hashes.into(), 1..=MAX_HASHES.into())?;
        Ok(Self { cells, hashes })
    }

    /// The smallest one that keeps `fpr` at `keys`.
    pub fn sized_for(keys: u64, fpr: f64) -> Option<Self> {
        cells_and_hashes(keys, fpr).map(|(cells, hashes)| Self { cells, hashes })
    }

    /// m.
    #[inline(always)]
    pub fn cells(self) -> u64 {
        self.cells
    }

    /// k.
    #[inline(always)]
    pub fn hashes(self) -> u32 {
        self.hashes
    }

    /// The index of the word that holds `cell`, and the cell's shift in it.
    #[inline(always)]
    pub fn locate(cell: u64) -> (usize, u64) {
        (
            (cell / (64 / WIDTH)) as usize,
            cell.wrapping_mul(WIDTH) % 64,
        )
    }

    /// The offset of the byte that holds `cell`.
    #[inline(always)]
    pub fn byte_of(cell: u64) -> usize {
        (cell / (8 / WIDTH)) as usize
    }

    /// The number of cells that are not zero.
    fn occupied<W: Words + ?Sized>(isa: Isa, words: &W) -> u64 {
        count_ones(isa, words, |word| {
            (0..WIDTH).fold(0, |any, bit| any | word >> bit) & (u64::MAX / Self::MASK)
        })
    }

    /// The exact rate after `keys` distinct hashes.
    pub fn fpr(self, keys: u64) -> f64 {
        model::exact_fpr(self.cells, self.hashes, keys)
    }

    /// The rate that follows from the cells.
    pub fn current_fpr<W: Words + ?Sized>(self, isa: Isa, words: &W) -> f64 {
        libm::pow(
            Self::occupied(isa, words) as f64 / self.cells as f64,
            self.hashes.into(),
        )
    }

    /// The number of distinct keys that the cells suggest.
    pub fn estimated_len<W: Words + ?Sized>(self, isa: Isa, words: &W) -> u64 {
        let log_miss = f64::from(self.hashes) * libm::log1p(-1.0 / self.cells as f64);
        model::estimated_keys(self.cells, Self::occupied(isa, words), log_miss)
    }
}

/// Writes the methods of [`Geometry`](crate::Geometry) for a tuple struct around a [`Scatter`].
/// `$cells` is what the variant calls its cells, and `$insert` is its [`Update`].
#[macro_export]
macro_rules! scatter_methods {
    ($cells:literal, $insert:ty) => {
        fn sized_for(keys: u64, fpr: f64) -> Option<Self> {
            $crate::scatter::Scatter::sized_for(keys, fpr).map(Self)
        }

        fn from_fields(cells: u64, hashes: u32, layout: u8) -> Result<Self, $crate::Error> {
            $crate::Error::check_range("layout", layout.into(), 0..=0)?;
            $crate::scatter::Scatter::new($cells, cells, hashes).map(Self)
        }

        #[inline]
        fn cells(&self) -> u64 {
            self.0.cells()
        }

        #[inline]
        fn hashes(&self) -> u32 {
            self.0.hashes()
        }

        fn fpr(&self, keys: u64) -> f64 {
            self.0.fpr(keys)
        }

        fn current_fpr<W: $crate::words::Words + ?Sized>(
            &self,
            isa: $crate::Isa,
            words: &W,
        ) -> f64 {
            self.0.current_fpr(isa, words)
        }

        fn estimated_len<W: $crate::words::Words + ?Sized>(
            &self,
            isa: $crate::Isa,
            words: &W,
        ) -> u64 {
            self.0.estimated_len(isa, words)
        }

        #[inline(always)]
        fn contains<W>(&self, isa: $crate::Isa, words: &W, hash: u64) -> bool
        where
            W: $crate::words::Words + ?Sized,
        {
            self.0.contains(isa, words, hash)
        }

        fn contains_many<W: $crate::words::Words + ?Sized>(
            &self,
            isa: $crate::Isa,
            words: &W,
            hashes: &[u64],
            answers: &mut [bool],
        ) {
            self.0.contains_many(isa, words, hashes, answers);
        }

        #[inline(always)]
        fn insert(&self, isa: $crate::Isa, bytes: &mut [u8], hash: u64) -> bool {
            self.0.update::<$insert>(isa, bytes, hash)
        }

        fn insert_many(
            &self,
            isa: $crate::Isa,
            bytes: &mut [u8],
            hashes: &[u64],
            was_new: Option<&mut [bool]>,
        ) {
            self.0.update_many::<$insert>(isa, bytes, hashes, was_new);
        }
    };
}
