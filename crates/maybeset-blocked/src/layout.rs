use core::fmt;

/// Where a key's bits go within its cache line. Each layout has its own exact model.
///
/// A lane layout cuts a block into equal lanes and sets one bit in each, which is a few vector
/// instructions. It takes a little more space than free bits at their best k.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// k bits anywhere in the line, for any k from 1 to 16.
    Free = 0,
    /// 4 lanes of 64 bits, in one half of the line.
    Lanes4x64 = 1,
    /// 8 lanes of 64 bits, each with 32 in either half of the line.
    Lanes8x64 = 2,
    /// 16 lanes of 32 bits.
    Lanes16x32 = 3,
}

impl Layout {
    /// Every layout.
    pub const ALL: [Self; 4] = [
        Self::Free,
        Self::Lanes4x64,
        Self::Lanes8x64,
        Self::Lanes16x32,
    ];

    /// The layout that sizing picks for a rate: the smallest of the lane layouts, each threshold
    /// being where two cross. Above 15% even 4 bits per key are too many.
    pub(crate) fn for_rate(fpr: f64) -> Self {
        match fpr {
            0.15.. => Self::Free,
            0.023.. => Self::Lanes4x64,
            1.65e-4.. => Self::Lanes8x64,
            _ => Self::Lanes16x32,
        }
    }

    /// The number of lanes, which is k, unless the bits are free.
    #[inline]
    pub fn lanes(self) -> Option<u32> {
        match self {
            Self::Free => None,
            Self::Lanes4x64 => Some(4),
            Self::Lanes8x64 => Some(8),
            Self::Lanes16x32 => Some(16),
        }
    }

    /// The bits in the block that one key falls in.
    #[inline]
    pub fn block_bits(self) -> u64 {
        if self == Self::Lanes4x64 { 256 } else { 512 }
    }

    /// `free`, `lanes4x64`, `lanes8x64` or `lanes16x32`.
    pub fn name(self) -> &'static str {
        ["free", "lanes4x64", "lanes8x64", "lanes16x32"][self as usize]
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
