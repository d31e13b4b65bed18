//! An experiment's part of the report. All text is plain: the report escapes it.

use crate::figure::Figure;
use crate::records::Records;

/// What one experiment has to say.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The heading.
    pub title: String,
    /// A short paragraph on what was measured, and how.
    pub method: String,
    /// One-sentence results computed from the data, the most important first. They open the
    /// report, and the first also goes in the terminal's summary.
    pub findings: Vec<String>,
    /// Faults that make the run exit with an error, such as a false negative in one of our filters.
    pub failures: Vec<String>,
    /// The plots.
    pub figures: Vec<Figure>,
    /// The tables.
    pub tables: Vec<Table>,
    /// Results computed from the raw rows, to be written as CSV beside them.
    pub derived: Records,
}

/// A table of formatted values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// What the table shows.
    pub caption: String,
    /// The column headings.
    pub columns: Vec<String>,
    /// The rows, each with a value for every column.
    pub rows: Vec<Vec<String>>,
    /// Whether the terminal's closing summary prints the table too.
    pub in_summary: bool,
}

impl Table {
    /// A table with no rows yet.
    pub fn new(caption: impl Into<String>, columns: &[&str]) -> Self {
        Self {
            caption: caption.into(),
            columns: columns.iter().map(|&column| column.to_owned()).collect(),
            ..Self::default()
        }
    }
}
