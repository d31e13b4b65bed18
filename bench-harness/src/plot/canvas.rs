//! The SVG page, and the text, lines and markers drawn on it.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::palette::Look;
use crate::figure::Stroke;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Spot = (i32, i32);

pub const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub const FAINT: RGBColor = RGBColor(0x70, 0x70, 0x70);
pub const GRID: RGBColor = RGBColor(0xe6, 0xe6, 0xe6);
pub const MARKER_RADIUS: f64 = 3.6;

/// Plotters has whole coordinates only, so pages are drawn this much larger and shown smaller.
const OVERSAMPLING: f64 = 4.0;
/// Plotters divides every font size by this.
const FONT_DIVISOR: f64 = 1.24;
/// Plotters draws a dashed line as one element a dash, which doubles a file's size and cannot be
/// restyled. These opacities stand for dash patterns until [`tidy`] swaps them in.
const DASHED: f64 = 0.998;
const DOTTED: f64 = 0.997;

/// A length on screen, in the page's own units.
pub fn px(length: f64) -> i32 {
    (length * OVERSAMPLING).round() as i32
}

/// A generous estimate of the width of a text on screen, since no font is at hand to measure.
pub fn text_width(text: &str, size: f64) -> f64 {
    text.chars().count() as f64 * size * 0.55
}

/// A white page of this size on screen, painted by `paint`.
pub fn document(
    width: f64,
    height: f64,
    paint: impl FnOnce(&Area<'_>) -> Result<()>,
) -> Result<String> {
    let mut svg = String::new();
    let size = (px(width) as u32, px(height) as u32);
    {
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        paint(&page)?;
        page.present()?;
    }
    let drawn = format!(r#"width="{}" height="{}""#, size.0, size.1);
    let shown = format!(
        r#"width="{width}" height="{height}" font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round""#
    );
    Ok(tidy(svg.replacen(&drawn, &shown, 1)))
}

/// Sets the dash patterns and drops attributes that restate a default. Every pattern holds a
/// quote or a bracket, which plotters escapes in text, so no label can match one.
fn tidy(svg: String) -> String {
    let swaps = [
        (
            format!(r#"opacity="{DASHED}""#),
            r#"stroke-dasharray="24 14""#,
        ),
        (
            format!(r#"opacity="{DOTTED}""#),
            r#"stroke-dasharray="6 10""#,
        ),
        (r#" opacity="1""#.to_owned(), ""),
        (r#" stroke="none""#.to_owned(), ""),
        (r#" font-family="sans-serif""#.to_owned(), ""),
        ("\n</text>".to_owned(), "</text>"),
    ];
    swaps
        .iter()
        .fold(svg, |svg, (from, to)| svg.replace(from, to))
}

/// A way to write text. It is centred on its spot unless told otherwise.
#[derive(Clone, Copy)]
pub struct Text {
    size: f64,
    colour: RGBColor,
    side: HPos,
    weight: FontStyle,
}

impl Text {
    pub fn new(size: f64) -> Self {
        Self {
            size,
            colour: INK,
            side: HPos::Center,
            weight: FontStyle::Normal,
        }
    }

    pub fn bold(self) -> Self {
        Self {
            weight: FontStyle::Bold,
            ..self
        }
    }

    pub fn coloured(self, colour: RGBColor) -> Self {
        Self { colour, ..self }
    }

    pub fn anchored(self, side: HPos) -> Self {
        Self { side, ..self }
    }

    pub fn style(self) -> TextStyle<'static> {
        let size = f64::from(px(self.size)) * FONT_DIVISOR;
        let font = FontDesc::new(FontFamily::SansSerif, size, self.weight);
        font.color(&self.colour)
            .pos(Pos::new(self.side, VPos::Center))
    }

    pub fn draw(self, area: &Area<'_>, text: &str, at: Spot) -> Result<()> {
        Ok(area.draw_text(text, &self.style(), at)?)
    }

    /// Writes from bottom to top.
    pub fn draw_upwards(self, area: &Area<'_>, text: &str, at: Spot) -> Result<()> {
        Ok(area.draw_text(text, &self.style().transform(FontTransform::Rotate270), at)?)
    }
}

/// Draws the line of a stroke through the spots, if the stroke has one.
pub fn line(
    area: &Area<'_>,
    spots: Vec<Spot>,
    colour: RGBColor,
    stroke: Stroke,
    width: f64,
) -> Result<()> {
    let opacity = match stroke {
        Stroke::Joined | Stroke::Line => 1.0,
        Stroke::JoinedDashed | Stroke::Dashed => DASHED,
        Stroke::Dotted => DOTTED,
        Stroke::Markers | Stroke::Hollow => return Ok(()),
    };
    if spots.len() > 1 {
        area.draw(&PathElement::new(
            spots,
            colour.mix(opacity).stroke_width(px(width) as u32),
        ))?;
    }
    Ok(())
}

/// Draws the marker of a stroke, if the stroke has one.
pub fn marker(area: &Area<'_>, at: Spot, look: Look, stroke: Stroke) -> Result<()> {
    let (radius, style) = match stroke {
        Stroke::Joined | Stroke::Markers => (MARKER_RADIUS, look.colour.filled()),
        Stroke::JoinedDashed | Stroke::Hollow => {
            (MARKER_RADIUS, look.colour.stroke_width(px(1.1) as u32))
        }
        Stroke::Line | Stroke::Dashed | Stroke::Dotted => return Ok(()),
    };
    let place = |&(x, y): &(f64, f64)| (at.0 + px(x * radius), at.1 + px(y * radius));
    let mut corners: Vec<Spot> = look.corners.iter().map(place).collect();
    if corners.is_empty() {
        area.draw(&Circle::new(at, px(radius), style))?;
    } else if style.filled {
        area.draw(&Polygon::new(corners, style))?;
    } else {
        corners.extend_from_within(..2);
        area.draw(&PathElement::new(corners, style))?;
    }
    Ok(())
}

/// Draws an error bar with caps between two spots that share a row or a column.
pub fn error_bar(area: &Area<'_>, from: Spot, to: Spot, colour: RGBColor) -> Result<()> {
    let (dx, dy) = if from.0 == to.0 {
        (px(2.5), 0)
    } else {
        (0, px(2.5))
    };
    let cap = |(x, y): Spot| [(x - dx, y - dy), (x + dx, y + dy)];
    let spots = [&cap(from)[..], &[from, to], &cap(to)].concat();
    line(area, spots, colour, Stroke::Line, 1.0)
}
