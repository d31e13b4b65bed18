//! One colour and one marker for each subject, through a whole report.

use std::collections::BTreeMap;

use plotters::style::RGBColor;

use super::canvas::INK;
use crate::figure::{Figure, Panel};

type Corners = &'static [(f64, f64)];

const CIRCLE: Corners = &[];
const SQUARE: Corners = &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)];
const UP: Corners = &[(0.0, -1.3), (1.2, 0.85), (-1.2, 0.85)];
const DIAMOND: Corners = &[(0.0, -1.3), (1.2, 0.0), (0.0, 1.3), (-1.2, 0.0)];
const DOWN: Corners = &[(0.0, 1.3), (1.2, -0.85), (-1.2, -0.85)];
const RIGHT: Corners = &[(1.3, 0.0), (-0.85, 1.2), (-0.85, -1.2)];
const LEFT: Corners = &[(-1.3, 0.0), (0.85, 1.2), (0.85, -1.2)];
const HOURGLASS: Corners = &[(-1.0, -1.1), (1.0, -1.1), (-1.0, 1.1), (1.0, 1.1)];
const BOW: Corners = &[(-1.1, -1.0), (-1.1, 1.0), (1.1, -1.0), (1.1, 1.0)];

/// Our own filters look the same in every report. The colours, brown apart, are Okabe and Ito's.
const OURS: [(&str, Look); 8] = [
    ("classic", Look::new(0x0072b2, CIRCLE)),
    ("counting", Look::new(0xe69f00, SQUARE)),
    ("scalable", Look::new(0x009e73, DIAMOND)),
    ("blocked", Look::new(0xd55e00, UP)),
    ("blocked-4x64", Look::new(0xcc79a7, DOWN)),
    ("blocked-8x64", Look::new(0x000000, LEFT)),
    ("blocked-16x32", Look::new(0x8c510a, HOURGLASS)),
    ("scalable-blocked", Look::new(0x56b4e9, RIGHT)),
];

/// Everyone else shares these: Paul Tol's muted colours, which are also colour-blind safe. Those
/// least like ours come first.
const COLOURS: [u32; 10] = [
    0x882255, 0x999933, 0x332288, 0xcc6677, 0x117733, 0x44aa99, 0xaa4499, 0x777777, 0x88ccee,
    0x000000,
];
const MARKERS: [Corners; 9] = [
    CIRCLE, SQUARE, UP, DIAMOND, DOWN, RIGHT, LEFT, HOURGLASS, BOW,
];

/// How one subject is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Look {
    pub colour: RGBColor,
    /// The marker's outline around a centre, in radii; a circle if empty.
    pub corners: Corners,
}

impl Look {
    /// For data that is nobody's, and for explaining strokes.
    pub const NEUTRAL: Self = Self {
        colour: INK,
        corners: CIRCLE,
    };

    const fn new(rgb: u32, corners: Corners) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self {
            colour: RGBColor(red, green, blue),
            corners,
        }
    }
}

/// The looks of all the subjects of a report.
#[derive(Clone, Debug)]
pub struct Palette {
    looks: BTreeMap<String, Look>,
}

impl Palette {
    /// Gives each subject the colour and the marker least used by those it shares a figure with.
    pub fn new<'a>(figures: impl IntoIterator<Item = &'a Figure>) -> Self {
        let casts: Vec<Vec<&str>> = figures
            .into_iter()
            .map(|figure| subjects(&figure.panels))
            .collect();
        let mut looks: BTreeMap<String, Look> = OURS
            .iter()
            .map(|&(name, look)| (name.to_owned(), look))
            .collect();
        for &subject in casts.iter().flatten() {
            if looks.contains_key(subject) {
                continue;
            }
            let company = casts
                .iter()
                .filter(|cast| cast.contains(&subject))
                .flatten();
            let taken: Vec<&Look> = company.filter_map(|&other| looks.get(other)).collect();
            let choices = COLOURS
                .iter()
                .flat_map(|&rgb| MARKERS.map(|marker| Look::new(rgb, marker)));
            let clashes = |look: &Look| {
                (
                    taken
                        .iter()
                        .filter(|other| other.colour == look.colour)
                        .count(),
                    looks.values().filter(|&other| other == look).count(),
                    taken
                        .iter()
                        .filter(|other| other.corners == look.corners)
                        .count(),
                )
            };
            let look = choices.min_by_key(clashes).unwrap_or(Look::NEUTRAL);
            looks.insert(subject.to_owned(), look);
        }
        Self { looks }
    }

    pub(super) fn look(&self, subject: &str) -> Look {
        self.looks.get(subject).copied().unwrap_or(Look::NEUTRAL)
    }
}

/// The named subjects of some panels, in order of first appearance.
fn subjects(panels: &[Panel]) -> Vec<&str> {
    let mut found = Vec::new();
    for panel in panels {
        let names: Vec<&str> = match panel {
            Panel::Chart(chart) => chart.all_series().map(|series| &*series.subject).collect(),
            Panel::Bars(bars) => bars.bars.iter().map(|bar| &*bar.subject).collect(),
            Panel::Heat(_) => Vec::new(),
        };
        for name in names {
            if !name.is_empty() && !found.contains(&name) {
                found.push(name);
            }
        }
    }
    found
}
