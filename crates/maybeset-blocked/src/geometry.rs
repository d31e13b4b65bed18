use core::ops::Range;

use fearless_simd::Simd;
use maybeset_classic::model::textbook_bits;
use maybeset_core::format::Variant;
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::words::{Words, combine, count_ones};
use maybeset_core::variant::model::estimated_keys;
use maybeset_core::variant::sizing::{MAX_CELLS, smallest};
use maybeset_core::variant::{BitGeometry, Geometry, LINE_BITS};
use maybeset_core::variant::{MergeGeometry, Unpadded};
use maybeset_core::{Error, PastCapacity, Profile};

use crate::free::Free;
use crate::kernel::Kernels;
use crate::lanes::{Laned, Lanes4x64, Lanes8x64, Lanes16x32};
use crate::multi_line::{MOST_LINES_PER_KEY, MultiLine};
use crate::{BlockedBuilder, Layout, model};
use maybeset_core::variant::LINE_BYTES;

const MAX_HASHES: u32 = 16;

/// The lowest rate that a line of a multi-line filter is asked to keep. Down to here, the filter
/// takes at most 1.11 times the space of a classic one.
const LOWEST_RATE_PER_LINE: f64 = 7.5e-4;

/// The geometry of a blocked filter: its lines, k and layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocked {
    lines: u64,
    hashes: u32,
    layout: Layout,
    /// In the other layouts, one region with nothing in it.
    regions: MultiLine,
}

/// Evaluates `$body` with `$pattern` bound to the kernels of the geometry's layout.
macro_rules! with_pattern {
    ($geometry:expr, $pattern:ident => $body:expr) => {
        match $geometry.layout() {
            Layout::Lanes8x64 => with_pattern!(@ Laned::<_, 64>(Lanes8x64), $pattern => $body),
            Layout::Lanes16x32 => with_pattern!(@ Laned::<_, 64>(Lanes16x32), $pattern => $body),
            Layout::Lanes4x64 => with_pattern!(@ Laned::<_, 32>(Lanes4x64), $pattern => $body),
            Layout::Free => with_pattern!(@ Free { hashes: $geometry.hashes }, $pattern => $body),
            Layout::MultiLine => with_pattern!(@ $geometry.regions, $pattern => $body),
        }
    };
    (@ $value:expr, $pattern:ident => $body:expr) => {{
        let $pattern = $value;
        $body
    }};
}

/// [`with_pattern`] for one key, where a jump through a table would be a sixth of the time. It tests
/// for the layout of most rates first.
macro_rules! with_likely_pattern {
    ($geometry:expr, $pattern:ident => $body:expr) => {
        if $geometry.layout == Layout::Lanes8x64 {
            with_pattern!(@ Laned::<_, 64>(Lanes8x64), $pattern => $body)
        } else {
            // Hidden, or the compiler would put the test back into the table.
            let layout = core::hint::black_box($geometry.layout);
            with_pattern!(Self { layout, ..*$geometry }, $pattern => $body)
        }
    };
}

impl Blocked {
    pub(crate) fn new(bits: u64, hashes: u32, layout: Layout) -> Result<Self, Error> {
        Error::check_range("bits", bits, 1..=MAX_CELLS)?;
        let (least, most) = match layout.lanes() {
            Some(lanes) => (lanes, lanes),
            None if layout == Layout::Free => (1, MAX_HASHES),
            None => {
                // The nearest multiple of 8 that is in range is the only one that will do.
                let whole_lines = hashes.clamp(16, 8 * MOST_LINES_PER_KEY).next_multiple_of(8);
                (whole_lines, whole_lines)
            }
        };
        Error::check_range("hashes", hashes.into(), least.into()..=most.into())?;
        let geometry = Self::at_least(bits.div_ceil(LINE_BITS), hashes, layout);
        Error::check_range("bits", geometry.cells(), 1..=MAX_CELLS).map(|_| geometry)
    }

