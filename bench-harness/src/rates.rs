//! Measuring false-positive rates over independently seeded filters, and judging them.
//!
//! An experiment lists [`Cell`]s and hands them to [`measure`]. Its report reads them back as
//! [`outcomes`], each with its rate, its interval and its verdict.

mod cell;
mod chart;
mod churn;
mod present;
mod rows;
mod trial;
mod verdict;

pub use self::cell::{Cell, planned, self_sizing};
pub use self::chart::rate_chart;
pub(crate) use self::churn::Churn;
pub(crate) use self::present::keeping_target;
pub use self::present::verdict_section;
pub use self::rows::{CellRow, Observation, record};
pub use self::trial::measure;
pub use self::verdict::{Check, Outcome, Verdict, outcomes};
