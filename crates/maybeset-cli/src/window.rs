//! Filters that forget: the value of `--window`, and the clock that expires keys.

use std::fmt;
use std::time::{Duration, UNIX_EPOCH};

use maybeset::prelude::*;
use maybeset::variant::Stored;
use maybeset_input::parse_count;

use crate::text;

/// September 2001. A filter whose time is earlier does not count from the Unix epoch.
const EARLIEST_UNIX_TIME: Duration = Duration::from_secs(1_000_000_000);

/// How long a key is remembered.
#[derive(Clone, Copy, PartialEq)]
pub enum Window {
    Keys(u64),
    Time(Duration),
}

impl Window {
    /// Reads a count such as `1M`, or a time such as `24h`.
    pub fn parse(word: &str) -> Result<Self, String> {
        match (parse_count(word), humantime::parse_duration(word)) {
            (Ok(0), _) | (_, Ok(Duration::ZERO)) => Err("a window cannot be empty".into()),
            (Ok(_), _) if word.trim_end().ends_with('m') => {
                Err("write min for minutes, or M for millions".into())
            }
            (Ok(keys), _) => Ok(Self::Keys(keys)),
            (_, Ok(period)) => Ok(Self::Time(period)),
            _ => Err("expected a count such as 1M, or a time such as 30min, 24h or 7d".into()),
        }
    }

    /// None for a filter that never forgets.
    pub fn of(filter: &AnyFilter) -> Option<Self> {
        let target = filter.target().filter(|_| filter.kind().expires)?;
        Some((filter.period()).map_or(Self::Keys(target.capacity.max(1)), Self::Time))
    }

    pub fn keys(self) -> Option<u64> {
        match self {
            Self::Keys(keys) => Some(keys),
            Self::Time(_) => None,
        }
    }

    pub fn period(self) -> Option<Duration> {
        match self {
            Self::Keys(_) => None,
            Self::Time(period) => Some(period),
        }
    }

    /// The value of `--window` that gives it.
    pub fn word(self) -> String {
        match self {
            Self::Keys(keys) => keys.to_string(),
            Self::Time(period) => {
                let word = humantime::format_duration(period).to_string();
                let minutes = if word.ends_with('m') { "in" } else { "" };
                word.replace(' ', "") + minutes
            }
        }
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Keys(keys) => write!(f, "the last {} keys", text::count(keys)),
            Self::Time(_) => write!(f, "the last {}", self.word()),
        }
    }
}

/// The system's time, from the Unix epoch.
pub fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Tells the time to a filter that expires keys.
pub fn advance(filter: &mut AnyFilter, now: Duration) {
    if let Some(filter) = filter.as_expire() {
        filter.advance_to(now);
    }
}

/// Whether a program made the filter on another clock than the system's, such as its uptime.
pub fn has_own_clock(filter: &mut AnyFilter) -> bool {
    let expiry = filter.as_expire().and_then(|filter| filter.next_expiry());
    expiry.is_some_and(|expiry| expiry < EARLIEST_UNIX_TIME.min(now()))
}

/// How long a filter whose clock is far ahead of the system's will forget nothing.
pub fn pause(filter: &mut AnyFilter) -> Option<Duration> {
    let filter = filter.as_expire()?;
    let wait = filter.next_expiry()?.saturating_sub(now());
    (wait > filter.period()?).then_some(wait)
}

/// Expires keys by the system's time, unless that would misread the filter's clock and forget them
/// all.
pub fn keep_time(filter: &mut AnyFilter) {
    if !has_own_clock(filter) {
        advance(filter, now());
    }
}

/// The inserts, repeats included, that a window of keys still remembers.
pub fn inserts_held(filter: &AnyFilter) -> Option<u64> {
    Window::of(filter)?.keys()?;
    let sections = filter.header().sections;
    Some(sections.iter().map(|section| section.keys).sum())
}