    fn at_least(lines: u64, hashes: u32, layout: Layout) -> Self {
        let (lines, regions) = if layout == Layout::MultiLine {
            let regions = MultiLine::at_least(lines, hashes / 8);
            (regions.regions * regions.region_lines() as u64, regions)
        } else {
            (
                lines,
                MultiLine {
                    regions: 1,
                    part_lines: 0,
                    parts: 1,
                },
            )
        };
        Self {
            lines,
            hashes,
            layout,
            regions,
        }
    }

    /// The fewest lines, and then the fewest probes, that keep `fpr` at `keys` in this layout.
    pub(crate) fn sized_with(layout: Layout, keys: u64, fpr: f64) -> Option<Self> {
        let with_hashes = |hashes| {
            // Only whole steps are tried, since sizes between them are rounded up.
            let step = Self::at_least(1, hashes, layout).lines;
            let of = |steps| Self::at_least(steps * step, hashes, layout);
            let guess = 1.1 * textbook_bits(keys, fpr) / (step * LINE_BITS) as f64;
            let most = MAX_CELLS / LINE_BITS / step / 256 * 256;
            smallest(guess, most, fpr, |steps| of(steps).fpr(keys)).map(of)
        };
        if let Some(lanes) = layout.lanes() {
            return with_hashes(lanes);
        } else if layout == Layout::MultiLine {
            let lines = libm::ceil(libm::log(fpr) / libm::log(LOWEST_RATE_PER_LINE)) as u32;
            return with_hashes(8 * lines.clamp(2, MOST_LINES_PER_KEY));
        }
        // Uneven loads put the best k at or below the classic one, so walk down from there.
        let mut best = with_hashes((libm::ceil(-libm::log2(fpr)) as u32).clamp(1, MAX_HASHES))?;
        while best.hashes > 1
            && Self::at_least(best.lines, best.hashes - 1, layout).fpr(keys) <= fpr
        {
            best = with_hashes(best.hashes - 1)?;
        }
        Some(best)
    }

    /// Where a key's bits go within its line.
    #[inline(always)]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Whether `words` has `hash`, which is unlikely. It reads a second line only if the first passes.
    #[inline(always)]
    pub fn contains_unlikely<W: Words + ?Sized>(&self, isa: Isa, words: &W, hash: u64) -> bool {
        if self.layout == Layout::MultiLine {
            self.regions.contains_unlikely(isa, words, hash)
        } else {
            self.contains(isa, words, hash)
        }
    }

    /// The number of 64-byte lines.
    pub fn lines(&self) -> u64 {
        self.lines
    }

    #[inline(always)]
    fn blocks(&self) -> u64 {
        self.lines * (LINE_BITS / self.layout.block_bits())
    }

    #[inline(always)]
    fn bytes(&self) -> usize {
        self.lines as usize * LINE_BYTES
    }
}

impl Geometry for Blocked {
    type Builder = BlockedBuilder;
    const PROFILE: Profile = Profile {
        variant: Variant::Blocked,
        purpose: "speed",
        cell_name: "bits",
        past_capacity: PastCapacity::RateRises,
    };
    const CELL_BITS: u64 = 1;

    fn sized_for(keys: u64, fpr: f64) -> Option<Self> {
        Self::sized_with(Layout::for_rate(fpr), keys, fpr)
    }

    fn from_fields(cells: u64, hashes: u32, layout: u8) -> Result<Self, Error> {
        let code = Error::check_range("layout", layout.into(), 0..=Layout::ALL.len() as u64 - 1)?;
        Self::new(cells, hashes, Layout::ALL[code as usize])
    }

    fn cells(&self) -> u64 {
        self.lines * LINE_BITS
    }

    #[inline]
    fn hashes(&self) -> u32 {
        self.hashes
    }

    fn layout_code(&self) -> u8 {
        self.layout as u8
    }

