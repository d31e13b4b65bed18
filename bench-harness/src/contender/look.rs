//! How a filter is drawn.

use serde::{Deserialize, Serialize};

/// The shape of a filter's points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is its name")]
pub enum Marker {
    Circle,
    Square,
    Up,
    Diamond,
    Down,
    Right,
    Left,
    Hourglass,
    Bow,
    Star,
    Cross,
}

/// A colour and a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Look {
    pub rgb: u32,
    pub marker: Marker,
}

impl Look {
    /// For data that is nobody's, and for explaining strokes.
    pub const NEUTRAL: Self = Self {
        rgb: 0x222222,
        marker: Marker::Circle,
    };

    /// One of 99 looks, of which neighbours differ in both colour and marker. The colours are
    /// Paul Tol's muted ones, which suit colour-blind readers.
    pub fn numbered(number: usize) -> Self {
        use Marker::*;
        const COLOURS: [u32; 9] = [
            0x882255, 0x999933, 0x332288, 0xcc6677, 0x117733, 0x44aa99, 0xaa4499, 0x777777,
            0x6699cc,
        ];
        const MARKERS: [Marker; 11] = [
            Star, Square, Diamond, Cross, Bow, Circle, Right, Down, Left, Up, Hourglass,
        ];
        Self {
            rgb: COLOURS[number % COLOURS.len()],
            marker: MARKERS[number % MARKERS.len()],
        }
    }
}
