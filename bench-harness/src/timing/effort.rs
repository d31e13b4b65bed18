//! How long to time.

use std::time::Duration;

use crate::settings::Preset;

/// How long to time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// The fewest passes of each task, of which the median is reported.
    pub rounds: u32,
    /// More rounds follow until an operation has had this long. A shared machine changes speed
    /// within milliseconds, and many short turns give every filter the same share of each speed.
    pub patience: Duration,
    /// A pass goes on for about this long, making and checking keys included.
    pub pass: Duration,
}

impl Effort {
    /// The shortest passes, for checking answers without caring for the times.
    pub fn least(rounds: u32) -> Self {
        Self {
            rounds,
            patience: Duration::ZERO,
            pass: Duration::ZERO,
        }
    }
}

impl From<Preset> for Effort {
    fn from(preset: Preset) -> Self {
        Self {
            rounds: preset.pick(5, 9),
            patience: Duration::from_millis(preset.pick(60, 400)),
            pass: Duration::from_micros(preset.pick(500, 1000)),
        }
    }
}
