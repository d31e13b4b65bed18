//! Lines and points between axes, with a ratio panel underneath.

use anyhow::Result;
use plotters::coord::cartesian::Cartesian2d;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, FAINT, GRID, INK, MARKER_RADIUS, Spot, Text, px};
use super::labels;
use super::palette::{Palette, colour};
use super::ruler::Ruler;
use crate::figure::{Chart, Mark, Point, Scale, Series, Stroke};
use crate::records::group_by;

pub const RATIO_HEIGHT: f64 = 120.0;
/// Room under a frame for its tick labels and its axis label.
pub const FOOT: f64 = 46.0;
/// Room over a frame for the labels of its vertical marks.
pub const HEAD: f64 = 14.0;
/// The least room left of a frame, for its tick labels and its axis label.
const LEFT: f64 = 60.0;

/// Draws the chart with a vertical axis that covers `values`.
pub fn draw(area: &Area<'_>, chart: &Chart, values: Vec<f64>, palette: &Palette) -> Result<()> {
    let whole = area;
    let area = &whole.margin(0, 0, 0, px(labels::room(chart)));
    let (width, height) = area.dim_in_pixel();
    let xs = chart
        .all_series()
        .flat_map(|series| &series.points)
        .map(|point| point.x);
    let tick_room = if chart.x.scale == Scale::Bytes {
        72.0
    } else {
        44.0
    };
    let x = Ruler::fit(
        chart.x.scale,
        xs,
        ((width as i32 - px(LEFT / 2.0)) / px(tick_room)) as usize,
    );
    let y = Ruler::fit(chart.y.scale, values, 7);

    let widths = y
        .ticks()
        .into_iter()
        .map(|tick| canvas::text_width(&y.label(tick), 11.5) + 32.0);
    let left = widths.fold(LEFT, f64::max);
    let ratio_room = chart.ratio.as_ref().map_or(0, |_| px(RATIO_HEIGHT + FOOT));
    let (upper, lower) = area.split_vertically(height as i32 - ratio_room);
    let head = if chart.x_marks.is_empty() { 4.0 } else { HEAD };
    let x_label = chart.ratio.is_none().then_some(&*chart.x.label);
    let frame = Frame::draw(
        &upper,
        (x.clone(), x_label),
        (y, Some(&chart.y.label)),
        left,
        head,
    )?;
    frame.x_marks(&chart.x_marks, true)?;
    for mark in &chart.y_marks {
        frame.y_mark(mark)?;
    }
    frame.tiles(&chart.series, palette)?;
    frame.series(&chart.series, palette, 0.0)?;
    labels::draw(whole, &frame, chart, palette)?;

    if let Some((axis, series)) = &chart.ratio {
        let points = series.iter().flat_map(|series| &series.points);
        let y = Ruler::fit(
            axis.scale,
            points.flat_map(Point::span).chain([0.99, 1.01]),
            6,
        );
        let frame = Frame::draw(
            &lower,
            (x, Some(&chart.x.label)),
            (y, Some(&axis.label)),
            left,
            8.0,
        )?;
        frame.x_marks(&chart.x_marks, false)?;
        frame.y_mark(&Mark::new(1.0, ""))?;
        frame.series(series, palette, 3.0)?;
    }
    Ok(())
}

/// A pair of drawn axes, and the room between them.
pub struct Frame<'a> {
    /// The whole panel, so that labels may stand outside the axes.
    pub area: Area<'a>,
    coordinates: Cartesian2d<Ruler, Ruler>,
    pub x: Ruler,
    pub y: Ruler,
}

impl<'a> Frame<'a> {
    /// Draws the grid and the axes. An axis without a label gets no tick labels either.
    pub fn draw(
        area: &Area<'a>,
        (x, x_label): (Ruler, Option<&str>),
        (y, y_label): (Ruler, Option<&str>),
        left: f64,
        head: f64,
    ) -> Result<Self> {
        let mut chart = ChartBuilder::on(area)
            .margin_top(px(head))
            .margin_right(px(18.0))
            .margin_left(px(if y_label.is_some() { 6.0 } else { left }))
            .margin_bottom(px(if x_label.is_some() { 8.0 } else { 2.0 }))
            .y_label_area_size(y_label.map_or(0, |_| px(left - 6.0)))
            .x_label_area_size(x_label.map_or(0, |_| px(FOOT - 8.0)))
            .build_cartesian_2d(x.clone(), y.clone())?;
        let mut mesh = chart.configure_mesh();
        if y_label.is_none() {
            mesh.disable_y_mesh();
        }
        mesh.bold_line_style(GRID.stroke_width(px(0.75) as u32))
            .axis_style(INK.stroke_width(px(0.75) as u32))
            .set_all_tick_mark_size(px(3.0))
            .label_style(Text::new(11.5).style())
            .axis_desc_style(Text::new(12.0).style())
            .x_desc(x_label.unwrap_or_default())
            .y_desc(y_label.unwrap_or_default())
            .draw()?;
        Ok(Self {
            area: area.clone(),
            coordinates: chart.as_coord_spec().clone(),
            x,
            y,
        })
    }

