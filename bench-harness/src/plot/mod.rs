//! Draws figures as SVG. Every plot of the harness gets its look here.

mod bars;
mod canvas;
mod chart;
mod heat;
mod legend;
mod palette;
mod ruler;

use anyhow::Result;

use self::canvas::{Area, Text, px};
use self::legend::Legend;
pub use self::palette::Palette;
use crate::figure::{Figure, Panel};

const TITLE_HEIGHT: f64 = 34.0;

/// The figure as an SVG document, or `None` if it has no data.
pub fn draw(figure: &Figure, palette: &Palette) -> Result<Option<String>> {
    let panels: Vec<&Panel> = figure
        .panels
        .iter()
        .filter(|panel| has_data(panel))
        .collect();
    if panels.is_empty() {
        return Ok(None);
    }
    let columns = figure.columns.clamp(1, panels.len());
    let rows = panels.len().div_ceil(columns);
    let width = match columns {
        1 => 720.0,
        2 => 960.0,
        _ => 360.0 * columns as f64,
    };
    let panel_height = panels
        .iter()
        .map(|panel| height(panel, columns))
        .fold(0.0, f64::max);
    let grid_height = panel_height * rows as f64;
    let legend = Legend::new(&panels, palette, width);

    let svg = canvas::document(
        width,
        TITLE_HEIGHT + grid_height + legend.height(),
        |page| {
            let (title, rest) = page.split_vertically(px(TITLE_HEIGHT));
            let (grid, footer) = rest.split_vertically(px(grid_height));
            Text::new(15.0)
                .bold()
                .draw(&title, &figure.title, (px(width / 2.0), px(19.0)))?;
            for (panel, area) in panels.iter().zip(grid.split_evenly((rows, columns))) {
                let values = if figure.is_on_one_scale {
                    panels.iter().flat_map(|panel| panel.values()).collect()
                } else {
                    panel.values()
                };
                match panel {
                    Panel::Chart(chart) => {
                        chart::draw(&titled(&area, &chart.title)?, chart, values, palette)?
                    }
                    Panel::Bars(bars) => {
                        bars::draw(&titled(&area, &bars.title)?, bars, values, palette)?
                    }
                    Panel::Heat(map) => heat::draw(&titled(&area, &map.title)?, map, values)?,
                }
            }
            legend.draw(&footer)
        },
    )?;
    Ok(Some(svg))
}

fn has_data(panel: &Panel) -> bool {
    match panel {
        Panel::Chart(chart) => chart.series.iter().any(|series| !series.points.is_empty()),
        Panel::Bars(bars) => !bars.bars.is_empty(),
        Panel::Heat(map) => !map.cells.is_empty(),
    }
}

fn height(panel: &Panel, columns: usize) -> f64 {
    match panel {
        Panel::Chart(chart) => {
            let main = if columns == 1 { 380.0 } else { 310.0 };
            main + chart.ratio.as_ref().map_or(0.0, |_| chart::RATIO_HEIGHT)
        }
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
    let centre = area.dim_in_pixel().0 as i32 / 2 + px(20.0);
    Text::new(13.0).draw(&heading, title, (centre, px(14.0)))?;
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
        draw(&figure, &Palette::new([&figure])).unwrap()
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
