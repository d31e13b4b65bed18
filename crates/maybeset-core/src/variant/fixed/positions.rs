//! The server's half of the split: testing and setting positions that a client worked out.

use crate::Error;
use crate::variant::{BitGeometry, Fixed};

/// Only a filter of plain bits, such as `BlockedFilter` or `ClassicFilter`, has this call.
impl<G: BitGeometry, S: AsRef<[u8]>> Fixed<G, S> {
    /// Whether every one of these bits is set. With a key's [`positions`](crate::variant::Shape::positions)
    /// it answers as `contains` does.
    ///
    /// # Errors
    /// If a position is outside the filter.
    pub fn test_positions(&self, positions: &[u64]) -> Result<bool, Error> {
        for &position in positions {
            Error::check_range("position", position, 0..=self.shape.cells() - 1)?;
        }
        let bytes = self.as_bytes();
        Ok(positions
            .iter()
            .all(|position| bytes[(position / 8) as usize] >> (position % 8) & 1 == 1))
    }
}

/// Only a filter of plain bits, such as `BlockedFilter` or `ClassicFilter`, has this call.
impl<G: BitGeometry> Fixed<G> {
    /// Sets these bits. True if one of them was clear, as `insert` has it.
    ///
    /// # Errors
    /// If a position is outside the filter. Nothing changes then.
    pub fn set_positions(&mut self, positions: &[u64]) -> Result<bool, Error> {
        let were_set = self.test_positions(positions)?;
        for position in positions {
            self.cells_mut()[(position / 8) as usize] |= 1 << (position % 8);
        }
        Ok(!were_set)
    }
}