    fn layout_name(&self) -> Option<&'static str> {
        Some(self.layout.name())
    }

    #[inline]
    fn lines_per_key(&self) -> u32 {
        self.regions.parts
    }

    fn occupied<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> u64 {
        count_ones(isa, words, |word| word)
    }

    fn fpr(&self, keys: u64) -> f64 {
        let (blocks, bits) = (self.blocks(), self.layout.block_bits());
        match self.layout.lanes() {
            Some(lanes) => model::salted_lanes_fpr(blocks, lanes, bits / u64::from(lanes), keys),
            None if self.layout == Layout::MultiLine => {
                let MultiLine {
                    regions,
                    part_lines,
                    parts,
                } = self.regions;
                model::multi_line_fpr(regions, parts, part_lines.into(), keys)
            }
            None => model::free_fpr(blocks, bits, self.hashes, keys),
        }
    }

    fn current_fpr<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> f64 {
        with_pattern!(self, pattern => pattern.current_fpr(isa, words))
    }

    // The classic formula would read low: a key's bits are not independent of each other.
    fn estimated_len<W: Words + ?Sized>(&self, isa: Isa, words: &W) -> u64 {
        let (k, bits) = (f64::from(self.hashes), self.layout.block_bits() as f64);
        let covered = match self.layout {
            Layout::Free => -libm::expm1(k * libm::log1p(-1.0 / bits)),
            _ => k / bits,
        };
        let log_miss = libm::log1p(-covered / self.blocks() as f64);
        estimated_keys(self.cells(), self.occupied(isa, words), log_miss)
    }

    #[inline(always)]
    fn contains<W: Words + ?Sized>(&self, isa: Isa, words: &W, hash: u64) -> bool {
        with_likely_pattern!(self, pattern => pattern.contains(isa, words, hash))
    }

    fn contains_many<W>(&self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized,
    {
        with_pattern!(self, pattern => pattern.contains_many(isa, words, hashes, answers));
    }

    #[inline(always)]
    fn insert(&self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        with_likely_pattern!(self, pattern => pattern.insert(isa, bytes, hash))
    }

    fn insert_many(
        &self,
        isa: Isa,
        bytes: &mut [u8],
        hashes: &[u64],
        was_new: Option<&mut [bool]>,
    ) {
        with_pattern!(self, pattern => pattern.insert_many(isa, bytes, hashes, was_new));
    }
}

impl MergeGeometry for Blocked {
    fn union(isa: Isa, into: &mut [u8], from: &[u8]) {
        combine(isa, into, from, |into, from| into | from);
    }
}

impl Unpadded for Blocked {}

impl BitGeometry for Blocked {
    #[inline(always)]
    fn for_each_position(&self, hash: u64, visit: impl FnMut(u64)) {
        with_pattern!(self, pattern => pattern.for_each_position(hash, self.cells(), visit));
    }

    #[inline(always)]
    fn for_each_line(&self, hash: u64, visit: impl FnMut(usize)) {
        with_likely_pattern!(self, pattern => pattern.for_each_line(hash, self.bytes(), visit));
    }

    #[inline(always)]
    fn for_each_word<S: Simd>(&self, simd: S, hash: u64, visit: impl FnMut(usize, u64)) {
        with_likely_pattern!(self, pattern => pattern.for_each_word(simd, hash, self.bytes(), visit));
    }

    fn part_alignment(&self) -> Option<usize> {
        Some(self.regions.region_lines().max(1) * LINE_BYTES)
    }

    fn insert_part(&self, isa: Isa, part: &mut [u8], range: Range<usize>, hashes: &[u64]) {
        let total = self.size_in_bytes() as usize;
        with_pattern!(self, pattern => pattern.insert_part(isa, part, range, total, hashes));
    }
}

#[cfg(target_has_atomic = "64")]
impl maybeset_core::variant::shared::SharedGeometry for Blocked {
    const COPY_STOPS_WRITERS: bool = false;

    #[inline(always)]
    fn insert_shared(&self, isa: Isa, shared: crate::shared::Shared<'_>, hash: u64) -> bool {
        with_likely_pattern!(self, pattern => crate::shared::insert(pattern, isa, shared, hash))
    }

    fn insert_many_shared(
        &self,
        isa: Isa,
        shared: crate::shared::Shared<'_>,
        hashes: &[u64],
        was_new: Option<&mut [bool]>,
    ) {
        with_pattern!(self, pattern => crate::shared::insert_many(pattern, isa, shared, hashes, was_new));
    }
}
