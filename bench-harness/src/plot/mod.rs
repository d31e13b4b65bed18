//! Draws figures as SVG. Every plot of the harness gets its look here.

mod bars;
mod canvas;
mod chart;
mod heat;
mod labels;
mod legend;
mod palette;
mod ruler;

use anyhow::Result;

use self::canvas::{Area, Text, px};
use self::legend::Legend;
pub use self::palette::Looks;
use self::palette::Palette;
use crate::figure::{Figure, Panel};

/// The subject of a line that is no filter, and is drawn in the colour of the text.
pub const BOUND: &str = "lower bound";

const TITLE_HEIGHT: f64 = 34.0;

/// The width of a column in a two-column paper, in inches.
const COLUMN_INCHES: f64 = 3.3;
/// The same width in the units of the drawing. Its smallest text has 11, which makes 7.07 pt.
const COLUMN_WIDTH: f64 = 370.0;

/// The figure as an SVG document, or `None` if it has no data.
pub fn draw(figure: &Figure, looks: &Looks) -> Result<Option<String>> {
    let panels: Vec<&Panel> = figure
        .panels
        .iter()
        .filter(|panel| panel.has_data())
        .collect();
    (!panels.is_empty())
        .then(|| page(figure, &panels, looks, None))
        .transpose()
}

/// One panel of the figure as an SVG document for one column of a paper, which brings the caption.
pub fn draw_for_paper(figure: &Figure, panel: &Panel, looks: &Looks) -> Result<String> {
    page(figure, &[panel], looks, Some(COLUMN_INCHES))
}

fn page(figure: &Figure, panels: &[&Panel], looks: &Looks, inches: Option<f64>) -> Result<String> {
    let palette = &Palette::new(figure, looks);
    let has_labels = panels
        .iter()
        .any(|panel| matches!(panel, Panel::Chart(chart) if chart.labels_lines));
    let columns =
        figure
            .columns
            .clamp(1, panels.len())
            .min(if has_labels { 2 } else { usize::MAX });
    let rows = panels.len().div_ceil(columns);
    let (width, chart_height, title_height) = match columns {
        _ if inches.is_some() => (COLUMN_WIDTH, 270.0, 0.0),
        1 => (720.0, 380.0, TITLE_HEIGHT),
        2 => (960.0, 320.0, TITLE_HEIGHT),
        _ => (360.0 * columns as f64, 310.0, TITLE_HEIGHT),
    };
    let grid_height = panels
        .iter()
        .map(|panel| height(panel, chart_height))
        .fold(0.0, f64::max)
        * rows as f64;
    let legend = Legend::new(panels, palette, width);
    canvas::document(
        (width, title_height + grid_height + legend.height()),
        inches,
        |page| {
            let (title, rest) = page.split_vertically(px(title_height));
            let (grid, footer) = rest.split_vertically(px(grid_height));
            if inches.is_none() {
                Text::new(15.0)
                    .bold()
                    .draw(&title, &figure.title, (px(width / 2.0), px(19.0)))?;
            }
            for (panel, area) in panels.iter().zip(grid.split_evenly((rows, columns))) {
                let values = match figure.is_on_one_scale && inches.is_none() {
                    true => panels.iter().flat_map(|panel| panel.values()).collect(),
                    false => panel.values(),
                };
                let area = titled(&area, panel.title())?;
                match panel {
                    Panel::Chart(chart) => chart::draw(&area, chart, values, palette)?,
                    Panel::Bars(bars) => bars::draw(&area, bars, values, palette)?,
                    Panel::Heat(map) => heat::draw(&area, map, values)?,
                }
            }
            legend.draw(&footer)
        },
    )
}

fn height(panel: &Panel, of_chart: f64) -> f64 {
    match panel {
        Panel::Chart(chart) => of_chart + chart.ratio.as_ref().map_or(0.0, |_| chart::RATIO_HEIGHT),
        Panel::Bars(bars) => bars::height(bars),
        Panel::Heat(map) => heat::height(map),
    }
}

/// Writes a panel's title, and returns the room under it.
fn titled<'a>(area: &Area<'a>, title: &str) -> Result<Area<'a>> {
    if title.is_empty() {
        return Ok(area.clone());
    }
    let (heading, rest) = area.split_vertically(px(24.0));
    let centre = area.dim_in_pixel().0 as i32 / 2;
    Text::new(12.5).draw(&heading, title, (centre, px(14.0)))?;
    Ok(rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::figure::{Chart, Point, Scale, Series};

    fn svg(subject: &str, scale: Scale, values: &[f64]) -> Option<String> {
        let series = Series::new(
            subject,
            values.iter().map(|&v| Point::new(v, v).within(0.0, v)),
        );
        let chart = Chart::new("", scale.axis("x"), scale.axis("y"), vec![series]);
        let figure = Figure::new("test", "title", "", [chart]);
        draw(&figure, &Looks::new()).unwrap()
    }

    #[test]
    fn awkward_values_draw_on_every_scale() {
        for scale in [
            Scale::Linear,
            Scale::FromZero,
            Scale::Log,
            Scale::Log2,
            Scale::Bytes,
        ] {
            for values in [
                &[0.0][..],
                &[5.0],
                &[1e-300, 1e300],
                &[f64::NAN, f64::INFINITY, -1.0],
            ] {
                let svg = svg("classic", scale, values).unwrap();
                assert!(svg.ends_with("</svg>\n") && !svg.contains("NaN") && svg.len() < 20_000);
            }
            assert_eq!(svg("classic", scale, &[]), None);
        }
    }

    #[test]
    fn names_stay_text() {
        let svg = svg("<script> opacity=\"1\"", Scale::Linear, &[1.0]).unwrap();
        assert!(svg.contains("&lt;script&gt; opacity=&quot;1&quot;"));
    }
}
