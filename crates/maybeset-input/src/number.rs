//! Counts and rates as people type them.

/// Why a typed number was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NumberError {
    /// The text is not a whole number.
    #[error("expected a whole number such as 5000, 1e6, 1_000_000 or 100M")]
    NotACount,
    /// The count does not fit 64 bits.
    #[error("the number is larger than 2^64 - 1")]
    TooLarge,
    /// The text is not a rate strictly between 0 and 1.
    #[error("expected a rate above 0 and below 1, such as 0.01, 1e-6 or 1%")]
    NotARate,
}

const SUFFIXES: [(&str, u128); 8] = [
    ("k", 1_000),
    ("m", 1_000_000),
    ("g", 1_000_000_000),
    ("b", 1_000_000_000),
    ("t", 1_000_000_000_000),
    ("ki", 1 << 10),
    ("mi", 1 << 20),
    ("gi", 1 << 30),
];

/// Reads a whole number, exactly.
///
/// It may have `_` between digits, an exponent, or a suffix in either case: `k`, `M`, `G` or `B`,
/// and `T` for powers of 1,000, and `Ki`, `Mi` and `Gi` for powers of 1,024. `1.000` and `1,000`
/// mean different numbers in different countries, and are refused.
///
/// ```
/// use maybeset_input::parse_count;
///
/// assert_eq!(parse_count("1e6"), Ok(1_000_000));
/// assert_eq!(parse_count("2.5M"), Ok(2_500_000));
/// assert!(parse_count("2.5").is_err());
/// ```
pub fn parse_count(text: &str) -> Result<u64, NumberError> {
    use NumberError::{NotACount, TooLarge};

    let text = normalise(text);
    let (number, unit) = SUFFIXES
        .iter()
        .find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?.trim_end(), unit)))
        .unwrap_or((&text, 1));
    let (mantissa, exponent) = split_exponent(number).ok_or(NotACount)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let is_bare_decimal = !fraction.is_empty() && mantissa == text;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) || is_bare_decimal {
        return Err(NotACount);
    }

    let scaled = digits
        .parse::<u128>()
        .ok()
        .and_then(|value| value.checked_mul(unit));
    let scaled = scaled.ok_or(TooLarge)?;
    let shift = i64::from(exponent) - fraction.len() as i64;
    let power = u32::try_from(shift.abs())
        .ok()
        .and_then(|shift| 10_u128.checked_pow(shift));
    let count = if shift >= 0 {
        power
            .and_then(|power| scaled.checked_mul(power))
            .ok_or(TooLarge)?
    } else {
        scaled / power.filter(|power| scaled % power == 0).ok_or(NotACount)?
    };
    count.try_into().map_err(|_| TooLarge)
}

/// Reads a probability strictly between 0 and 1, as a fraction or a percentage.
///
/// ```
/// use maybeset_input::parse_rate;
///
/// assert_eq!(parse_rate("1e-6"), Ok(0.000_001));
/// assert_eq!(parse_rate("0.1%"), Ok(0.001));
/// assert!(parse_rate("1").is_err());
/// ```
pub fn parse_rate(text: &str) -> Result<f64, NumberError> {
    let text = normalise(text);
    let (number, shift) = text
        .strip_suffix('%')
        .map_or((&*text, 0), |rest| (rest.trim_end(), 2));
    // Moving the exponent rounds once, so `0.07%` is the very same number as `0.0007`.
    split_exponent(number)
        .and_then(|(mantissa, exponent)| {
            format!("{mantissa}e{}", i64::from(exponent) - shift)
                .parse()
                .ok()
        })
        .filter(|&rate: &f64| rate > 0.0 && rate < 1.0)
        .ok_or(NumberError::NotARate)
}

fn normalise(text: &str) -> String {
    text.trim().replace('_', "").to_ascii_lowercase()
}

fn split_exponent(number: &str) -> Option<(&str, i32)> {
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    Some((mantissa, exponent.parse().ok()?))
}
