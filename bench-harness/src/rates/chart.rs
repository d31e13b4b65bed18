//! Rates drawn against their models.

use super::Outcome;
use super::verdict::point;
use crate::figure::{Axis, Bar, Chart, Point, Scale, Series, Stroke};
use crate::format;
use crate::records::group_by;

/// This many false positives fix a rate to 5%. A cell that expects fewer is drawn from its bits.
const ENOUGH_TO_DRAW: f64 = 1537.0;

impl Outcome {
    /// The rate that the queries met over the model, with its 95% interval.
    pub fn ratio_bar(&self, label: String) -> Option<Bar> {
        Some(Bar::new(
            label,
            &self.cell.contender,
            self.point(0.0).over(self.cell.model?),
        ))
    }

    /// The rate with its 95% interval: from the queries if they were enough, or else from the
    /// bits. The stroke tells which.
    pub(crate) fn drawn(&self, x: f64) -> (Stroke, Point) {
        let is_suspect = self.query_check.is_some_and(|check| check.rejected);
        let is_scarce = self.best_rate().value() * (self.count.trials as f64) < ENOUGH_TO_DRAW;
        match self.bits_rate {
            Some(bits) if is_scarce && !is_suspect => (Stroke::Hollow, point(x, &bits)),
            _ => (Stroke::Markers, self.point(x)),
        }
    }
}

/// Measured rates against their models, over a panel of their ratios.
pub fn rate_chart(
    title: &str,
    x_axis: Axis,
    outcomes: &[&Outcome],
    x: impl Fn(&Outcome) -> f64,
) -> Chart {
    let (mut rates, mut ratios) = (Vec::new(), Vec::new());
    for (name, cells) in group_by(outcomes.iter().copied(), |outcome| &outcome.cell.contender) {
        let is_bound = cells[0].cell.grows;
        let label = format::label(name, cells.iter().map(|each| &each.cell.layout));
        for (stroke, meaning) in [
            (Stroke::Markers, "measured by queries"),
            (Stroke::Hollow, "measured from the bits"),
            if is_bound {
                (Stroke::Dotted, "upper bound")
            } else {
                (Stroke::Line, "exact model")
            },
            (Stroke::Dashed, "textbook formula"),
        ] {
            let point = |each: &Outcome| match stroke {
                Stroke::Dotted | Stroke::Line => Some(Point::new(x(each), each.cell.model?)),
                Stroke::Dashed => Some(Point::new(
                    x(each),
                    each.cell.textbook.filter(|_| !is_bound)?,
                )),
                _ => Some(each.drawn(x(each)))
                    .filter(|drawn| drawn.0 == stroke)
                    .map(|drawn| drawn.1),
            };
            let series = |points: Vec<Point>| {
                Series::new(name, points)
                    .drawn(stroke, meaning)
                    .labelled(&label)
            };
            rates.push(series(
                cells.iter().filter_map(|each| point(each)).collect(),
            ));
            if !matches!(stroke, Stroke::Line | Stroke::Dotted) {
                ratios.push(series(
                    cells
                        .iter()
                        .filter_map(|each| Some(point(each)?.over(each.cell.model?)))
                        .collect(),
                ));
            }
        }
    }
    let has_ratios = ratios.iter().any(|series| !series.points.is_empty());
    let ratio = has_ratios.then(|| (Scale::Linear.axis("ratio to model"), ratios));
    Chart {
        ratio,
        ..Chart::new(title, x_axis, Scale::Log.axis("false-positive rate"), rates)
    }
}
