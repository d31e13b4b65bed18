//! The ring of generations, and how it turns.

use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use maybeset_core::format::{Stored, Variant};
use maybeset_core::variant::{Geometry, Lines, Shape};
use maybeset_core::{
    Describe, Error, Expire, Filter, KeyHasher, PastCapacity, Profile, Summary, calls,
};

use crate::WindowBuilder;
use crate::plan::Plan;
use crate::stage::{Stage, load};

/// A Bloom filter that forgets: "seen in the last million inserts", or "in the last 24 hours".
///
/// A key that was inserted within the window is always present, and inserting it again renews it.
/// It is forgotten after one and a half windows at the latest. The rate asked for bounds the whole
/// filter at all times.
///
/// Needs the `window` feature of `maybeset`.
///
/// # A window of inserts
///
/// `new` makes a filter of fixed size whose window is its capacity. Every insert counts, repeats
/// too.
///
/// ```
/// use maybeset::WindowFilter;
///
/// let mut recent = WindowFilter::new(1_000, 1e-9)?;
/// recent.insert_iter(0..5_000);
/// assert!(recent.contains(&4_000) && !recent.contains(&3_499));
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// # A window of time
///
/// With a [`period`](WindowBuilder::period), the capacity is only the number of distinct keys to
/// expect in that time. When more come in half a period than half the capacity, the filter takes
/// more memory and keeps its rate. It gives that memory back within two periods of the burst's end.
///
/// ```
/// use std::time::Duration;
/// use maybeset::WindowFilter;
///
/// const HOUR: Duration = Duration::from_secs(3_600);
/// let mut today = WindowFilter::builder().period(24 * HOUR).capacity(1_000).fpr(0.001).build()?;
/// today.advance_to(100 * HOUR);
/// today.insert("ada");
/// today.advance_to(124 * HOUR);
/// assert!(today.contains("ada"));
/// today.advance_to(136 * HOUR);
/// assert!(!today.contains("ada"));
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// If the memory for a burst is refused, or the filter holds 2^60 times its rate in keys,
/// `try_insert` refuses new keys and `insert` lets the rate rise. A window of inserts never refuses.
#[derive(Clone)]
pub struct WindowFilter<S = Lines> {
    pub(crate) plan: Plan,
    pub(crate) hasher: KeyHasher,
    /// The stages of every generation, oldest first. Only the last takes inserts.
    pub(crate) stages: Vec<Stage<S>>,
    /// Where the newest generation starts in `stages`.
    pub(crate) newest: usize,
    /// The half period that the newest generation is for, or 0 until the first time is given.
    pub(crate) tick: u64,
    /// After memory was refused, the keys that `insert` lets the last stage reach before it asks again.
    pub(crate) overfill_to: u64,
}

impl<S: AsRef<[u8]>> WindowFilter<S> {
    calls!(lookup: "WindowFilter", "WindowFilter::from_keys([\"ada\"], 0.01)?");
    calls!(save: "WindowFilter", "WindowFilter::from_keys([\"ada\"], 0.01)?");

    /// The window's length in time, unless it is a number of inserts.
    pub fn period(&self) -> Option<Duration> {
        self.plan.period
    }

    /// An empty filter with the same settings, seed and time.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn empty_like(&self) -> Result<WindowFilter, Error> {
        Ok(WindowFilter {
            tick: self.tick,
            ..WindowFilter::empty(self.plan, self.hasher)?
        })
    }

    /// The stages of each generation, oldest first.
    pub(crate) fn generations(&self) -> impl DoubleEndedIterator<Item = &[Stage<S>]> {
        self.stages.chunk_by(|_, next| next.position > 0)
    }

    #[inline(always)]
    pub(crate) fn last(&self) -> &Stage<S> {
        &self.stages[self.stages.len() - 1]
    }
}

impl WindowFilter {
    calls!(new: "WindowFilter");

    /// A builder, for a window of time, a seed or another hash.
    pub fn builder() -> WindowBuilder {
        WindowBuilder::default()
    }

    calls!(insert: "WindowFilter", "WindowFilter::new(1_000, 0.01)?");
    calls!(try_insert: "WindowFilter", "WindowFilter::new(1_000, 0.01)?");

