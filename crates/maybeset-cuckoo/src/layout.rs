//! The size of the table, and where a key goes in it.

use core::hint::select_unpredictable;
use core::ops::RangeInclusive;

use maybeset_core::kernel::packed::reduce_small;
use maybeset_core::variant::model::collision_fpr;
use maybeset_core::variant::sizing::{MAX_CELLS, smallest};
use maybeset_core::variant::{LINE_BITS, LINE_BYTES};
use maybeset_core::{Error, Summary, Target};

use crate::model::exact_fpr;

/// Slots in a bucket.
pub(crate) const SLOTS: u32 = 4;

/// The widths of a fingerprint. Shorter ones give a bucket so few partners that a large table does
/// not fill.
const WIDTHS: RangeInclusive<u32> = 6..=32;

/// The share of slots in use at capacity. Four-slot buckets can reach 98%, but each point past this
/// one costs many more moves than it saves in space.
const LOAD: f64 = 0.94;

/// At this rate the widest fingerprints already leave nearly half of the slots empty.
const LOWEST_FPR: f64 = 1e-9;

/// The most buckets that an insert visits to make room. Each offers four ways out.
pub(crate) const MAX_MOVES: u64 = 128;

/// The golden ratio, as a fraction of 2^64.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// `kernel::reduce` without its check, since no range here is zero.
#[inline(always)]
fn reduce(hash: u64, range: u64) -> u64 {
    ((u128::from(hash) * u128::from(range)) >> 64) as u64
}

/// A fingerprint, and one of the two buckets that may hold it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub bucket: u64,
    pub fingerprint: u64,
}

/// The bits at which a key's two buckets start, and then its fingerprint.
pub(crate) type Located = [u64; 3];

/// The number of buckets, which is even, and the width of a fingerprint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub buckets: u64,
    pub bits: u32,
    /// The largest fingerprint. Zero marks an empty slot, so this is also their number.
    pub largest: u64,
    /// The lowest bit of each slot of a bucket, the highest, and all of its bits.
    pub masks: [u128; 3],
}

impl Layout {
    pub fn new(buckets: u64, bits: u32) -> Result<Self, Error> {
        let widths = u64::from(*WIDTHS.start())..=u64::from(*WIDTHS.end());
        Error::check_range("the width of a fingerprint", bits.into(), widths)?;
        let largest = (1 << bits) - 1;
        // The second limit lets a class be numbered in 64 bits.
        let most = (MAX_CELLS / u64::from(SLOTS * bits)).min(u64::MAX / largest);
        Error::check_range("the number of buckets", buckets, 2..=most)?;
        Error::check_range("the number of buckets modulo 2", buckets % 2, 0..=0)?;
        let lows: u128 = (0..SLOTS).map(|slot| 1 << (slot * bits)).sum();
        Ok(Self {
            buckets,
            bits,
            largest,
            masks: [lows, lows << (bits - 1), lows * u128::from(largest)],
        })
    }

    /// The smallest table that takes the capacity and keeps the rate. A fingerprint that is a bit
    /// too short can still win, in a table that is left emptier.
    pub fn sized_for(target @ Target { capacity, fpr }: Target) -> Result<Self, Error> {
        let (rate, keys) = (target.rate_for_bits()?, capacity.max(1));
        if fpr < LOWEST_FPR {
            let lowest = LOWEST_FPR;
            return Err(Error::BeyondFingerprint { fpr, lowest });
        }
        // Small tables fill less evenly, so they get more spare slots.
        let count = keys as f64;
        let slots = (count / LOAD).max(count + 3.0 * libm::sqrt(count));
        let pairs_for_keys = libm::ceil(slots / f64::from(2 * SLOTS)) as u64;
        let with_width = |bits| {
            let guess = count / rate / libm::exp2(f64::from(bits));
            let pairs = smallest(guess, MAX_CELLS, rate, |pairs| {
                exact_fpr(2 * pairs, bits, keys)
            })?;
            Self::new(2 * pairs.max(pairs_for_keys), bits).ok()
        };
        // A pair of buckets has eight slots to match, which costs three bits.
        let usual = libm::ceil(3.0 - libm::log2(rate)) as u32;
        let widths = (usual - 2..=usual).map(|bits| bits.clamp(*WIDTHS.start(), *WIDTHS.end()));
        let best = widths.filter_map(with_width).min_by_key(Self::used_bits);
        // Classes come from the hash, and each is two of its at most 2^64 places.
        let floor = 3.0 * collision_fpr(keys);
        best.ok_or(if fpr < 2.0 * floor {
            Error::BeyondHash {
                capacity,
                fpr,
                floor,
            }
        } else {
            Error::TooLarge { capacity, fpr }
        })
    }

