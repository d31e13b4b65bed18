//! An axis fitted to its data: its range, its ticks and their labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::figure::Scale;
use crate::format;

/// Room left at each end, as a share of the range, so that no marker sits on the frame.
const PADDING: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct Ruler {
    scale: Scale,
    /// The ends, as logarithms where the scale is logarithmic.
    low: f64,
    high: f64,
    most_ticks: usize,
    /// Whether all values are whole, so that ticks should be too.
    whole: bool,
}

impl Ruler {
    pub fn fit(scale: Scale, values: impl IntoIterator<Item = f64>, most_ticks: usize) -> Self {
        let mut ruler = Self {
            scale,
            low: f64::MAX,
            high: f64::MIN,
            most_ticks,
            whole: true,
        };
        for value in values.into_iter().filter(|&value| shows(scale, value)) {
            ruler.low = ruler.low.min(ruler.spaced(value));
            ruler.high = ruler.high.max(ruler.spaced(value));
            ruler.whole &= value.fract() == 0.0;
        }
        if ruler.low > ruler.high {
            (ruler.low, ruler.high) = (0.0, 1.0);
        }
        let from_zero = scale == Scale::FromZero && ruler.low >= 0.0;
        if from_zero {
            ruler.low = 0.0;
        }
        let span = ruler.high - ruler.low;
        let padding = if span > 1e-9 * ruler.high.abs() {
            span * PADDING
        } else {
            1_f64.max(ruler.high.abs() * PADDING)
        };
        ruler.high += padding;
        if !from_zero {
            ruler.low -= padding;
        }
        ruler
    }

    pub fn is_logarithmic(&self) -> bool {
        is_logarithmic(self.scale)
    }

    /// Whether the value has a place between the ends.
    pub fn covers(&self, value: f64) -> bool {
        shows(self.scale, value) && (self.low..=self.high).contains(&self.spaced(value))
    }

    /// How far along the axis a value lies, held between 0 and 1.
    pub fn share(&self, value: f64) -> f64 {
        let share = (self.spaced(value) - self.low) / (self.high - self.low);
        if share.is_nan() {
            0.0
        } else {
            share.clamp(0.0, 1.0)
        }
    }

    fn spaced(&self, value: f64) -> f64 {
        if self.is_logarithmic() {
            value.log2()
        } else {
            value
        }
    }

    fn ends(&self) -> (f64, f64) {
        if self.is_logarithmic() {
            (self.low.exp2(), self.high.exp2())
        } else {
            (self.low, self.high)
        }
    }

    /// Whether labels are written as powers of ten, which take more room.
    fn has_powers(&self) -> bool {
        let (low, high) = self.ends();
        low < 1e-3 || high > 2e4
    }

    pub fn ticks(&self) -> Vec<f64> {
        // Ticks between the decades need room, and fractions have longer labels.
        let widest = if self.low > -1.0 { 12.0 } else { 10.0 };
        let ticks = match self.scale {
            Scale::Linear | Scale::FromZero => return self.even_ticks(),
            Scale::Log2 | Scale::Bytes => self.powers(2.0, &[1.0]),
            Scale::Log | Scale::LogFalling => [
                &[1.0, 2.0, 3.0, 5.0, 7.0][..],
                &[1.0, 2.0, 5.0],
                &[1.0, 3.0],
            ]
            .iter()
            .skip(usize::from(self.has_powers()))
            .map(|multiples| self.powers(10.0, multiples))
            .find(|ticks| ticks.len() <= self.most_ticks && self.high - self.low < widest)
            .unwrap_or_else(|| self.powers(10.0, &[1.0])),
        };
        if ticks.len() < 3 && self.high - self.low < 2.0 {
            self.even_ticks()
        } else {
            ticks
        }
    }

