//! Numbers as the report writes them.

/// A value to three significant digits, in exponent form when it is very small or large.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 || !size.is_finite() {
        value.to_string()
    } else if (1e-3..1e6).contains(&size) {
        let decimals = (2.0 - rounded(size, 3).log10().floor()).max(0.0) as usize;
        format!("{value:.decimals$}")
    } else {
        format!("{value:.2e}")
    }
}

/// A parameter as someone would type it: `0.5`, `12`, `1e-6`.
pub fn short(value: f64) -> String {
    let value = rounded(value, 6);
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// A rate, to three significant digits at most: `1.25%` down to 0.01%, then `3e-5`.
pub fn rate(value: f64) -> String {
    let value = rounded(value, 3);
    if value >= 1e-4 {
        format!("{}%", short(value * 100.0))
    } else {
        short(value)
    }
}

/// A share as a percentage, to three significant digits at most.
pub fn percent(share: f64) -> String {
    format!("{}%", short(rounded(100.0 * share, 3)))
}

/// Some texts with commas between them.
pub fn list(texts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(texts).join(", ")
}

/// A value in its format, or nothing.
pub fn maybe<T>(value: Option<T>, format: impl Fn(T) -> String) -> String {
    value.map_or(String::new(), format)
}

/// A filter's name with the layout that it had, or with the first and last of several.
pub fn label<'a>(name: &str, layouts: impl IntoIterator<Item = &'a Option<String>>) -> String {
    let layouts: Vec<&String> = layouts
        .into_iter()
        .flatten()
        .filter(|layout| !name.ends_with(*layout))
        .collect();
    match layouts[..] {
        [first, .., last] if first != last => format!("{name} {first} to {last}"),
        [first, ..] => format!("{name} {first}"),
        [] => name.to_owned(),
    }
}

/// A p-value, which is only a bound once it is too small to mean more.
pub fn p_value(value: f64) -> String {
    if value < 1e-15 {
        "<1e-15".to_owned()
    } else {
        short(rounded(value, 2))
    }
}

/// A whole number with its thousands marked: `1,048,576`.
pub fn count(value: u64) -> String {
    indicatif::HumanCount(value).to_string()
}

/// A time that is given in nanoseconds: `1.50 µs`.
pub fn duration(ns: f64) -> String {
    let unit = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")]
        .into_iter()
        .find(|&(size, _)| rounded(ns, 3) >= size);
    let (size, name) = unit.unwrap_or((1.0, "ns"));
    format!("{} {name}", number(ns / size))
}

/// A size in binary units: `1.5 MiB`.
pub fn bytes(value: f64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let step = ((value.log2() / 10.0) as usize).min(UNITS.len() - 1);
    format!(
        "{} {}",
        short(rounded(value / 1024_f64.powi(step as i32), 3)),
        UNITS[step]
    )
}

/// The value with only so many significant digits, which keeps a CSV file short.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_typed() {
        assert_eq!(
            [number(1.0), number(9.999), number(1234.5), number(2.5e-7)],
            ["1.00", "10.0", "1234", "2.50e-7"]
        );
        assert_eq!(
            [short(0.1 + 0.2), short(1e6), short(0.0)],
            ["0.3", "1e6", "0"]
        );
        assert_eq!(
            [rate(0.01), rate(0.000_123_45), rate(1e-6)],
            ["1%", "0.0123%", "1e-6"]
        );
        assert_eq!(
            [bytes(0.0), bytes(1536.0), bytes(2_f64.powi(30))],
            ["0 B", "1.5 KiB", "1 GiB"]
        );
    }
}
