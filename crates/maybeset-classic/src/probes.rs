//! k probes anywhere in m cells. The classic filter's cells are bits, and the counting filter's are
//! counters.

use core::fmt::{self, Debug};
use core::marker::PhantomData;

use maybeset_core::kernel::Isa;
use maybeset_core::kernel::words::{Words, count_ones};
use maybeset_core::variant::model::estimated_keys;
use maybeset_core::variant::sizing::MAX_CELLS;
use maybeset_core::variant::{CountingGeometry, Geometry, MergeGeometry};
use maybeset_core::{Error, Profile};

use crate::Update;
use crate::model::{MAX_HASHES, cells_and_hashes, exact_fpr};

/// What a probe lands on. A cell is in use if it is not zero.
pub trait Cell: Copy + Eq + Debug + Send + Sync + 'static {
    /// The filter's builder.
    type Builder: Default;

    /// What an insert does to a cell.
    type Insert: Update;

    /// The filter's code in files, and what tools say of it.
    const PROFILE: Profile;

    /// The width: 1, 2, 4 or 8.
    const BITS: u64;

    /// The cells of a byte in the union of two filters.
    fn union(left: u8, right: u8) -> u8;
}

/// A cell that counts, so that an insert can be undone.
pub trait CountingCell: Cell {
    /// What a removal does to a cell.
    type Remove: Update;
}

/// The geometry of m cells, packed from the low end of little-endian words, and k probes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Probes<C> {
    pub(crate) cells: u64,
    pub(crate) k: u32,
    pub(crate) cell: PhantomData<C>,
}

impl<C: Cell> Probes<C> {
    /// The bits of one cell.
    pub(crate) const MASK: u64 = (1 << C::BITS) - 1;

    /// The geometry with this m and k.
    ///
    /// # Errors
    /// If either is out of range.
    pub fn new(cells: u64, k: u32) -> Result<Self, Error> {
        Error::check_range(C::PROFILE.cell_name, cells, 1..=MAX_CELLS)?;
        Error::check_range("hashes", k.into(), 1..=MAX_HASHES.into())?;
        Ok(Self {
            cells,
            k,
            cell: PhantomData,
        })
    }

    /// The index of the word that holds `cell`, and the cell's shift in it.
    #[inline(always)]
    pub fn locate(cell: u64) -> (usize, u64) {
        (
            (cell / (64 / C::BITS)) as usize,
            cell.wrapping_mul(C::BITS) % 64,
        )
    }

    /// The offset of the byte that holds `cell`.
    #[inline(always)]
    pub fn byte_of(cell: u64) -> usize {
        (cell / (8 / C::BITS)) as usize
    }
}

impl<C: Cell> Geometry for Probes<C> {
    type Builder = C::Builder;
    const PROFILE: Profile = C::PROFILE;
    const CELL_BITS: u64 = C::BITS;

    fn sized_for(keys: u64, fpr: f64) -> Option<Self> {
        cells_and_hashes(keys, fpr).and_then(|(cells, k)| Self::new(cells, k).ok())
    }

    fn from_fields(cells: u64, hashes: u32, layout: u8) -> Result<Self, Error> {
        Error::check_range("layout", layout.into(), 0..=0)?;
        Self::new(cells, hashes)
    }

    #[inline]
    fn cells(&self) -> u64 {
        self.cells
    }

    #[inline]
    fn hashes(&self) -> u32 {
        self.k
    }

    #[inline]
    fn lines_per_key(&self) -> u32 {
        self.k
    }

    fn occupied<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> u64 {
        count_ones(isa, words, |word| {
            (0..C::BITS).fold(0, |any, bit| any | word >> bit) & (u64::MAX / Self::MASK)
        })
    }

    fn fpr(&self, keys: u64) -> f64 {
        exact_fpr(self.cells, self.k, keys)
    }

    fn current_fpr<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> f64 {
        libm::pow(
            self.occupied(isa, words) as f64 / self.cells as f64,
            self.k.into(),
        )
    }

    fn estimated_len<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> u64 {
        let log_miss = f64::from(self.k) * libm::log1p(-1.0 / self.cells as f64);
        estimated_keys(self.cells, self.occupied(isa, words), log_miss)
    }

    #[inline(always)]
    fn contains<W: Words + ?Sized>(&self, isa: Isa, words: &W, hash: u64) -> bool {
        self.contains_one(isa, words, hash)
    }

    fn contains_many<W>(&self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized,
    {
        self.contains_batch(isa, words, hashes, answers);
    }

    #[inline(always)]
    fn insert(&self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        self.update::<C::Insert>(isa, bytes, hash)
    }

    fn insert_many(
        &self,
        isa: Isa,
        bytes: &mut [u8],
        hashes: &[u64],
        was_new: Option<&mut [bool]>,
    ) {
        self.update_many::<C::Insert>(isa, bytes, hashes, was_new);
    }
}

impl<C: Cell> MergeGeometry for Probes<C> {
    fn union(isa: Isa, into: &mut [u8], from: &[u8]) {
        maybeset_core::kernel::words::combine(isa, into, from, C::union);
    }
}

impl<C: CountingCell> CountingGeometry for Probes<C> {
    #[inline(always)]
    fn remove(&self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        self.update::<C::Remove>(isa, bytes, hash)
    }

    fn remove_many(
        &self,
        isa: Isa,
        bytes: &mut [u8],
        hashes: &[u64],
        removed: Option<&mut [bool]>,
    ) {
        self.update_many::<C::Remove>(isa, bytes, hashes, removed);
    }
}

impl<C: Cell> Debug for Probes<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Probes")
            .field(C::PROFILE.cell_name, &self.cells)
            .field("k", &self.k)
            .finish()
    }
}
