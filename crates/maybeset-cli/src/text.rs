//! Numbers and commands, written for people.

use std::path::Path;

use indicatif::{DecimalBytes, HumanCount};

/// `1,234,567`
pub fn count(number: u64) -> String {
    HumanCount(number).to_string()
}

/// `1.23 MB`
pub fn bytes(number: u64) -> String {
    DecimalBytes(number).to_string()
}

/// Three digits of a rate: `0.997%`, or `1.5e-7` for a very small one.
pub fn rate(value: f64) -> String {
    let rounded = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
    if value == 0.0 || value >= 1e-4 {
        format!("{}%", rounded(100.0 * value))
    } else {
        format!("{:e}", rounded(value))
    }
}

/// A rate as the value of `--fpr`, to the last digit.
pub fn rate_word(value: f64) -> String {
    if value >= 1e-4 {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// A path as one word of a shell command, never taken for an option.
pub fn path_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let prefix = if text.starts_with('-') && text != "-" {
        "./"
    } else {
        ""
    };
    word(&format!("{prefix}{text}"))
}

/// An argument as one word of a shell command.
pub fn word(text: &str) -> String {
    let quoted = shlex::try_quote(text).expect("an argument holds no NUL");
    quoted.into_owned()
}

/// The start of a key, in quotes, with control characters escaped.
pub fn key(key: &[u8]) -> String {
    const SHOWN: usize = 80;
    let ellipsis = if key.len() > SHOWN { "..." } else { "" };
    format!(
        "{:?}{ellipsis}",
        String::from_utf8_lossy(&key[..key.len().min(SHOWN)])
    )
}

/// Rows of cells as left-aligned columns.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let mut table = String::new();
    for row in rows {
        let cells: Vec<_> = (0..COLUMNS)
            .map(|column| format!("{:1$}", row[column], width(column)))
            .collect();
        table.push_str(cells.join("  ").trim_end());
        table.push('\n');
    }
    table
}
