use core::fmt;

/// Where a key's bits go within its cache line, or its few lines. Each layout has its own exact model.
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
    /// The pattern of [`Lanes8x64`](Self::Lanes8x64) in each of 2 to 8 lines, so k is 8 for each line.
    MultiLine = 4,
}

impl Layout {
    /// Every layout.
    pub const ALL: [Self; 5] = [
        Self::Free,
        Self::Lanes4x64,
        Self::Lanes8x64,
        Self::Lanes16x32,
        Self::MultiLine,
    ];

    /// The layout that sizing picks for a rate: the smallest of the lane layouts, each threshold
    /// being where two cross. Above 15% even 4 bits per key are too many.
    pub(crate) fn for_rate(fpr: f64) -> Self {
        match fpr {
            0.15.. => Self::Free,
            0.023.. => Self::Lanes4x64,
            1.65e-4.. => Self::Lanes8x64,
            // Just under 1e-4, which a target of 1e-4 is once hash collisions have had their share.
            0.9999e-4.. => Self::Lanes16x32,
            _ => Self::MultiLine,
        }
    }

    /// The number of lanes, which is k, unless the layout takes more than one k.
    #[inline]
    pub fn lanes(self) -> Option<u32> {
        match self {
            Self::Free | Self::MultiLine => None,
            Self::Lanes4x64 => Some(4),
            Self::Lanes8x64 => Some(8),
            Self::Lanes16x32 => Some(16),
        }
    }

    /// The bits in a block that a key falls in.
    #[inline]
    pub fn block_bits(self) -> u64 {
        if self == Self::Lanes4x64 { 256 } else { 512 }
    }

    /// `free`, `lanes4x64`, `lanes8x64`, `lanes16x32` or `multi-line`.
    pub fn name(self) -> &'static str {
        ["free", "lanes4x64", "lanes8x64", "lanes16x32", "multi-line"][self as usize]
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
