//! The options of every command that reads keys.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};
use maybeset_input::Terminator;

use super::field::{Field, parse_delimiter};
use super::keys::KeyRule;
use super::sources::Inputs;
use crate::text;

/// Where lines come from.
#[derive(Args)]
pub struct InputArgs {
    /// Files with one key a line; none, or -, is standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,

    /// Records end in NUL, not in a newline
    #[arg(short = 'z', long)]
    pub zero_terminated: bool,
}

impl InputArgs {
    pub fn terminator(&self) -> Terminator {
        if self.zero_terminated {
            Terminator::Nul
        } else {
            Terminator::Newline
        }
    }

    pub fn open(&self) -> Result<Inputs> {
        Inputs::new(&self.files, self.terminator())
    }
}

/// The keys that a command stores or removes.
#[derive(Args)]
pub struct KeyArgs {
    #[command(flatten)]
    pub input: InputArgs,

    /// Keep the blanks around each key
    #[arg(long)]
    pub raw: bool,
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
        let flags = [(self.raw, "--raw"), (self.input.zero_terminated, "-z")];
        let flags = flags
            .into_iter()
            .filter(|flag| flag.0)
            .map(|flag| flag.1.to_owned());
        let stdin = self.input.files.is_empty().then(|| "-".to_owned());
        let files = self.input.files.iter().map(|path| text::path_word(path));
        files.chain(stdin).chain(flags).collect()
    }
}

/// The choice of one field as the key.
#[derive(Args)]
pub struct FieldArgs {
    /// Test only this field of each line, counted from 1
    #[arg(short, long, value_name = "N")]
    field: Option<NonZeroUsize>,

    /// The character between fields [default: tab]
    #[arg(short, long, value_name = "CHAR", requires = "field", value_parser = parse_delimiter)]
    delimiter: Option<u8>,
}

impl FieldArgs {
    pub fn field(&self) -> Option<Field> {
        self.field.map(|number| Field {
            delimiter: self.delimiter.unwrap_or(b'\t'),
            number,
        })
    }
}
