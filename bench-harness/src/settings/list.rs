//! Lists and ranges as people type them: `1,2,4`, `1..16`, `4..24:2`, `2^10..2^30:x4`.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use maybeset_input::{parse_count, parse_rate};

use crate::format::rounded;

/// The most values that one argument may stand for.
const MOST_VALUES: usize = 1024;

/// How a range moves from one value to the next.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// By this much.
    Add(f64),
    /// By this factor.
    Multiply(f64),
}

/// A kind of number that a list can hold.
pub trait Value: Copy + PartialOrd + Debug {
    /// Reads one number.
    fn parse(text: &str) -> Result<Self>;
    /// The value so many steps above this one, if there is one.
    fn after(self, steps: usize, step: Step) -> Option<Self>;
}

impl Value for u64 {
    fn parse(text: &str) -> Result<Self> {
        let Some((base, exponent)) = split_power(text) else {
            return Ok(parse_count(text)?);
        };
        parse_count(base)?
            .checked_pow(exponent.parse()?)
            .context("the number is larger than 2^64 - 1")
    }

    fn after(self, steps: usize, step: Step) -> Option<Self> {
        // Seeds need all 64 bits, which a float would not keep.
        let value = match step {
            Step::Add(by) => u128::from(self).saturating_add((by * steps as f64).round() as u128),
            Step::Multiply(_) if steps == 0 => self.into(),
            Step::Multiply(by) => (self as f64 * libm::pow(by, steps as f64)).round() as u128,
        };
        value.try_into().ok()
    }
}

impl Value for u32 {
    fn parse(text: &str) -> Result<Self> {
        Ok(u64::parse(text)?.try_into()?)
    }

    fn after(self, steps: usize, step: Step) -> Option<Self> {
        u64::from(self).after(steps, step)?.try_into().ok()
    }
}

impl Value for f64 {
    fn parse(text: &str) -> Result<Self> {
        let value = match (split_power(text), text.strip_suffix('%')) {
            (Some((base, exponent)), _) => libm::pow(base.parse()?, exponent.parse()?),
            (_, Some(percent)) => parse_rate(text)
                .or_else(|_| percent.trim().parse().map(|value: f64| value / 100.0))?,
            _ => text
                .parse()
                .ok()
                .context("expected a number such as 9.6, 1e-6 or 1%")?,
        };
        ensure!(value.is_finite(), "expected a finite number");
        Ok(value)
    }

    fn after(self, steps: usize, step: Step) -> Option<Self> {
        let value = match step {
            Step::Add(by) => self + by * steps as f64,
            Step::Multiply(by) => self * libm::pow(by, steps as f64),
        };
        Some(rounded(value, 12))
    }
}

/// One occurrence of a list option. The alias keeps clap from taking it for many occurrences.
pub type List<T> = Vec<T>;

/// The values of all occurrences of a list option, ascending and without repeats, if there are any.
pub fn merged<T: Value>(lists: &[List<T>]) -> Option<Vec<T>> {
    let mut values = lists.concat();
    values.sort_by(|a, b| a.partial_cmp(b).expect("lists hold no NaN"));
    values.dedup();
    (!values.is_empty()).then_some(values)
}

/// A parser for clap, of a list whose values are all `allowed`.
pub fn within<T: Value>(
    allowed: RangeInclusive<T>,
    usual: Step,
) -> impl Fn(&str) -> Result<List<T>, String> + Clone {
    move |text| {
        let values = parse(text, usual).map_err(|error| format!("{error:#}"))?;
        let (low, high) = (allowed.start(), allowed.end());
        match values.iter().find(|value| !allowed.contains(*value)) {
            Some(value) => Err(format!("{value:?} is not between {low:?} and {high:?}")),
            None => Ok(values),
        }
    }
}

fn split_power(text: &str) -> Option<(&str, &str)> {
    text.split_once('^').or_else(|| text.split_once("**"))
}

/// Reads a list. A range holds both its ends, and moves by `usual` unless it gives its own step.
pub fn parse<T: Value>(text: &str, usual: Step) -> Result<Vec<T>> {
    let mut values = Vec::new();
    for item in text
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
    {
        let is_thousands = item.len() == 3 && item.starts_with('0') && item.parse::<u8>().is_ok();
        ensure!(
            !is_thousands,
            "commas separate values: write a million as 1e6, 1M or 1_000_000"
        );
        values.extend(expand::<T>(item, usual).with_context(|| format!("cannot read \"{item}\""))?);
        ensure!(
            values.len() <= MOST_VALUES,
            "that is more than {MOST_VALUES} values: give a step, as in 1..1e6:x10"
        );
    }
    ensure!(!values.is_empty(), "the list is empty");
    Ok(values)
}

