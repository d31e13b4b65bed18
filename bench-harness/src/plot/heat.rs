//! A heat map with its colour bar.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::colors::colormaps::ViridisRGB;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, Text, px};
use super::chart::FOOT;
use super::ruler::Ruler;
use crate::figure::{HeatCell, HeatMap, Scale, Stroke};
use crate::format;

const OUTLINE: RGBColor = RGBColor(0xe4, 0x1a, 0x1c);
const LEFT: f64 = 56.0;
const COLOUR_BAR_ROOM: f64 = 88.0;
const COLOUR_STEPS: i32 = 32;

pub fn height(map: &HeatMap) -> f64 {
    (24.0 * distinct(map, |cell| cell.y).len() as f64).clamp(160.0, 420.0) + 28.0 + FOOT
}

fn distinct(map: &HeatMap, coordinate: fn(&HeatCell) -> f64) -> Vec<f64> {
    let mut values: Vec<f64> = map.cells.iter().map(coordinate).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

/// Draws `map` on a colour scale that covers `values`.
pub fn draw(area: &Area<'_>, map: &HeatMap, values: Vec<f64>) -> Result<()> {
    let scale = Ruler::fit(Scale::Log, values, 7);
    let (columns, rows) = (distinct(map, |cell| cell.x), distinct(map, |cell| cell.y));
    let (width, height) = area.dim_in_pixel();
    let (left, right) = (px(LEFT), width as i32 - px(COLOUR_BAR_ROOM));
    let (top, bottom) = (px(4.0), height as i32 - px(FOOT));
    let x_at =
        |column: f64| left + (f64::from(right - left) * column / columns.len() as f64) as i32;
    let y_at = |row: f64| bottom - (f64::from(bottom - top) * row / rows.len() as f64) as i32;
    let corners = |cell: &HeatCell| {
        let column = columns.partition_point(|&x| x < cell.x) as f64;
        let row = rows.partition_point(|&y| y < cell.y) as f64;
        [
            (x_at(column), y_at(row + 1.0)),
            (x_at(column + 1.0), y_at(row)),
        ]
    };

    for cell in &map.cells {
        area.draw(&Rectangle::new(
            corners(cell),
            colour(scale.share(cell.value)).filled(),
        ))?;
    }
    for cell in map.cells.iter().filter(|cell| cell.marked) {
        outline(area, corners(cell))?;
    }

    let ticks = Text::new(11.5);
    let most_labels = ((right - left) / px(20.0)).max(1) as usize;
    let stride = columns.len().div_ceil(most_labels);
    for (column, &x) in columns.iter().enumerate().step_by(stride) {
        ticks.draw(
            area,
            &format::short(x),
            (x_at(column as f64 + 0.5), bottom + px(12.0)),
        )?;
    }
    for (row, &y) in rows.iter().enumerate().step_by(rows.len().div_ceil(24)) {
        let at = (left - px(6.0), y_at(row as f64 + 0.5));
        ticks
            .anchored(HPos::Right)
            .draw(area, &format::short(y), at)?;
    }
    let (label, middle) = (Text::new(12.0), (top + bottom) / 2);
    label.draw(area, &map.x_label, ((left + right) / 2, bottom + px(31.0)))?;
    label.draw_upwards(area, &map.y_label, (px(16.0), middle))?;

    let (bar_left, bar_right) = (right + px(10.0), right + px(22.0));
    let level = |share: f64| bottom - (f64::from(bottom - top) * share) as i32;
    for step in 0..COLOUR_STEPS {
        let share = |offset| (f64::from(step) + offset) / f64::from(COLOUR_STEPS);
        // Each step reaches the top and is painted over by the next, so that no seams show.
        let corners = [(bar_left, top), (bar_right, level(share(0.0)))];
        area.draw(&Rectangle::new(corners, colour(share(0.5)).filled()))?;
    }
    for tick in scale.ticks() {
        let at = (bar_right + px(4.0), level(scale.share(tick)));
        ticks
            .anchored(HPos::Left)
            .draw(area, &scale.label(tick), at)?;
    }
    label.draw_upwards(area, &map.value_label, (right + px(74.0), middle))
}

/// Outlines a marked cell, or the legend's sample of one.
pub fn outline(area: &Area<'_>, [(left, top), (right, bottom)]: [canvas::Spot; 2]) -> Result<()> {
    let path = vec![
        (left, top),
        (right, top),
        (right, bottom),
        (left, bottom),
        (left, top),
        (right, top),
    ];
    canvas::line(area, path.clone(), WHITE, Stroke::Line, 3.5)?;
    canvas::line(area, path, OUTLINE, Stroke::Line, 1.75)
}

fn colour(share: f64) -> RGBColor {
    ViridisRGB::get_color(share)
}