    /// Where a point lies in the panel. A value beyond an axis lies at its end.
    pub fn spot(&self, x: f64, y: f64) -> Spot {
        let (on_page, corner) = (
            self.coordinates.translate(&(x, y)),
            self.area.get_base_pixel(),
        );
        (on_page.0 - corner.0, on_page.1 - corner.1)
    }

    pub fn x_marks(&self, marks: &[Mark], labelled: bool) -> Result<()> {
        for mark in marks.iter().filter(|mark| self.x.covers(mark.at)) {
            let (bottom, top) = (self.spot(mark.at, f64::MIN), self.spot(mark.at, f64::MAX));
            canvas::line(&self.area, vec![bottom, top], FAINT, Stroke::Line, 0.5)?;
            if labelled {
                Text::new(11.0).coloured(FAINT).draw(
                    &self.area,
                    &mark.label,
                    (top.0, top.1 - px(7.0)),
                )?;
            }
        }
        Ok(())
    }

    fn y_mark(&self, mark: &Mark) -> Result<()> {
        let (left, right) = (self.spot(f64::MIN, mark.at), self.spot(f64::MAX, mark.at));
        canvas::line(&self.area, vec![left, right], FAINT, Stroke::Line, 0.75)?;
        if !mark.label.is_empty() {
            let text = Text::new(11.0).coloured(FAINT).anchored(HPos::Left);
            text.draw(
                &self.area,
                &mark.label,
                (left.0 + px(4.0), left.1 - px(7.0)),
            )?;
        }
        Ok(())
    }

    /// Tints the tile around each point of a map, as far as halfway to its neighbours.
    fn tiles(&self, all: &[Series], palette: &Palette) -> Result<()> {
        let tiled = all.iter().filter(|series| series.stroke == Stroke::Tiles);
        let tiles: Vec<_> = tiled
            .flat_map(|series| {
                series
                    .points
                    .iter()
                    .map(|point| (self.spot(point.x, point.y), &series.subject))
            })
            .collect();
        let (first, last) = (self.spot(f64::MIN, f64::MAX), self.spot(f64::MAX, f64::MIN));
        for &(at, subject) in &tiles {
            let edges = |along: fn(Spot) -> i32| {
                let halfway = || tiles.iter().map(|tile| (along(tile.0) + along(at)) / 2);
                let before = halfway().filter(|&edge| edge < along(at) - 1).max();
                let after = halfway().filter(|&edge| edge > along(at) + 1).min();
                (before.unwrap_or(along(first)), after.unwrap_or(along(last)))
            };
            let ((left, right), (top, bottom)) = (edges(|spot| spot.0), edges(|spot| spot.1));
            let tint = colour(palette.look(subject)).mix(0.28).filled();
            self.area
                .draw(&Rectangle::new([(left, top), (right, bottom)], tint))?;
        }
        Ok(())
    }

    /// Draws all the lines and then all the markers, so that no line hides a measurement.
    /// Subjects stand `gap` apart sideways, for panels where they would all coincide.
    fn series(&self, all: &[Series], palette: &Palette, gap: f64) -> Result<()> {
        let shown = |series: &'_ Series| {
            let points = series.points.iter().copied();
            points
                .filter(|point| self.x.covers(point.x) && self.y.covers(point.y))
                .collect::<Vec<_>>()
        };
        for series in all.iter().rev() {
            let spots = shown(series)
                .iter()
                .map(|point| self.spot(point.x, point.y))
                .collect();
            canvas::line(
                &self.area,
                spots,
                colour(palette.look(&series.subject)),
                series.stroke,
                1.4,
            )?;
        }
        let subjects = group_by(
            all.iter().filter(|series| !series.points.is_empty()),
            |series| &series.subject,
        );
        // The first subject goes on top.
        for (place, (subject, own)) in subjects.iter().enumerate().rev() {
            let look = palette.look(subject);
            let shift = px(gap * (place as f64 - (subjects.len() - 1) as f64 / 2.0));
            for series in own {
                for point in shown(series) {
                    let spot = |y| {
                        let (x, y) = self.spot(point.x, y);
                        (x + shift, y)
                    };
                    if let Some((low, high)) = point.interval
                        && spot(low).1 - spot(high).1 > px(2.0 * MARKER_RADIUS)
                    {
                        canvas::error_bar(
                            &self.area,
                            [low, point.y, high].map(spot),
                            colour(look),
                        )?;
                    }
                    canvas::marker(&self.area, spot(point.y), look, series.stroke)?;
                }
            }
        }
        Ok(())
    }
}
