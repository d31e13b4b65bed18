//! Charts, their axes and their marks.

use super::{Series, Stroke};

/// Lines and points on two axes.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The panel's title; may be empty.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The data.
    pub series: Vec<Series>,
    /// Labelled vertical lines, such as cache sizes. Those outside the data are left out.
    pub x_marks: Vec<Mark>,
    /// Labelled horizontal lines, such as a target. The axis stretches to show them.
    pub y_marks: Vec<Mark>,
    /// A low panel underneath, on the same horizontal axis, with a line at 1.
    pub ratio: Option<(Axis, Vec<Series>)>,
    /// Whether each subject is named at the right end of its line.
    pub labels_lines: bool,
}

impl Chart {
    /// A chart with no marks and no ratio panel.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis, series: Vec<Series>) -> Self {
        let title = title.into();
        Self {
            title,
            x,
            y,
            series,
            x_marks: Vec::new(),
            y_marks: Vec::new(),
            ratio: None,
            labels_lines: false,
        }
    }

    /// The same chart with each subject named at the end of its line, unless they are too many.
    #[must_use]
    pub fn with_line_labels(self) -> Self {
        let subjects = crate::records::groups(&self.series, |series| &series.subject).len();
        Self {
            labels_lines: subjects <= 16,
            ..self
        }
    }

    /// The same chart with a labelled horizontal line.
    #[must_use]
    pub fn marked(mut self, mark: impl Into<Option<Mark>>) -> Self {
        self.y_marks.extend(mark.into());
        self
    }

    /// Leaves out every series of this stroke.
    pub fn drop_stroke(&mut self, stroke: Stroke) {
        let ratios = self.ratio.iter_mut().map(|(_, series)| series);
        for all in ratios.chain([&mut self.series]) {
            all.retain(|series| series.stroke != stroke);
        }
    }

    /// The series of the chart, then those of its ratio panel.
    pub fn all_series(&self) -> impl Iterator<Item = &Series> {
        self.series
            .iter()
            .chain(self.ratio.iter().flat_map(|(_, series)| series))
    }
}

/// A labelled line across a chart.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// Where it crosses its axis.
    pub at: f64,
    /// A word or two.
    pub label: String,
}

impl Mark {
    /// A line with this label, which may be empty.
    pub fn new(at: f64, label: impl Into<String>) -> Self {
        let label = label.into();
        Self { at, label }
    }

    /// A line at a target rate.
    pub fn target(rate: f64) -> Self {
        Self::new(rate, format!("target {}", crate::format::rate(rate)))
    }
}

/// An axis. Its range comes from the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The quantity and its unit: `time per key (ns)`.
    pub label: String,
    /// How values are spaced and written.
    pub scale: Scale,
}

/// How an axis spaces and writes its values. Logarithmic scales leave out values of zero or less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Evenly, over the range of the data.
    Linear,
    /// Evenly, from zero.
    FromZero,
    /// Logarithmically, with ticks at powers of ten.
    Log,
    /// As `Log`, with the highest value first. It is for a horizontal axis.
    LogFalling,
    /// Logarithmically, with ticks at powers of two.
    Log2,
    /// As `Log2`, written as KiB, MiB and GiB.
    Bytes,
}

impl Scale {
    /// An axis of this scale: `Scale::Log.axis("time per key (ns)")`.
    pub fn axis(self, label: impl Into<String>) -> Axis {
        Axis {
            label: label.into(),
            scale: self,
        }
    }
}