    /// Tells the filter the time, and forgets the keys that have expired. Call it before inserts and
    /// lookups, since the filter reads no clock. A window of inserts takes no notice.
    ///
    /// `now` can count from any moment. For a filter that is saved, pick one that outlives the
    /// process, such as the Unix epoch. The first call only sets the clock, so keys that were
    /// inserted before it count as inserted then. An earlier time than the latest changes nothing,
    /// and a jump of any length costs no more than `clear`.
    ///
    /// ```
    /// use std::time::{Duration, UNIX_EPOCH};
    /// use maybeset::WindowFilter;
    ///
    /// let minute = Duration::from_secs(60);
    /// let mut seen = WindowFilter::builder().period(minute).capacity(1_000).fpr(0.01).build()?;
    /// seen.advance_to(UNIX_EPOCH.elapsed()?);
    /// assert!(seen.insert("ada"));
    /// seen.advance_to(Duration::ZERO);
    /// assert!(seen.contains("ada"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn advance_to(&mut self, now: Duration) {
        let Some(tick) = self.plan.tick_at(now).filter(|&tick| tick > self.tick) else {
            return;
        };
        match tick - self.tick {
            _ if self.tick == 0 => {}
            1 => {
                let loads = [0, 1].map(|age| self.generations().nth_back(age).map_or(0, load));
                self.turn(self.plan.capacity_after(loads));
            }
            turns => self.turn_idle(turns),
        }
        self.tick = tick;
    }

    calls!(load: "WindowFilter", "WindowFilter::from_keys([\"ada\"], 0.01)?");

    pub(crate) fn empty(plan: Plan, hasher: KeyHasher) -> Result<Self, Error> {
        let capacity = plan.generation_capacity();
        let shape = Shape::new(plan.geometry(0, capacity)?, hasher);
        let stages =
            (0..plan.generations()).map(|_| Ok(Stage::new(shape.build()?, 0, capacity, 0)));
        Ok(Self {
            plan,
            hasher,
            stages: stages.collect::<Result<_, Error>>()?,
            newest: plan.generations() - 1,
            tick: 0,
            overfill_to: 0,
        })
    }

    /// Empties the oldest generation, and makes it the newest, with one stage for `capacity` keys.
    pub(crate) fn turn(&mut self, capacity: u64) {
        let oldest = self.generations().next().map_or(1, <[_]>::len);
        self.stages.drain(1..oldest);
        self.stages.rotate_left(1);
        (self.newest, self.overfill_to) = (self.stages.len() - 1, 0);

        let stage = &mut self.stages[self.newest];
        // If memory is refused the old stage will do, since any size keeps the rate.
        if stage.capacity != capacity
            && let Ok(resized) = Stage::empty(&self.plan, self.hasher, 0, capacity)
        {
            *stage = resized;
        } else {
            stage.filter.clear();
            stage.keys = 0;
        }
    }

    /// Lets `turns` generations pass in which no key came.
    pub(crate) fn turn_idle(&mut self, turns: u64) {
        for _ in 0..turns.min(self.plan.generations() as u64) {
            self.turn(self.plan.generation_capacity());
        }
    }

    /// Doubles the capacity of the newest generation, by one more stage.
    pub(crate) fn grow(&mut self) -> Result<(), Error> {
        let generation = &self.stages[self.newest..];
        let capacity = generation.iter().map(|stage| stage.capacity).sum();
        let stage = Stage::empty(&self.plan, self.hasher, generation.len() as u32, capacity)?;
        self.stages.push(stage);
        self.overfill_to = 0;
        Ok(())
    }
}

impl Expire for WindowFilter {
    fn period(&self) -> Option<Duration> {
        self.period()
    }

    fn next_expiry(&self) -> Option<Duration> {
        let period = self.plan.period.filter(|_| self.tick > 0)?;
        let nanos = (u128::from(self.tick) * period.as_nanos()).div_ceil(2);
        Some(Duration::from_nanos_u128(
            nanos.min(Duration::MAX.as_nanos()),
        ))
    }

    fn advance_to(&mut self, now: Duration) {
        self.advance_to(now);
    }
}

impl<S: AsRef<[u8]>> Describe for WindowFilter<S> {
    const PROFILE: Profile = Profile {
        variant: Variant::Window,
        purpose: "forgetting old keys",
        cell_name: "bits",
        past_capacity: PastCapacity::Forgets,
    };

    fn summary(&self) -> Summary {
        let stages = self.stages.iter().map(|stage| stage.geometry().summary());
        stages.reduce(Summary::then).expect("a ring has a stage")
    }

    fn fill(&self) -> f64 {
        let set = |stage: &Stage<S>| stage.filter.fill() * stage.geometry().cells() as f64;
        self.stages.iter().map(set).sum::<f64>() / self.summary().cells as f64
    }
}

impl<S: AsRef<[u8]>, T: AsRef<[u8]>> PartialEq<WindowFilter<T>> for WindowFilter<S> {
    fn eq(&self, other: &WindowFilter<T>) -> bool {
        self.header() == other.header() && self.payloads() == other.payloads()
    }
}

// A target rate is never NaN.
impl<S: AsRef<[u8]>> Eq for WindowFilter<S> {}

impl<S> fmt::Debug for WindowFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WindowFilter")
            .field("target", &self.plan.target)
            .field("period", &self.plan.period)
            .field("hasher", &self.hasher)
            .field("stages", &self.stages.len())
            .finish_non_exhaustive()
    }
}
