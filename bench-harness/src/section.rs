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

/// A column of a table: its heading, and its value for each item.
pub type Column<'a, T> = (&'a str, &'a dyn Fn(&T) -> String);

impl Section {
    /// A section with a heading and its paragraph on method, and nothing else yet.
    pub fn new(title: &str, method: &str) -> Self {
        Self::default().titled(title, method)
    }

    /// The same section with a heading and its paragraph on method.
    #[must_use]
    pub fn titled(self, title: &str, method: &str) -> Self {
        Self {
            title: title.to_owned(),
            method: method.to_owned(),
            ..self
        }
    }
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

    /// A table with a row for each item. A column that is empty in every row is left out.
    pub fn of<T>(caption: impl Into<String>, items: &[T], columns: &[Column<'_, T>]) -> Self {
        let mut table = Self {
            rows: vec![Vec::new(); items.len()],
            ..Self::new(caption, &[])
        };
        for (heading, value) in columns {
            table.push_column(heading, items.iter().map(value));
        }
        table
    }

    /// Adds a column with a value for each row, unless all the values are empty.
    pub fn push_column(&mut self, heading: &str, values: impl Iterator<Item = String>) {
        let values: Vec<String> = values.collect();
        if values.iter().any(|value| !value.is_empty()) {
            self.columns.push(heading.to_owned());
            self.rows
                .iter_mut()
                .zip(values)
                .for_each(|(row, value)| row.push(value));
        }
    }

    /// Whether a column holds numbers, which line up on the right.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        let mut values = self.rows.iter().filter_map(|row| row.get(column));
        values.all(|value| !value.starts_with(char::is_alphabetic))
    }
}
