//! k probes anywhere in m cells: what the classic and counting filters share.

use core::cell::Cell;

use crate::model::{self, MAX_HASHES};
use crate::pipeline::{CHUNK, distance, each_hash, run_ahead, with_scratch};
use crate::sizing::{MAX_CELLS, cells_and_hashes};
use crate::words::{Words, count_ones};
use crate::{Error, Isa, Prefetcher, reduce, with_simd};

/// A multiplier that does well in the spectral test (Steele and Vigna 2022).
const MULTIPLIER: u64 = 0xf135_7aea_2e62_a9c5;

/// The hash for the next probe; only its high bits are of use. Stepping by a second hash instead
/// (a + i b) costs as much, and gives a 2,000-bit filter five times its rate.
#[inline(always)]
pub const fn remix(hash: u64) -> u64 {
    hash.wrapping_mul(MULTIPLIER)
}

/// A single lookup tests this many probes before it branches. A miss is usually known after two,
/// but the wrong guess on that branch costs more than the other six, whose loads overlap.
const PROBES_PER_BRANCH: u32 = 8;

/// Batches shorter than this are looked up key by key, since each round ends in a wrong guess.
const WORTH_ROUNDS: usize = 48;

/// `cells` cells of `WIDTH` bits each, packed from the low end of little-endian words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scatter<const WIDTH: u64> {
    cells: u64,
    hashes: u32,
}

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// The bits of one cell.
    pub const MASK: u64 = (1 << WIDTH) - 1;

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

    /// Calls `visit` with each cell of `hash`. A cell can come up twice.
    #[inline(always)]
    pub fn for_each_cell(self, mut hash: u64, mut visit: impl FnMut(u64)) {
        for _ in 0..self.hashes {
            visit(reduce(hash, self.cells));
            hash = remix(hash);
        }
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

    /// Whether the next `probes` cells of `hash` are all in use. Steps `hash` past them.
    #[inline(always)]
    fn probe<W: Words + ?Sized>(self, words: &W, hash: &mut u64, probes: u32) -> bool {
        let mut all = 1;
        for _ in 0..probes {
            let (index, shift) = Self::locate(reduce(*hash, self.cells));
            let cell = words.word(index) >> shift;
            all &= if WIDTH == 1 {
                cell
            } else {
                u64::from(cell & Self::MASK != 0)
            };
            *hash = remix(*hash);
        }
        all != 0
    }

    /// Whether every cell of `hash` is in use.
    #[inline(always)]
    pub fn contains<W: Words + ?Sized>(self, words: &W, mut hash: u64) -> bool {
        let mut left = self.hashes;
        while left > PROBES_PER_BRANCH {
            if !self.probe(words, &mut hash, PROBES_PER_BRANCH) {
                return false;
            }
            left -= PROBES_PER_BRANCH;
        }
        self.probe(words, &mut hash, left)
    }

    /// Calls `step` on each hash in order, with all of its cells prefetched.
    #[inline(always)]
    fn each_hash(
        self,
        (prefetcher, bytes): (Prefetcher, usize),
        hashes: &[u64],
        answers: Option<&mut [bool]>,
        step: impl FnMut(u64) -> bool,
    ) {
        each_hash(
            hashes,
            answers,
            distance(bytes, self.hashes),
            #[inline(always)]
            |hash| self.for_each_cell(hash, |cell| prefetcher.fetch(Self::byte_of(cell))),
            step,
        );
    }

    /// Lets `step` change `bytes` for each hash in order, with all of its cells prefetched.
    #[inline(always)]
    pub fn update_each(
        self,
        bytes: &mut [u8],
        hashes: &[u64],
        answers: Option<&mut [bool]>,
        step: impl Fn(&mut [u8], u64) -> bool,
    ) {
        let storage = (bytes.prefetcher(), bytes.len());
        self.each_hash(
            storage,
            hashes,
            answers,
            #[inline(always)]
            |hash| step(bytes, hash),
        );
    }

    /// [`contains`](Self::contains) for each hash.
    pub fn contains_many<W>(self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized,
    {
        if hashes.len() < WORTH_ROUNDS {
            return with_simd!(isa, _ => self.each_hash(
                (words.prefetcher(), words.byte_len()),
                hashes,
                Some(answers),
                #[inline(always)]
                |hash| self.contains(words, hash),
            ));
        }
        with_scratch(hashes.len(), |states| {
            with_scratch(hashes.len(), |owners| {
                with_simd!(isa, _ => {
                    for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
                        self.probe_in_rounds(words, hashes, answers, (states, owners));
                    }
                });
            });
        });
    }

    /// Probes all keys a little, drops the rejected ones without a branch, and goes round again.
    /// Leaving each key at its first clear cell would be a wrong guess on every miss.
    #[inline(always)]
    fn probe_in_rounds<W: Words + ?Sized>(
        self,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
        (states, owners): (&mut [u64], &mut [u16]),
    ) {
        let mut alive = hashes.len();
        states[..alive].copy_from_slice(hashes);
        for (owner, index) in owners.iter_mut().zip(0..) {
            *owner = index;
        }
        let distance = distance(words.byte_len(), 1);
        let mut done = 0;
        while done < self.hashes && alive > 0 {
            let (states, owners) = (&mut states[..alive], &mut owners[..alive]);
            // Out of cache each probe is a trip to memory, so none is made before it is needed.
            // In cache, dropping keys costs as much as a probe, and after four few misses are left.
            let wanted = if distance > 0 {
                1
            } else if done < 4 {
                2
            } else {
                4
            };
            let probes = (self.hashes - done).min(wanted);
            alive = match probes {
                1 => self.round::<1, W>(words, states, owners, distance),
                2 => self.round::<2, W>(words, states, owners, 0),
                3 => self.round::<3, W>(words, states, owners, 0),
                _ => self.round::<4, W>(words, states, owners, 0),
            };
            done += probes;
        }
        answers.fill(false);
        for &owner in &owners[..alive] {
            answers[usize::from(owner)] = true;
        }
    }

    /// Moves the keys that pass `PROBES` more probes to the front, and counts them.
    #[inline(always)]
    fn round<const PROBES: u32, W: Words + ?Sized>(
        self,
        words: &W,
        states: &mut [u64],
        owners: &mut [u16],
        distance: usize,
    ) -> usize {
        let states = Cell::from_mut(states).as_slice_of_cells();
        let prefetcher = words.prefetcher();
        let mut kept = 0;
        run_ahead(
            states.len(),
            distance,
            #[inline(always)]
            |index| prefetcher.fetch(Self::byte_of(reduce(states[index].get(), self.cells))),
            #[inline(always)]
            |index| {
                let mut state = states[index].get();
                let passed = self.probe(words, &mut state, PROBES);
                states[kept].set(state);
                owners[kept] = owners[index];
                kept += usize::from(passed);
            },
        );
        kept
    }

    /// The number of cells that are not zero.
    pub fn occupied<W: Words + ?Sized>(isa: Isa, words: &W) -> u64 {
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

/// Writes the methods of [`Geometry`](crate::Geometry) that only read, for a tuple struct around a
/// [`Scatter`]. `$cells` is what the variant calls its cells.
#[macro_export]
macro_rules! scatter_methods {
    ($cells:literal) => {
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

        #[inline]
        fn contains(&self, _: $crate::Isa, bytes: &[u8], hash: u64) -> bool {
            self.0.contains(bytes, hash)
        }

        fn contains_many(
            &self,
            isa: $crate::Isa,
            bytes: &[u8],
            hashes: &[u64],
            answers: &mut [bool],
        ) {
            self.0.contains_many(isa, bytes, hashes, answers);
        }
    };
}
