//! Names at the right ends of a chart's lines.

use anyhow::Result;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, FAINT, Text, px};
use super::chart::Frame;
use super::palette::Palette;
use crate::contender::split_name;
use crate::figure::{Chart, Series, Stroke};
use crate::records::{greatest, groups};

const TEXT_SIZE: f64 = 11.0;
const ROW_HEIGHT: f64 = 12.0;

/// The label of a subject. A filter's parameters go on a second line.
fn lines(subject: &str) -> impl Iterator<Item = &str> {
    <[&str; 2]>::from(split_name(subject))
        .into_iter()
        .filter(|line| !line.is_empty())
}

/// The room that the labels need, beyond the margin that every chart has.
pub fn room(chart: &Chart) -> f64 {
    let drawn = chart
        .series
        .iter()
        .filter(|series| chart.labels_lines && !series.points.is_empty());
    let widths = drawn
        .flat_map(|series| lines(&series.subject))
        .map(|line| canvas::text_width(line, TEXT_SIZE) + 4.0);
    widths.fold(0.0, f64::max)
}

/// Writes the labels in the order in which the lines end, each with its line's marker.
pub fn draw(area: &Area<'_>, frame: &Frame<'_>, chart: &Chart, palette: &Palette) -> Result<()> {
    let end = |own: Vec<&'_ Series>| {
        let points = own
            .iter()
            .flat_map(|&series| series.points.iter().map(move |point| (point, series)));
        let shown = points.filter(|(point, _)| frame.x.covers(point.x) && frame.y.covers(point.y));
        let (point, series) = greatest(shown, |(point, _)| frame.spot(point.x, point.y).0.into())?;
        Some((
            frame.spot(point.x, point.y),
            series.subject.clone(),
            series.stroke,
        ))
    };
    let named = chart
        .series
        .iter()
        .filter(|series| chart.labels_lines && !series.subject.is_empty());
    let mut ends: Vec<_> = groups(named, |series| &series.subject)
        .into_iter()
        .filter_map(end)
        .collect();
    ends.sort_by_key(|(spot, ..)| spot.1);

    // Each label is pushed down clear of the one above, and then up clear of the one below.
    let height = |subject: &str| px(ROW_HEIGHT) * lines(subject).count() as i32;
    let (right, mut bottom) = frame.spot(f64::MAX, f64::MIN);
    let right = right.max(frame.spot(f64::MIN, f64::MIN).0);
    let (mut rows, mut top) = (Vec::new(), px(ROW_HEIGHT / 2.0));
    for (spot, subject, _) in &ends {
        rows.push(spot.1.max(top));
        top = spot.1.max(top) + height(subject);
    }
    for (row, (spot, subject, stroke)) in rows.into_iter().zip(&ends).rev() {
        bottom = row.min(bottom - height(subject));
        let at = (right + px(12.0), bottom);
        canvas::line(
            area,
            vec![*spot, (right, spot.1), at],
            FAINT,
            Stroke::Line,
            0.25,
        )?;
        canvas::marker(area, at, palette.look(subject), *stroke)?;
        for (line, y) in lines(subject).zip((bottom..).step_by(px(ROW_HEIGHT) as usize)) {
            Text::new(TEXT_SIZE)
                .anchored(HPos::Left)
                .draw(area, line, (at.0 + px(7.0), y))?;
        }
    }
    Ok(())
}