    /// The multiples of every so-manyth power of `base` that lie on the axis.
    fn powers(&self, base: f64, multiples: &[f64]) -> Vec<f64> {
        let (first, last) = (self.low / base.log2(), self.high / base.log2());
        let stride = ((last - first) / self.most_ticks as f64).ceil().max(1.0) as i32;
        (first.floor() as i32..=last.ceil() as i32)
            .filter(|exponent| exponent % stride == 0)
            .flat_map(|exponent| {
                multiples
                    .iter()
                    .map(move |times| times * base.powi(exponent))
            })
            .filter(|&tick| self.covers(tick))
            .collect()
    }

    fn even_ticks(&self) -> Vec<f64> {
        let (low, high) = self.ends();
        let least = ((high - low) / self.most_ticks as f64).max(if self.whole { 1.0 } else { 0.0 });
        let decade = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|times| times * decade)
            .into_iter()
            .find(|&step| step >= least);
        let step = step.unwrap_or(10.0 * decade);
        let first = (low / step).ceil();
        // Adding zero turns a negative zero, which would print its sign, into a plain one.
        let ticks = (0..=self.most_ticks).map(|index| (first + index as f64) * step + 0.0);
        ticks.filter(|&tick| self.covers(tick)).collect()
    }

    pub fn label(&self, value: f64) -> String {
        let (_, high) = self.ends();
        match self.scale {
            Scale::Bytes => format::bytes(value),
            Scale::Log2 if high > 2048.0 && value.log2().fract() == 0.0 => power(2, value.log2()),
            Scale::Log | Scale::LogFalling if self.has_powers() => {
                let exponent = (value.log10() + 1e-9).floor();
                match &*format::short(value / 10_f64.powf(exponent)) {
                    "1" if exponent == 0.0 || exponent == 1.0 => format::short(value),
                    "1" => power(10, exponent),
                    times => format!("{times}×{}", power(10, exponent)),
                }
            }
            _ => format::short(value),
        }
    }
}

fn is_logarithmic(scale: Scale) -> bool {
    !matches!(scale, Scale::Linear | Scale::FromZero)
}

fn shows(scale: Scale, value: f64) -> bool {
    value.is_finite() && (value > 0.0 || !is_logarithmic(scale))
}

fn power(base: u32, exponent: f64) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |sign: char| {
        sign.to_digit(10)
            .map_or('⁻', |digit| RAISED[digit as usize])
    };
    format!(
        "{base}{}",
        (exponent as i32)
            .to_string()
            .chars()
            .map(raise)
            .collect::<String>()
    )
}

impl Ranged for Ruler {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let (from, to) = if self.scale == Scale::LogFalling {
            (to, from)
        } else {
            (from, to)
        };
        from + (self.share(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            Vec::new()
        } else {
            self.ticks()
        }
    }

    fn range(&self) -> Range<f64> {
        let (low, high) = self.ends();
        low..high
    }
}

impl ValueFormatter<f64> for Ruler {
    fn format_ext(&self, value: &f64) -> String {
        self.label(*value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale, low: f64, high: f64) -> String {
        let ruler = Ruler::fit(scale, [low, high], 6);
        ruler
            .ticks()
            .iter()
            .map(|&tick| ruler.label(tick))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn ticks_are_round_and_few() {
        assert_eq!(labels(Scale::Linear, 1.0, 3.0), "1 2 3");
        assert_eq!(labels(Scale::FromZero, 0.3, 0.9), "0 0.2 0.4 0.6 0.8");
        assert_eq!(labels(Scale::Log, 1.0, 20.0), "1 2 5 10 20");
        assert_eq!(labels(Scale::Log, 1e-5, 1e-1), "10⁻⁵ 10⁻⁴ 10⁻³ 10⁻² 10⁻¹");
        assert_eq!(labels(Scale::Log2, 64.0, 1_048_576.0), "2⁶ 2⁹ 2¹² 2¹⁵ 2¹⁸");
        assert_eq!(
            labels(Scale::Bytes, 512.0, 4096.0),
            "512 B 1 KiB 2 KiB 4 KiB"
        );
    }
}
