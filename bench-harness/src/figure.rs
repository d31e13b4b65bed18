//! Figures as data. Experiments say what to show, and one plotting layer decides how it looks.

mod chart;
mod series;

pub use self::chart::{Axis, Chart, Mark, Scale};
use self::series::span;
pub use self::series::{Point, Series, Stroke};

/// One SVG file: a grid of panels over one shared legend.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The file's name without `.svg`, starting with the experiment's: `throughput-by-k`.
    pub name: String,
    /// The title above the panels.
    pub title: String,
    /// What the reader needs to know, printed under the figure in the report.
    pub caption: String,
    /// The panels, row by row. Empty ones are left out, and so is a figure that has no others.
    pub panels: Vec<Panel>,
    /// Panels in a row; at most 3 fit well.
    pub columns: usize,
    /// Whether the panels show their values over one range, so that they can be compared.
    pub is_on_one_scale: bool,
}

impl Figure {
    /// A figure with up to three panels in a row, or two by two if there are four.
    pub fn new(
        name: impl Into<String>,
        title: impl Into<String>,
        caption: impl Into<String>,
        panels: impl IntoIterator<Item = impl Into<Panel>>,
    ) -> Self {
        let panels: Vec<Panel> = panels.into_iter().map(Into::into).collect();
        let columns = if panels.len() == 4 {
            2
        } else {
            panels.len().clamp(1, 3)
        };
        Self {
            name: name.into(),
            title: title.into(),
            caption: caption.into(),
            panels,
            columns,
            is_on_one_scale: false,
        }
    }

    /// The same figure with at most so many panels in a row.
    #[must_use]
    pub fn in_columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// The same figure with one range of values in all its panels.
    #[must_use]
    pub fn on_one_scale(self) -> Self {
        Self {
            is_on_one_scale: true,
            ..self
        }
    }
}

/// One plot of a figure.
#[derive(Clone, Debug)]
pub enum Panel {
    /// Lines and points.
    Chart(Chart),
    /// Horizontal bars.
    Bars(Bars),
    /// A grid of coloured values.
    Heat(HeatMap),
}

impl Panel {
    pub(crate) fn title(&self) -> &str {
        match self {
            Self::Chart(Chart { title, .. })
            | Self::Bars(Bars { title, .. })
            | Self::Heat(HeatMap { title, .. }) => title,
        }
    }

    pub(crate) fn has_data(&self) -> bool {
        match self {
            Self::Chart(chart) => chart.series.iter().any(|series| !series.points.is_empty()),
            Self::Bars(bars) => !bars.bars.is_empty(),
            Self::Heat(map) => !map.cells.is_empty(),
        }
    }

    /// Everything that its axis of values has to show.
    pub(crate) fn values(&self) -> Vec<f64> {
        let with_marks = |values: &mut dyn Iterator<Item = f64>, marks: &[Mark]| {
            values.chain(marks.iter().map(|mark| mark.at)).collect()
        };
        match self {
            Self::Chart(chart) => {
                let points = chart.series.iter().flat_map(|series| &series.points);
                with_marks(&mut points.flat_map(Point::span), &chart.y_marks)
            }
            Self::Bars(bars) => {
                let mut spans = bars
                    .bars
                    .iter()
                    .flat_map(|bar| span(bar.value, bar.interval));
                with_marks(&mut spans, &bars.marks)
            }
            Self::Heat(map) => map.cells.iter().map(|cell| cell.value).collect(),
        }
    }
}

/// Horizontal bars, one under another, each with its value written beside it.
#[derive(Clone, Debug)]
pub struct Bars {
    /// The panel's title; may be empty.
    pub title: String,
    /// The axis of the values. On a logarithmic one, bars are drawn as points.
    pub axis: Axis,
    /// The bars, from the top.
    pub bars: Vec<Bar>,
    /// Labelled vertical lines, such as a floor or a target.
    pub marks: Vec<Mark>,
}

impl Bars {
    /// Bars with no marks.
    pub fn new(title: impl Into<String>, axis: Axis, bars: impl IntoIterator<Item = Bar>) -> Self {
        Self {
            title: title.into(),
            axis,
            bars: bars.into_iter().collect(),
            marks: Vec::new(),
        }
    }

    /// The same bars with a vertical line at 1, where two things are equal.
    #[must_use]
    pub fn marked_at_one(mut self, label: &str) -> Self {
        self.marks.push(Mark::new(1.0, label));
        self
    }
}

/// One bar.
#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    /// The text to its left.
    pub label: String,
    /// Whose colour it takes, as in [`Series::subject`].
    pub subject: String,
    /// Its length.
    pub value: f64,
    /// The ends of its error bar.
    pub interval: Option<(f64, f64)>,
}

impl Bar {
    /// A bar with the value and the interval of a point.
    pub fn new(label: String, subject: &str, point: Point) -> Self {
        Self {
            label,
            subject: subject.to_owned(),
            value: point.y,
            interval: point.interval,
        }
    }
}

/// Positive values on a grid, coloured on a logarithmic scale.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// The panel's title; may be empty.
    pub title: String,
    /// What the columns vary.
    pub x_label: String,
    /// What the rows vary.
    pub y_label: String,
    /// What the colour means.
    pub value_label: String,
    /// What an outlined cell means.
    pub marked_label: String,
    /// The cells. Each distinct `x` is a column, and each distinct `y` a row.
    pub cells: Vec<HeatCell>,
}

/// One cell of a heat map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeatCell {
    /// Its column.
    pub x: f64,
    /// Its row.
    pub y: f64,
    /// Its value.
    pub value: f64,
    /// Whether it is outlined.
    pub marked: bool,
}

impl From<Chart> for Panel {
    fn from(chart: Chart) -> Self {
        Self::Chart(chart)
    }
}

impl From<Bars> for Panel {
    fn from(bars: Bars) -> Self {
        Self::Bars(bars)
    }
}

impl From<HeatMap> for Panel {
    fn from(map: HeatMap) -> Self {
        Self::Heat(map)
    }
}
