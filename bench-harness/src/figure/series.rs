//! The lines and points of a chart.

/// One line, or one set of points.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Whose data it is, usually a contender's name. It picks the colour and the marker, which
    /// stay the same through the whole report.
    pub subject: String,
    /// Its entry in the legend: the subject, perhaps with its layout and call.
    pub label: String,
    /// How it is drawn.
    pub stroke: Stroke,
    /// What this stroke means in this figure, such as `batch` or `exact model`, for the legend.
    /// Empty if it needs no explanation.
    pub meaning: String,
    /// The points, in the order in which a line joins them.
    pub points: Vec<Point>,
}

impl Series {
    /// Markers joined by a solid line.
    pub fn new(subject: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        let points = points.into_iter().collect();
        let subject = subject.into();
        Self {
            label: subject.clone(),
            subject,
            stroke: Stroke::Joined,
            meaning: String::new(),
            points,
        }
    }

    /// A series for each subject among some items.
    pub fn each<T>(
        items: impl IntoIterator<Item = T>,
        subject: impl Fn(&T) -> String,
        point: impl Fn(&T) -> Option<Point>,
    ) -> Vec<Self> {
        let subjects = crate::records::group_by(items, subject).into_iter();
        subjects
            .map(|(subject, own)| Self::new(subject, own.iter().filter_map(&point)))
            .collect()
    }

    /// The same data under another entry in the legend.
    #[must_use]
    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..self
        }
    }

    /// The same data in another stroke, with what that stroke means.
    #[must_use]
    pub fn drawn(self, stroke: Stroke, meaning: impl Into<String>) -> Self {
        Self {
            stroke,
            meaning: meaning.into(),
            ..self
        }
    }
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    /// Filled markers on a solid line.
    Joined,
    /// Hollow markers on a dashed line.
    JoinedDashed,
    /// Filled markers alone.
    Markers,
    /// Hollow markers alone.
    Hollow,
    /// A solid line alone.
    Line,
    /// A dashed line alone.
    Dashed,
    /// A dotted line alone.
    Dotted,
    /// Markers on tinted tiles, for a map in which all series together fill a grid.
    Tiles,
}

/// A value, perhaps with an interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// The horizontal position.
    pub x: f64,
    /// The value.
    pub y: f64,
    /// The ends of its error bar.
    pub interval: Option<(f64, f64)>,
}

impl Point {
    /// A point with no error bar.
    pub fn new(x: f64, y: f64) -> Self {
        Self {
            x,
            y,
            interval: None,
        }
    }

    /// The value, between the ends of its error bar.
    pub(crate) fn span(&self) -> [f64; 3] {
        span(self.y, self.interval)
    }

    /// The value and its interval, divided.
    #[must_use]
    pub fn over(self, divisor: f64) -> Self {
        let interval = self
            .interval
            .map(|(low, high)| (low / divisor, high / divisor));
        Self {
            x: self.x,
            y: self.y / divisor,
            interval,
        }
    }

    /// The same point with an error bar.
    #[must_use]
    pub fn within(self, low: f64, high: f64) -> Self {
        Self {
            interval: Some((low, high)),
            ..self
        }
    }
}

/// A value between the ends of its error bar, if it has one.
pub(super) fn span(value: f64, interval: Option<(f64, f64)>) -> [f64; 3] {
    let (low, high) = interval.unwrap_or((value, value));
    [low, value, high]
}
