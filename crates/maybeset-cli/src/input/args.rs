//! The options of every command that reads keys.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};
use maybeset_input::{Column, Format, Separator, Terminator};

use super::inputs::Inputs;
use super::keys::KeyRule;
use crate::text;

const HEADING: &str = "Choosing the key";

/// Where records come from, and which part of each is its key.
#[derive(Args)]
pub struct InputArgs {
    /// Lists with one key per line, or CSV or TSV files, compressed or not; none, or -, is standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// The key's column: its number counted from 1, or its name in the header
    #[arg(short, long, value_name = "N|NAME", help_heading = HEADING)]
    field: Option<Column>,

    /// The character between fields [default: the one that a .csv or .tsv file has, or else tab]
    #[arg(short, long, value_name = "CHAR", value_parser = parse_character, help_heading = HEADING)]
    delimiter: Option<u8>,

    /// Split fields at runs of spaces and tabs
    #[arg(short, long, conflicts_with = "delimiter", help_heading = HEADING)]
    whitespace: bool,

    /// The first record of each input is not a key
    #[arg(long, help_heading = HEADING)]
    header: bool,

    /// Ignore this character and the rest of its line
    #[arg(long, value_name = "CHAR", value_parser = parse_character, help_heading = HEADING)]
    comment: Option<u8>,

    /// Read plain lines whatever the file's name, with quotes as ordinary characters
    #[arg(long, help_heading = HEADING)]
    lines: bool,

    /// Records end in NUL, not in a newline
    #[arg(short = 'z', long, help_heading = HEADING)]
    zero_terminated: bool,
}

impl InputArgs {
    /// The inputs. A missing file is reported here, before any work is done.
    pub fn open(&self) -> Result<Inputs> {
        self.open_after(&[])
    }

    /// Each of `keys` as a line, and then the files. Standard input is read if there is neither.
    pub fn open_after(&self, keys: &[&[u8]]) -> Result<Inputs> {
        let terminator = if self.zero_terminated {
            Terminator::Nul
        } else {
            Terminator::Newline
        };
        let blanks = self.whitespace.then_some(Separator::Blanks);
        let format = Format {
            column: self.field.clone(),
            separator: self.delimiter.map(Separator::Delimiter).or(blanks),
            header: self.header,
            comment: self.comment,
            lines: self.lines,
            whole_records: false,
        };
        Inputs::new(keys, &self.files, terminator, format)
    }

    /// These options as words of a command.
    fn words(&self) -> Vec<String> {
        let mut words: Vec<_> = self.files.iter().map(|it| text::path_word(it)).collect();
        words.extend(self.files.is_empty().then(|| "-".to_owned()));
        let character = |byte: u8| match byte {
            b'\t' => r"\t".to_owned(),
            _ => char::from(byte).to_string(),
        };
        let options = [
            ("--field", self.field.as_ref().map(Column::to_string)),
            ("--delimiter", self.delimiter.map(character)),
            ("--comment", self.comment.map(character)),
        ];
        for (option, value) in options {
            words.extend(value.map(|value| format!("{option}={}", text::word(&value))));
        }
        let flags = [
            ("-w", self.whitespace),
            ("--header", self.header),
            ("--lines", self.lines),
            ("-z", self.zero_terminated),
        ];
        for (flag, is_given) in flags {
            words.extend(is_given.then(|| flag.to_owned()));
        }
        words
    }
}

/// The keys that a command stores or removes.
#[derive(Args)]
pub struct KeyArgs {
    #[command(flatten)]
    pub input: InputArgs,

    /// Keep the blanks around each key
    #[arg(long, help_heading = HEADING)]
    raw: bool,
}

impl KeyArgs {
    pub fn rule(&self) -> KeyRule {
        if self.raw {
            KeyRule::Raw
        } else {
            KeyRule::Trimmed
        }
    }

    /// These options as words of a command.
    pub fn words(&self) -> Vec<String> {
        let mut words = self.input.words();
        words.extend(self.raw.then(|| "--raw".to_owned()));
        words
    }
}

fn parse_character(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"\r" => Err("a carriage return belongs to a line end"),
        &[byte] => Ok(byte),
        br"\t" => Ok(b'\t'),
        _ => Err(r"expected one ASCII character, or \t for a tab"),
    }
}
