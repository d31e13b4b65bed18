//! The legend, under the panels where it can cover no data: subjects first, then strokes.

use anyhow::Result;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, Text, px};
use super::heat;
use super::palette::{Palette, colour};
use crate::contender::Look;
use crate::figure::{Panel, Series, Stroke};
use crate::records::group_by;

const ROW_HEIGHT: f64 = 16.0;
const TEXT_SIZE: f64 = 11.0;
const SAMPLE_WIDTH: f64 = 22.0;

#[derive(PartialEq)]
enum Sample {
    Stroke(Look, Stroke),
    Outline,
}

#[derive(PartialEq)]
struct Entry<'a> {
    sample: Sample,
    text: &'a str,
}

impl Entry<'_> {
    fn width(&self) -> f64 {
        SAMPLE_WIDTH + 5.0 + canvas::text_width(self.text, TEXT_SIZE) + 10.0
    }
}

pub struct Legend<'a> {
    /// Each entry, with its distance from the left edge.
    rows: Vec<Vec<(f64, Entry<'a>)>>,
    width: f64,
}

impl<'a> Legend<'a> {
    pub fn new(panels: &[&'a Panel], palette: &Palette, width: f64) -> Self {
        let (mut named, mut meanings): (Vec<&Series>, _) = (Vec::new(), Vec::new());
        for panel in panels {
            match panel {
                Panel::Chart(chart) => {
                    for series in chart
                        .all_series()
                        .filter(|series| !series.points.is_empty())
                    {
                        meanings.push(Entry {
                            sample: Sample::Stroke(Look::NEUTRAL, series.stroke),
                            text: &series.meaning,
                        });
                        // A line that is named at its end needs an entry only if that tells more.
                        named.extend(
                            (!chart.labels_lines || series.label != series.subject)
                                .then_some(series),
                        );
                    }
                }
                Panel::Heat(map) => meanings.push(Entry {
                    sample: Sample::Outline,
                    text: &map.marked_label,
                }),
                Panel::Bars(_) => {}
            }
        }
        let subjects =
            group_by(named, |series| &*series.label)
                .into_iter()
                .map(|(text, series)| {
                    // A dashed line has a meaning of its own, so a subject shows its solid one.
                    let solid = series.iter().find(|series| series.stroke == Stroke::Joined);
                    let Series {
                        subject, stroke, ..
                    } = solid.unwrap_or(&series[0]);
                    Entry {
                        sample: Sample::Stroke(palette.look(subject), *stroke),
                        text,
                    }
                });

        let mut legend = Self {
            rows: Vec::new(),
            width,
        };
        legend.flow(subjects);
        legend.flow(meanings);
        legend
    }

    /// Lays out the distinct, named entries: in one new row if they fit, or else in even columns.
    fn flow(&mut self, entries: impl IntoIterator<Item = Entry<'a>>) {
        let mut distinct = Vec::new();
        for entry in entries {
            if !entry.text.is_empty() && !distinct.contains(&entry) {
                distinct.push(entry);
            }
        }
        let (mut widths, room) = (
            Vec::from_iter(distinct.iter().map(Entry::width)),
            self.width - 4.0,
        );
        if widths.iter().sum::<f64>() > room {
            let widest = widths.iter().copied().fold(0.0, f64::max);
            let rows = widths.len().div_ceil(((room / widest) as usize).max(1));
            widths = vec![widest; widths.len().div_ceil(rows)];
        }
        let left = (self.width - widths.iter().sum::<f64>()) / 2.0 + 5.0;
        let mut entries = distinct.into_iter().peekable();
        while entries.peek().is_some() {
            let places =
                (0..widths.len()).map(|column| left + widths[..column].iter().sum::<f64>());
            self.rows.push(places.zip(&mut entries).collect());
        }
    }

    pub fn height(&self) -> f64 {
        ROW_HEIGHT * self.rows.len() as f64 + 8.0
    }

    pub fn draw(&self, area: &Area<'_>) -> Result<()> {
        for (index, row) in self.rows.iter().enumerate() {
            let y = px(ROW_HEIGHT * (index as f64 + 0.5));
            for &(x, ref entry) in row {
                let (left, right) = (px(x), px(x + SAMPLE_WIDTH));
                match entry.sample {
                    Sample::Stroke(look, stroke) => {
                        canvas::line(area, vec![(left, y), (right, y)], colour(look), stroke, 1.4)?;
                        canvas::marker(area, ((left + right) / 2, y), look, stroke)?;
                    }
                    Sample::Outline => {
                        heat::outline(area, [(left + px(10.0), y - px(6.0)), (right, y + px(6.0))])?
                    }
                }
                Text::new(TEXT_SIZE).anchored(HPos::Left).draw(
                    area,
                    entry.text,
                    (right + px(5.0), y),
                )?;
            }
        }
        Ok(())
    }
}
