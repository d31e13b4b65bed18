//! Measuring false-positive rates over independently seeded filters, and judging them.
//!
//! An experiment lists [`Cell`]s and hands them to [`measure`]. Its report reads them back as
//! [`outcomes`], each with its rate, its interval and its verdict.

mod cell;
mod present;
mod rows;
mod trial;
mod verdict;

pub use self::cell::{Cell, entrants, planned, self_sizing};
pub(crate) use self::cell::{MOST_CELLS, fixed_k};
pub(crate) use self::present::keeping_target;
pub use self::present::{rate_chart, verdict_section};
pub use self::rows::{CellRow, Observation, record};
pub use self::trial::measure;
pub use self::verdict::{Check, Outcome, Verdict, outcomes};
