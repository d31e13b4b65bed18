//! The SVG page, and the text, lines and markers drawn on it.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::palette::{colour, corners};
use crate::contender::Look;
use crate::figure::Stroke;
use crate::format;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Spot = (i32, i32);

pub const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub const FAINT: RGBColor = RGBColor(0x60, 0x60, 0x60);
pub const GRID: RGBColor = RGBColor(0xe6, 0xe6, 0xe6);
pub const MARKER_RADIUS: f64 = 3.6;

/// Plotters has whole coordinates only, so pages are drawn this much larger and shown smaller.
const OVERSAMPLING: f64 = 4.0;
/// Plotters divides every font size by this.
const FONT_DIVISOR: f64 = 1.24;
/// The first is the font that PDF files embed, and is about as wide as the others.
const FONTS: &str = "'DejaVu Sans Condensed', Helvetica, Arial, sans-serif";

/// A length on screen, in the page's own units.
pub fn px(length: f64) -> i32 {
    (length * OVERSAMPLING).round() as i32
}

/// A generous estimate of the width of a text on screen, since no font is at hand to measure.
pub fn text_width(text: &str, size: f64) -> f64 {
    text.chars().count() as f64 * size * 0.53
}

/// A white page of this size on screen, painted by `paint`. It is shown at that size, or else so
/// many `inches` wide.
pub fn document(
    (width, height): (f64, f64),
    inches: Option<f64>,
    paint: impl FnOnce(&Area<'_>) -> Result<()>,
) -> Result<String> {
    let (mut drawing, size) = (String::new(), (px(width) as u32, px(height) as u32));
    {
        let page = SVGBackend::with_string(&mut drawing, size).into_drawing_area();
        page.fill(&WHITE)?;
        paint(&page)?;
        page.present()?;
    }
    let (scale, unit) = inches.map_or((1.0, ""), |inches| (inches / width, "in"));
    let [width, height] = [width, height].map(|length| format::short(length * scale));
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}{unit}\" height=\"{height}{unit}\" \
         viewBox=\"0 0 {} {}\" stroke-linejoin=\"round\">\n<style>text {{ font-family: {FONTS} }}</style>\n{drawing}</svg>\n",
        size.0, size.1
    ))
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
    let style = colour.stroke_width(px(width) as u32);
    match stroke {
        _ if spots.len() < 2 => {}
        Stroke::Joined | Stroke::Line => area.draw(&PathElement::new(spots, style))?,
        Stroke::JoinedDashed | Stroke::Dashed => {
            area.draw(&DashedPathElement::new(spots, px(7.0), px(4.0), style))?
        }
        Stroke::Dotted => area.draw(&DashedPathElement::new(spots, px(2.0), px(4.0), style))?,
        Stroke::Markers | Stroke::Hollow | Stroke::Tiles => {}
    }
    Ok(())
}

/// Draws the marker of a stroke, if the stroke has one.
pub fn marker(area: &Area<'_>, at: Spot, look: Look, stroke: Stroke) -> Result<()> {
    let radius = MARKER_RADIUS;
    let style = match stroke {
        Stroke::Joined | Stroke::Markers | Stroke::Tiles => colour(look).filled(),
        Stroke::JoinedDashed | Stroke::Hollow => colour(look).stroke_width(px(1.1) as u32),
        Stroke::Line | Stroke::Dashed | Stroke::Dotted => return Ok(()),
    };
    let place = |&(x, y): &(f64, f64)| (at.0 + px(x * radius), at.1 + px(y * radius));
    let mut corners: Vec<Spot> = corners(look.marker).iter().map(place).collect();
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

/// Draws an error bar through three spots that share a row or a column.
pub fn error_bar(area: &Area<'_>, [low, middle, high]: [Spot; 3], colour: RGBColor) -> Result<()> {
    let (style, cap) = (colour.stroke_width(px(0.75) as u32), px(3.5) as u32);
    if low.0 == high.0 {
        area.draw(&ErrorBar::new_vertical(
            low.0, low.1, middle.1, high.1, style, cap,
        ))?;
    } else {
        area.draw(&ErrorBar::new_horizontal(
            low.1, low.0, middle.0, high.0, style, cap,
        ))?;
    }
    Ok(())
}
