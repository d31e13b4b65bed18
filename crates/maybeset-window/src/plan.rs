//! How the window is cut into generations and the rate is shared out: the window filter's model.

use core::ops::RangeInclusive;
use core::time::Duration;

use maybeset_blocked::Blocked;
use maybeset_core::variant::Geometry;
use maybeset_core::variant::model::{collision_fpr, power};
use maybeset_core::{Error, Summary, Target};

/// From a microsecond to 292 years. Even the shortest gives a clock that runs for 292,000 years.
const PERIOD_NANOS: RangeInclusive<u64> = 1_000..=1 << 63;

/// The share of the rate that a window of time sets aside for hash collisions, since it cannot know
/// how many keys it will hold.
const COLLISION_SHARE: f64 = 1.0 / 16.0;

/// The share of a generation's rate that is kept for bursts. It costs 0.7 bits per key at 1%.
const BURST_SHARE: f64 = 0.25;

/// Each burst stage's rate over that of the one before.
const TIGHTENING: f64 = 0.8;

/// Room for a sixteenth more keys than expected, so that chance alone seldom adds a stage.
fn with_headroom(keys: u64) -> u64 {
    keys.saturating_add(keys / 16)
}

/// A window, and the rate that bounds the whole ring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Plan {
    pub target: Target,
    /// Without one, the window is the last `target.capacity` inserts.
    pub period: Option<Duration>,
}

impl Plan {
    pub fn new(target: Target, period: Option<Duration>) -> Result<Self, Error> {
        if let Some(period) = period {
            let nanos = period.as_nanos().try_into().unwrap_or(u64::MAX);
            Error::check_range("the period in nanoseconds", nanos, PERIOD_NANOS)?;
        }
        let (plan, Target { capacity, fpr }) = (Self { target, period }, target);
        if !(fpr > 0.0 && fpr < 1.0) {
            return Err(Error::InvalidRate(fpr));
        }
        let floor = collision_fpr(plan.ring_capacity()) / period.map_or(1.0, |_| COLLISION_SHARE);
        if floor >= fpr {
            return Err(Error::BeyondHash {
                capacity,
                fpr,
                floor,
            });
        }
        Ok(plan)
    }

    /// Three, but a window of one or two inserts cannot be halved, and has one for each insert.
    pub fn generations(&self) -> usize {
        match self.period {
            None => self.target.capacity.clamp(1, 3) as usize,
            Some(_) => 3,
        }
    }

    /// The inserts in a generation or, in a window of time, the keys that its first stage takes.
    ///
    /// Half an odd number of inserts is rounded down: the ring turns only when the next insert
    /// comes, so it always has that one besides two whole generations.
    pub fn generation_capacity(&self) -> u64 {
        match self.period {
            None => self.target.capacity / 2,
            Some(_) => with_headroom(self.target.capacity.div_ceil(2)),
        }
        .max(1)
    }

    /// The first capacity of a generation that follows two with these numbers of keys. A load that
    /// lasts is met by one large stage, which is smaller and faster than a chain of them.
    pub fn capacity_after(&self, loads: [u64; 2]) -> u64 {
        match loads[0].min(loads[1]) {
            lasting if lasting > self.generation_capacity() => {
                // The loads leave out false positives, of which one stage has fewer than a chain.
                with_headroom((lasting as f64 / (1.0 - self.target.fpr / 3.0)) as u64)
            }
            _ => self.generation_capacity(),
        }
    }

    fn ring_capacity(&self) -> u64 {
        self.generation_capacity()
            .saturating_mul(self.generations() as u64)
    }

    /// The most keys at once for which a 64-bit hash keeps the rate of a window of time.
    pub fn max_keys(&self) -> u64 {
        (self.target.fpr * COLLISION_SHARE / collision_fpr(1)) as u64
    }

    /// The number of the half period that `now` is in, from 1.
    pub fn tick_at(&self, now: Duration) -> Option<u64> {
        let tick = 2 * now.as_nanos() / self.period?.as_nanos() + 1;
        Some(tick.try_into().unwrap_or(u64::MAX))
    }

    /// The rate of the stage at `position` in its generation.
    pub fn stage_fpr(&self, position: u32) -> f64 {
        if self.period.is_none() {
            // The inverse of 1 - (1 - rate)^generations, a little low so that it cannot round up.
            let ring = self.target.fpr - collision_fpr(self.ring_capacity());
            return -libm::expm1(libm::log1p(-ring) / self.generations() as f64) * (1.0 - 1e-12);
        }
        // The shares of the positions sum to 1, however many there are.
        let share = match position {
            0 => 1.0 - BURST_SHARE,
            _ => BURST_SHARE * (1.0 - TIGHTENING) * power(TIGHTENING, position - 1),
        };
        self.target.fpr * (1.0 - COLLISION_SHARE) / 3.0 * share
    }

    /// The smallest stage at `position` that keeps its rate with `capacity` keys.
    pub fn geometry(&self, position: u32, capacity: u64) -> Result<Blocked, Error> {
        let fpr = self.stage_fpr(position);
        // A window of time does not count a key that already tests positive, so a stage has seen
        // more keys than it stored.
        let offered = match self.period {
            None => capacity,
            Some(_) => libm::ceil(capacity as f64 / (1.0 - fpr)) as u64,
        };
        Blocked::sized_for(offered, fpr).ok_or(Error::TooLarge {
            capacity: self.target.capacity,
            fpr: self.target.fpr,
        })
    }

    /// The size and layout of the empty filter.
    pub fn summary(&self) -> Result<Summary, Error> {
        let generation = self.geometry(0, self.generation_capacity())?.summary();
        Ok((1..self.generations()).fold(generation, |ring, _| ring.then(generation)))
    }

    /// An upper bound on the rate after `keys` distinct keys, if the first stages are like `first`.
    ///
    /// In a window of inserts it is exact until the ring first forgets, and then stays at the rate
    /// of a full ring. In a window of time it holds however the keys arrive.
    pub fn bound(&self, first: &Blocked, keys: u64) -> f64 {
        if keys == 0 {
            return 0.0;
        }
        if self.period.is_some() {
            let stages = (self.target.fpr * (1.0 - COLLISION_SHARE)).next_down();
            return (stages + collision_fpr(keys)).min(1.0);
        }
        let (keys, capacity) = (keys.min(self.ring_capacity()), self.generation_capacity());
        let log_rejects = |keys| libm::log1p(-first.fpr(keys));
        let full = (0..keys / capacity).map(|_| log_rejects(capacity));
        let log_all_reject = full.sum::<f64>() + log_rejects(keys % capacity);
        (collision_fpr(keys) - libm::expm1(log_all_reject)).min(1.0)
    }
}
