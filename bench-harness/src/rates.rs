//! Measuring false-positive rates over independently seeded filters, and judging them.
//!
//! An experiment lists [`Cell`]s and hands them to [`measure`]. Its report reads them back as
//! [`outcomes`], each with its rate, its interval and its verdict.

mod cell;
mod present;
mod rows;
mod trial;
mod verdict;

pub use self::cell::{Cell, MOST_CELLS, entrants, fixed_k, planned, self_sizing};
pub use self::present::{rate_chart, verdict_section};
pub use self::rows::{CellRow, Observation, record};
pub use self::trial::measure;
pub use self::verdict::{Check, FAMILY_ALPHA, Outcome, RESOLUTION, Verdict, outcomes};
