//! The colour and the marker of each subject.

use std::collections::BTreeMap;

use plotters::style::RGBColor;

use crate::contender::{Look, Marker};
use crate::figure::{Figure, Panel};

/// The look of each filter of a run, by name.
pub type Looks = BTreeMap<String, Look>;

/// The looks of all the subjects of a figure.
pub struct Palette(Looks);

impl Palette {
    /// A filter has its own look. Any other subject gets the next one in order of appearance.
    pub fn new(figure: &Figure, filters: &Looks) -> Self {
        let mut looks = filters.clone();
        for panel in &figure.panels {
            let subjects: Vec<&String> = match panel {
                Panel::Chart(chart) => chart.all_series().map(|series| &series.subject).collect(),
                Panel::Bars(bars) => bars.bars.iter().map(|bar| &bar.subject).collect(),
                Panel::Heat(_) => Vec::new(),
            };
            for subject in subjects
                .into_iter()
                .filter(|subject| !["", super::BOUND].contains(&subject.as_str()))
            {
                let next = Look::numbered(looks.len() - filters.len());
                looks.entry(subject.clone()).or_insert(next);
            }
        }
        Self(looks)
    }

    pub fn look(&self, subject: &str) -> Look {
        self.0.get(subject).copied().unwrap_or(Look::NEUTRAL)
    }
}

pub fn colour(look: Look) -> RGBColor {
    let [_, red, green, blue] = look.rgb.to_be_bytes();
    RGBColor(red, green, blue)
}

/// The marker's outline around its centre, in radii. A circle has none.
#[rustfmt::skip]
pub fn corners(marker: Marker) -> &'static [(f64, f64)] {
    match marker {
        Marker::Circle => &[],
        Marker::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
        Marker::Up => &[(0.0, -1.3), (1.2, 0.85), (-1.2, 0.85)],
        Marker::Diamond => &[(0.0, -1.3), (1.2, 0.0), (0.0, 1.3), (-1.2, 0.0)],
        Marker::Down => &[(0.0, 1.3), (1.2, -0.85), (-1.2, -0.85)],
        Marker::Right => &[(1.3, 0.0), (-0.85, 1.2), (-0.85, -1.2)],
        Marker::Left => &[(-1.3, 0.0), (0.85, 1.2), (0.85, -1.2)],
        Marker::Hourglass => &[(-1.0, -1.1), (1.0, -1.1), (-1.0, 1.1), (1.0, 1.1)],
        Marker::Bow => &[(-1.1, -1.0), (-1.1, 1.0), (1.1, -1.0), (1.1, 1.0)],
        Marker::Cross => &[
            (-1.2, -1.2), (0.0, -0.5), (1.2, -1.2), (0.5, 0.0),
            (1.2, 1.2), (0.0, 0.5), (-1.2, 1.2), (-0.5, 0.0),
        ],
        Marker::Star => &[
            (0.0, -1.6), (0.45, -0.45), (1.6, 0.0), (0.45, 0.45),
            (0.0, 1.6), (-0.45, 0.45), (-1.6, 0.0), (-0.45, -0.45),
        ],
    }
}
