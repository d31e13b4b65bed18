//! The size of the table, and a key's slots in it.

use maybeset_core::kernel::packed::bits_at;
use maybeset_core::variant::model::collision_fpr;
use maybeset_core::variant::{LINE_BITS, LINE_BYTES};
use maybeset_core::{Error, Summary, Target, split_mix};

use crate::model::exact_fpr;

const WIDEST: u32 = 32;

/// Two offsets into a segment are cut from the low 36 bits of a hash.
const LONGEST_SEGMENT_BITS: u32 = 18;

/// Peeling numbers the slots in 32 bits, and these keys leave it a margin.
const MOST_KEYS: u64 = 3_500_000_000;

/// The golden ratio, as a fraction of 2^64.
pub(crate) const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash that attempt number `attempt` to peel uses. Distinct hashes stay distinct. The first attempt
/// nearly always works, so most filters never pay for the mixing.
#[inline(always)]
pub(crate) fn scrambled(hash: u64, attempt: u64) -> u64 {
    if attempt == 0 {
        hash
    } else {
        split_mix(hash, attempt)
    }
}

/// The table's slots, of which a segment has a power of two, and their width.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// The slots that can be a key's first: all but those of the last two segments.
    pub starts: u64,
    pub segment: u64,
    pub bits: u32,
}

impl Layout {
    pub fn new(slots: u64, segment: u64, bits: u32) -> Result<Self, Error> {
        Error::check_range("the width of a fingerprint", bits.into(), 1..=WIDEST.into())?;
        Error::check_range("a segment's length", segment, 1..=1 << LONGEST_SEGMENT_BITS)?;
        Error::check_range(
            "the ones in a segment's length",
            segment.count_ones().into(),
            1..=1,
        )?;
        Error::check_range("the number of slots", slots, 3 * segment..=u32::MAX.into())?;
        Error::check_range("the slots past the last segment", slots % segment, 0..=0)?;
        Ok(Self {
            starts: slots - 2 * segment,
            segment,
            bits,
        })
    }

    /// The first width that keeps the rate, in a table that nearly always peels.
    pub fn sized_for(target @ Target { capacity, fpr }: Target) -> Result<Self, Error> {
        target.rate_for_bits()?;
        Error::check_range("the number of keys", capacity, 0..=MOST_KEYS)?;
        // The model is an average over seeds. The second term holds each single filter to the rate.
        let rate = |bits| {
            (exact_fpr(bits, capacity) + collision_fpr(capacity)).max(exact_fpr(bits, u64::MAX))
        };
        let lowest = rate(WIDEST);
        let bits = (1..=WIDEST).find(|&bits| rate(bits) <= fpr);
        let bits = bits.ok_or(Error::BeyondFingerprint { fpr, lowest })?;

        // Graf and Lemire fitted formulas of this form to experiments. Short lists need a larger
        // share of spare slots.
        let keys = capacity.max(2) as f64;
        let segment_bits = (libm::log(keys) / libm::log(3.33) + 2.11) as u32;
        let segment = 1 << segment_bits.min(LONGEST_SEGMENT_BITS);
        let slots_per_key = (0.875 + 0.25 * libm::log(1e6) / libm::log(keys)).max(1.125);
        let segments = ((keys * slots_per_key) as u64).div_ceil(segment).max(3);
        Self::new(segments * segment, segment, bits)
    }

    pub fn with_another_segment(self) -> Result<Self, Error> {
        Self::new(self.slots() + self.segment, self.segment, self.bits)
    }

    pub fn slots(&self) -> u64 {
        self.starts + 2 * self.segment
    }

    pub fn used_bits(&self) -> u64 {
        self.slots() * u64::from(self.bits)
    }

    /// With 64 spare bits, so that the last slot can be read as a whole word too.
    pub fn size_in_bytes(&self) -> u64 {
        (self.used_bits() + 64).div_ceil(LINE_BITS) * LINE_BYTES as u64
    }

    pub fn summary(&self) -> Summary {
        Summary {
            bytes: self.size_in_bytes(),
            cells: self.slots(),
            hashes: 3,
            layout: Summary::fingerprint_layout(self.bits),
            stages: 1,
            cache_lines: 3,
        }
    }

    /// One slot in each of three segments in a row. The first rises with the hash, so sorted hashes
    /// sweep the table from one end to the other.
    #[inline(always)]
    pub fn slots_of(&self, hash: u64) -> [usize; 3] {
        let first = (u128::from(hash) * u128::from(self.starts)) >> 64;
        self.slots_from(first as u64, hash)
            .map(|slot| slot as usize)
    }

    #[inline(always)]
    pub fn slots_from(&self, first: u64, hash: u64) -> [u64; 3] {
        let within = self.segment - 1;
        let second = (first + self.segment) ^ (hash >> LONGEST_SEGMENT_BITS & within);
        [first, second, (first + 2 * self.segment) ^ (hash & within)]
    }

    #[inline(always)]
    pub fn fingerprint(&self, hash: u64) -> u64 {
        hash.wrapping_mul(MULTIPLIER) >> (64 - self.bits)
    }

    /// The bit that a slot starts at.
    #[inline(always)]
    pub fn position(&self, slot: u64) -> u64 {
        u64::from(slot as u32) * u64::from(self.bits)
    }

    /// The bits in which the fingerprint of `hash` differs from the low ones of `sum`.
    #[inline(always)]
    pub fn difference(&self, hash: u64, sum: u64) -> u64 {
        (sum ^ self.fingerprint(hash)) & u64::MAX >> (64 - self.bits)
    }

    /// Zero if the slots of `hash` give its fingerprint, and otherwise the bits in which they differ.
    #[inline(always)]
    pub fn mismatch(&self, table: &[u8], hash: u64) -> u64 {
        let [a, b, c] = self.slots_of(hash);
        // The commonest widths are whole bytes, which take no shifts.
        match self.bits {
            8 => u64::from(table[a] ^ table[b] ^ table[c]) ^ hash.wrapping_mul(MULTIPLIER) >> 56,
            16 => {
                let read = |slot: usize| u16::from_le_bytes(table.as_chunks().0[slot]);
                u64::from(read(a) ^ read(b) ^ read(c)) ^ hash.wrapping_mul(MULTIPLIER) >> 48
            }
            _ => {
                let read = |slot: usize| bits_at(table, self.position(slot as u64));
                self.difference(hash, read(a) ^ read(b) ^ read(c))
            }
        }
    }
}
