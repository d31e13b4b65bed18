//! How the rate is shared out among the stages: the scalable filter's model.

use core::ops::RangeInclusive;

use maybeset_core::format::MAX_SECTIONS;
use maybeset_core::variant::Geometry;
use maybeset_core::variant::model::collision_fpr;
use maybeset_core::{Error, Target};

use crate::StageGeometry;

/// The share of the rate that is set aside for hash collisions. It costs 0.13 bits per key, and
/// allows a billion keys at a rate of 1e-9.
const COLLISION_SHARE: f64 = 1.0 / 16.0;

const GROWTH: RangeInclusive<f64> = 1.1..=16.0;
const TIGHTENING: RangeInclusive<f64> = 0.1..=0.99;

/// The stages that a scalable filter has or will have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    target: Target,
    growth: f64,
    tightening: f64,
}

/// What one stage is sized for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StagePlan {
    /// The keys that it stores before it closes.
    pub capacity: u64,
    /// Its share of the rate.
    pub fpr: f64,
}

impl StagePlan {
    /// The keys to size for. A key that already tests positive is not counted, so a stage has seen
    /// more keys than it stored: at most this many, at its final rate.
    pub(crate) fn offered(self) -> u64 {
        libm::ceil(self.capacity as f64 / (1.0 - self.fpr)) as u64
    }

    /// The smallest stage that keeps this plan.
    ///
    /// # Errors
    /// If it would pass the size limit.
    pub fn geometry<G: Geometry>(self) -> Result<G, Error> {
        self.sized_by(G::sized_for)
    }

    /// The smallest stage that keeps this plan, in a chain whose newest stage is `before`.
    pub(crate) fn geometry_after<G: StageGeometry>(self, before: &G) -> Result<G, Error> {
        self.sized_by(|keys, fpr| before.next_sized_for(keys, fpr))
    }

    fn sized_by<G>(self, sized_for: impl FnOnce(u64, f64) -> Option<G>) -> Result<G, Error> {
        let Self { capacity, fpr } = self;
        let geometry = fpr.is_normal().then(|| sized_for(self.offered(), fpr));
        geometry.flatten().ok_or(Error::TooLarge { capacity, fpr })
    }
}

impl Plan {
    pub(crate) fn new(target: Target, growth: f64, tightening: f64) -> Result<Self, Error> {
        target.rate_for_bits()?;
        for (name, value, range) in [
            ("growth", growth, GROWTH),
            ("tightening", tightening, TIGHTENING),
        ] {
            if !range.contains(&value) {
                return Err(Error::InvalidRatio {
                    name,
                    value,
                    min: *range.start(),
                    max: *range.end(),
                });
            }
        }
        let plan = Self {
            target,
            growth,
            tightening,
        };
        let Target { capacity, fpr } = target;
        if capacity.max(1) > plan.max_keys() {
            let floor = collision_fpr(capacity.max(1)) / COLLISION_SHARE;
            return Err(Error::BeyondHash {
                capacity,
                fpr,
                floor,
            });
        }
        Ok(plan)
    }

    /// The first capacity, and the rate that bounds the whole chain.
    pub fn target(&self) -> Target {
        self.target
    }

    /// How many times larger each stage is than the one before.
    pub fn growth(&self) -> f64 {
        self.growth
    }

    /// Each stage's rate over that of the one before.
    pub fn tightening(&self) -> f64 {
        self.tightening
    }

    /// The most keys for which a 64-bit hash keeps the rate: 2^60 times the rate.
    pub fn max_keys(&self) -> u64 {
        (self.target.fpr * COLLISION_SHARE / collision_fpr(1)) as u64
    }

    /// Stage number `index`, from 0. The rates are a geometric series that sums to the whole.
    pub fn stage(&self, index: usize) -> StagePlan {
        let first_fpr = self.target.fpr * (1.0 - COLLISION_SHARE) * (1.0 - self.tightening);
        let capacity = self.target.capacity.max(1) as f64 * libm::pow(self.growth, index as f64);
        StagePlan {
            capacity: libm::ceil(capacity) as u64,
            fpr: first_fpr * libm::pow(self.tightening, index as f64),
        }
    }

    /// The stages that `keys` distinct keys fill or begin.
    pub fn stages_for(&self, keys: u64) -> impl Iterator<Item = StagePlan> {
        (0..MAX_SECTIONS)
            .map(|index| self.stage(index))
            .scan(keys, |left, stage| {
                let needed = *left > 0;
                *left = left.saturating_sub(stage.capacity);
                needed.then_some(stage)
            })
    }

    /// An upper bound on the rate after `keys` distinct keys. Up to [`max_keys`](Self::max_keys) it
    /// is at most the target.
    pub fn bound(&self, keys: u64) -> f64 {
        let stages = self
            .stages_for(keys)
            .fold(0.0, |sum, stage| sum + stage.fpr);
        (stages
            .min(self.target.fpr * (1.0 - COLLISION_SHARE))
            .next_down()
            .max(0.0)
            + collision_fpr(keys))
        .min(1.0)
    }
}
