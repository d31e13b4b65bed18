//! One field of a delimited line.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use memchr::memchr;

/// Which field of a line is its key.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub delimiter: u8,
    pub number: NonZeroUsize,
}

impl Field {
    /// The field as `cut` finds it, or `None` if the line has too few.
    pub fn cut(self, line: &[u8]) -> Option<&[u8]> {
        line.split(|&byte| byte == self.delimiter)
            .nth(self.number.get() - 1)
    }

    /// The field's value. Between commas or semicolons, it may be quoted as in CSV. Other
    /// delimiters ignore quotes, as people who count fields in a log with `cut` expect.
    pub fn value(self, line: &[u8]) -> Option<Value<'_>> {
        if !matches!(self.delimiter, b',' | b';') || memchr(b'"', line).is_none() {
            return self.cut(line).map(Value::Plain);
        }
        let mut rest = line;
        for _ in 1..self.number.get() {
            let (_, length) = self.first_csv_field(rest);
            rest = rest.get(length + 1..)?;
        }
        Some(self.first_csv_field(rest).0)
    }

    /// The value of the first field and its length in `text`. Quotes that do not enclose the whole
    /// field are ordinary characters.
    fn first_csv_field(self, text: &[u8]) -> (Value<'_>, usize) {
        let opened = text
            .trim_ascii_start()
            .strip_prefix(b"\"")
            .unwrap_or_default();
        let mut rest = opened;
        while let Some(quote) = memchr(b'"', rest) {
            let inside = &opened[..opened.len() - rest.len() + quote];
            rest = &rest[quote + 1..];
            if let Some(after_pair) = rest.strip_prefix(b"\"") {
                rest = after_pair;
                continue;
            }
            rest = rest.trim_ascii_start();
            if rest.first().is_none_or(|&next| next == self.delimiter) {
                return (Value::Quoted(inside), text.len() - rest.len());
            }
            break;
        }
        let length = memchr(self.delimiter, text).unwrap_or(text.len());
        (Value::Plain(&text[..length]), length)
    }
}

/// A field of a line.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Plain(&'a [u8]),
    /// What stands between the quotes, where each quote is doubled.
    Quoted(&'a [u8]),
}

impl<'a> Value<'a> {
    /// The text that it stands for.
    pub fn text(self) -> Cow<'a, [u8]> {
        match self {
            Self::Quoted(inside) if inside.contains(&b'"') => {
                let (mut text, mut is_first_of_pair) = (inside.to_vec(), false);
                text.retain(|&byte| {
                    is_first_of_pair = byte == b'"' && !is_first_of_pair;
                    !is_first_of_pair
                });
                Cow::Owned(text)
            }
            Self::Plain(text) | Self::Quoted(text) => Cow::Borrowed(text),
        }
    }
}

/// Reads the value of `-d`.
pub fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        &[byte] => Ok(byte),
        br"\t" => Ok(b'\t'),
        _ => Err(r"expected one ASCII character, or \t for a tab"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(delimiter: u8, line: &str) -> Option<String> {
        let field = Field {
            delimiter,
            number: NonZeroUsize::new(2).unwrap(),
        };
        field
            .value(line.as_bytes())
            .map(|value| String::from_utf8(value.text().into_owned()).unwrap())
    }

    #[test]
    fn quotes_enclose_csv_fields() {
        assert_eq!(
            second(b',', r#""King, Ada","a ""b""",c"#).unwrap(),
            r#"a "b""#
        );
        assert_eq!(second(b',', r#"a,"""""b""#).unwrap(), r#"""b"#);
        assert_eq!(second(b';', r#""a"; "b" "#).unwrap(), "b");
        assert_eq!(second(b',', r#""a","#).unwrap(), "");
        assert_eq!(second(b',', r#""a,b""#), None);
    }

    #[test]
    fn other_quotes_are_text() {
        assert_eq!(second(b',', r#"{"a":1,"b":2}"#).unwrap(), r#""b":2}"#);
        assert_eq!(second(b',', r#""a,b"#).unwrap(), "b");
        assert_eq!(second(b' ', r#""GET /a HTTP/1.1""#).unwrap(), "/a");
    }
}