    #[inline]
    pub fn slots(&self) -> u64 {
        self.buckets * u64::from(SLOTS)
    }

    /// Whether a bucket fits 64 bits.
    #[inline(always)]
    pub fn is_narrow(&self) -> bool {
        self.bits <= 16
    }

    pub fn used_bits(&self) -> u64 {
        self.slots() * u64::from(self.bits)
    }

    /// With 128 spare bits, so that the last bucket can be read as a whole word too.
    pub fn size_in_bytes(&self) -> u64 {
        (self.used_bits() + 128).div_ceil(LINE_BITS) * LINE_BYTES as u64
    }

    pub fn summary(&self) -> Summary {
        Summary {
            bytes: self.size_in_bytes(),
            cells: self.slots(),
            hashes: 2,
            layout: Summary::fingerprint_layout(self.bits),
            stages: 1,
            cache_lines: 2,
        }
    }

    /// Whether so many slots are in use, 31 in 32, that looking for a free one is not worth its time.
    #[inline]
    pub fn is_crowded(&self, occupied: u64) -> bool {
        occupied >= self.slots() - self.slots() / 32
    }

    /// The key's fingerprint and first bucket. Scaled to the number of buckets, the hash has the
    /// bucket as its whole part and the fingerprint in its fraction.
    #[inline(always)]
    pub fn place(&self, hash: u64) -> Place {
        self.place_by(hash, reduce)
    }

    /// The same fingerprint in its other bucket. The two buckets add up to an odd number, so they are
    /// never the same one.
    #[inline(always)]
    pub fn partner(&self, place: Place) -> Place {
        self.partner_by(place, reduce)
    }

    #[inline(always)]
    fn place_by(&self, hash: u64, reduce: impl Fn(u64, u64) -> u64) -> Place {
        Place {
            bucket: reduce(hash, self.buckets),
            fingerprint: 1 + reduce(hash.wrapping_mul(self.buckets), self.largest),
        }
    }

    #[inline(always)]
    fn partner_by(&self, place: Place, reduce: impl Fn(u64, u64) -> u64) -> Place {
        // One multiplication would space the sums evenly, and moves would stay among few buckets.
        let mixed = place.fingerprint.wrapping_mul(MULTIPLIER);
        let sum = reduce((mixed ^ mixed >> 32).wrapping_mul(MULTIPLIER), self.buckets) | 1;
        let other = sum.wrapping_sub(place.bucket);
        Place {
            bucket: select_unpredictable(
                sum < place.bucket,
                other.wrapping_add(self.buckets),
                other,
            ),
            ..place
        }
    }

    /// The bit that a bucket starts at.
    #[inline(always)]
    pub fn position(&self, bucket: u64) -> u64 {
        bucket * u64::from(self.bits * SLOTS)
    }

    /// The positions of a key's two buckets, and its fingerprint.
    #[inline(always)]
    pub fn locate(&self, hash: u64) -> Located {
        self.locate_by(hash, reduce)
    }

    #[inline(always)]
    fn locate_by(&self, hash: u64, reduce: impl Fn(u64, u64) -> u64 + Copy) -> Located {
        let place = self.place_by(hash, reduce);
        let partner = self.partner_by(place, reduce);
        [
            self.position(place.bucket),
            self.position(partner.bucket),
            place.fingerprint,
        ]
    }

    /// [`locate`](Self::locate) for each hash, into three columns, in a loop that vectorises.
    #[inline(always)]
    pub fn locate_many(self, hashes: &[u64], [first, second, fingerprints]: [&mut [u64]; 3]) {
        let rows = first.iter_mut().zip(second).zip(fingerprints).zip(hashes);
        let is_small = self.buckets <= u32::MAX.into();
        for (((first, second), fingerprint), &hash) in rows {
            [*first, *second, *fingerprint] = if is_small {
                self.locate_by(
                    hash,
                    #[inline(always)]
                    |hash, range| reduce_small(hash, range as u32),
                )
            } else {
                self.locate(hash)
            };
        }
    }

    /// The number of a place's class, which its partner shares. The overflow table holds these.
    pub fn class(&self, place: Place) -> u64 {
        place.bucket.min(self.partner(place).bucket) * self.largest + (place.fingerprint - 1)
    }

    /// A place of this class.
    pub fn place_of_class(&self, class: u64) -> Place {
        Place {
            bucket: class / self.largest,
            fingerprint: class % self.largest + 1,
        }
    }
}