fn expand<T: Value>(item: &str, usual: Step) -> Result<Vec<T>> {
    let Some((from, rest)) = split_range(item) else {
        return Ok(vec![T::parse(item)?]);
    };
    let (to, step) = match rest.split_once(':') {
        Some((to, step)) => (to, Some(parse_step(step.trim())?)),
        None => (rest, None),
    };
    let (mut from, mut to) = (T::parse(from.trim())?, T::parse(to.trim())?);
    if from > to {
        (from, to) = (to, from);
    }
    let moves = step.unwrap_or(usual);
    ensure!(
        from == to || from.after(MOST_VALUES, moves) != Some(from),
        "the range never moves from its start"
    );
    let mut values: Vec<T> = (0..=MOST_VALUES)
        .map_while(|steps| from.after(steps, moves).filter(|&value| value <= to))
        .collect();
    if step.is_none() && values.last() != Some(&to) {
        values.push(to);
    }
    Ok(values)
}

fn split_range(item: &str) -> Option<(&str, &str)> {
    // A dash after a digit makes a range. One after `e` or `^` is an exponent's sign.
    let dash = item
        .match_indices('-')
        .map(|(at, _)| at)
        .find(|&at| at > 0 && !item[..at].ends_with(['e', 'E', '^', '*']));
    let dotted = item.split_once("..=").or_else(|| item.split_once(".."));
    dotted
        .or_else(|| dash.map(|at| (&item[..at], &item[at + 1..])))
        .or_else(|| item.split_once(':'))
}

fn parse_step(text: &str) -> Result<Step> {
    let size = |text| {
        f64::parse(text)
            .or_else(|error| u64::parse(text).map(|size| size as f64).map_err(|_| error))
    };
    match text.strip_prefix(['x', '*']) {
        Some(factor) if size(factor)? > 1.0 => Ok(Step::Multiply(size(factor)?)),
        None if size(text)? > 0.0 => Ok(Step::Add(size(text)?)),
        _ => bail!("a step is above 0, as in :2, or a factor above 1, as in :x4"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers() {
        let read = |text| parse::<u64>(text, Step::Add(1.0)).unwrap();
        for text in [
            "1,2,3",
            "1..3",
            "1..=3",
            "1-3",
            "1:3",
            "3..1",
            " 1, 2 .. 3,",
        ] {
            assert_eq!(read(text), [1, 2, 3], "{text}");
        }
        assert_eq!(read("4..9:2"), [4, 6, 8]);
        assert_eq!(read("2^10..2**14:x4,1M"), [1024, 4096, 16384, 1_000_000]);
        assert_eq!(read("1M..3M:1M"), [1_000_000, 2_000_000, 3_000_000]);
        assert_eq!(
            read("18446744073709551614..18446744073709551615"),
            [u64::MAX - 1, u64::MAX]
        );
        assert_eq!(
            parse::<u64>("1..500", Step::Multiply(10.0)).unwrap(),
            [1, 10, 100, 500]
        );
    }

    #[test]
    fn fractions() {
        let read = |text| parse::<f64>(text, Step::Multiply(10.0)).unwrap();
        assert_eq!(read("10%..1e-4"), [1e-4, 1e-3, 0.01, 0.1]);
        assert_eq!(read("1e-3-1e-2"), [1e-3, 0.01]);
        assert_eq!(
            read("0..0.3:0.1,100%,2^-3"),
            [0.0, 0.1, 0.2, 0.3, 1.0, 0.125]
        );
    }

    #[test]
    fn mistakes_name_their_cause() {
        for (text, cause) in [
            ("", "empty"),
            ("1,000,000", "commas separate"),
            ("1..1e18", "more than 1024"),
            ("1..4:0", "a step is above 0"),
            ("0..8:x2", "never moves"),
            ("2^64", "larger than"),
            ("seven", "whole number"),
            ("-1", "whole number"),
        ] {
            let error = format!("{:#}", parse::<u64>(text, Step::Add(1.0)).unwrap_err());
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
