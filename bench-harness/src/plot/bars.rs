//! Horizontal bars.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, INK, Text, px};
use super::chart::{FOOT, Frame, HEAD};
use super::palette::{Palette, colour};
use super::ruler::Ruler;
use crate::figure::{Bars, Scale, Stroke};
use crate::format;

const ROW_HEIGHT: f64 = 18.0;
const LABEL_SIZE: f64 = 11.5;

pub fn height(bars: &Bars) -> f64 {
    24.0 + HEAD + ROW_HEIGHT * bars.bars.len() as f64 + FOOT
}

/// Draws the bars on an axis that covers `values`.
pub fn draw(area: &Area<'_>, bars: &Bars, values: Vec<f64>, palette: &Palette) -> Result<()> {
    // A bar's length means nothing unless it starts at zero.
    let scale = if bars.axis.scale == Scale::Linear {
        Scale::FromZero
    } else {
        bars.axis.scale
    };
    let y = Ruler::fit(Scale::Linear, [-0.2, bars.bars.len() as f64 - 0.8], 1);
    let widths = bars
        .bars
        .iter()
        .map(|bar| canvas::text_width(&bar.label, LABEL_SIZE));
    let left = widths.fold(0.0, f64::max) + 16.0;
    let room = area.dim_in_pixel().0 as i32 - px(left + 44.0);
    let x = Ruler::fit(scale, values, (room / px(32.0)).clamp(2, 6) as usize);
    let frame = Frame::draw(
        &area.margin(0, 0, 0, px(26.0)),
        (x, Some(&bars.axis.label)),
        (y, None),
        left,
        HEAD,
    )?;
    frame.x_marks(&bars.marks, true)?;

    for (row, bar) in bars.bars.iter().rev().enumerate() {
        let look = palette.look(&bar.subject);
        let spot = |value| frame.spot(value, row as f64);
        let (start, end) = (spot(f64::MIN), spot(bar.value));
        if frame.x.is_logarithmic() {
            canvas::line(area, vec![start, end], colour(look), Stroke::Line, 0.5)?;
            canvas::marker(area, end, look, Stroke::Markers)?;
        } else {
            let corners = [(start.0, start.1 - px(6.5)), (end.0, end.1 + px(6.5))];
            area.draw(&Rectangle::new(corners, colour(look).filled()))?;
        }
        let mut reach = end.0;
        if let Some((low, high)) = bar.interval {
            canvas::error_bar(area, [low, bar.value, high].map(spot), INK)?;
            reach = reach.max(spot(high).0);
        }
        let text = Text::new(LABEL_SIZE);
        text.anchored(HPos::Right)
            .draw(area, &bar.label, (start.0 - px(6.0), start.1))?;
        let value = if scale == Scale::Bytes {
            format::bytes(bar.value)
        } else {
            format::number(bar.value)
        };
        text.anchored(HPos::Left)
            .draw(area, &value, (reach + px(7.0), end.1))?;
    }
    Ok(())
}
