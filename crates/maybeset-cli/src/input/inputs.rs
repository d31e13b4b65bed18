//! All the inputs of a command.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use maybeset_input::{Format, Reader, RecordReader, Records, Terminator};
use same_file::Handle;

use super::keys::KeyRule;
use super::source::Source;
use crate::{output, progress};

/// The inputs in order, and how to read them.
#[derive(Clone)]
pub struct Inputs {
    pub sources: Vec<Source>,
    terminator: Terminator,
    format: Format,
}

impl Inputs {
    /// Each of `keys` as a line, then the files at `paths`, or standard input if there is neither.
    pub fn new(
        keys: &[&[u8]],
        paths: &[PathBuf],
        terminator: Terminator,
        format: Format,
    ) -> Result<Self> {
        let stdin = Path::new("-");
        let mut sources = Vec::new();
        if !keys.is_empty() {
            sources.push(Source::of_keys(keys, terminator.byte())?);
        } else if paths.is_empty() {
            sources.push(Source::of_path(stdin)?);
        }
        for (index, path) in paths.iter().enumerate() {
            let is_used_up = path == stdin && paths[..index].contains(path);
            if !is_used_up {
                sources.push(Source::of_path(path)?);
            }
        }
        Ok(Self {
            sources,
            terminator,
            format,
        })
    }

    /// Takes a record of several fields as one key, unless a column was chosen.
    pub fn with_whole_records(mut self) -> Self {
        self.format.whole_records = true;
        self
    }

    /// For a command that prints lines. Reading its own output could go on until the disk is full.
    pub fn check_none_is_printed_to(&self) -> Result<()> {
        output::file().map_or(Ok(()), |output| self.check_none_is(&output))
    }

    /// Refuses an input that is the file `output`, under any name.
    pub fn check_none_is(&self, output: &Handle) -> Result<()> {
        for source in &self.sources {
            let is_output = source.is(output).context(source.name.clone())?;
            ensure!(!is_output, "{}: is also the output", source.name);
        }
        Ok(())
    }

    /// Whether every input can be read a second time.
    pub fn are_regular_files(&self) -> bool {
        self.bytes().is_some()
    }

    fn bytes(&self) -> Option<u64> {
        self.sources.iter().map(|source| source.bytes).sum()
    }

    /// A progress bar for one pass over the inputs.
    pub fn progress(&self, activity: &'static str) -> ProgressBar {
        progress::bar(activity, self.bytes())
    }

    /// Copies each pipe to a nameless file in `directory`, so that it can be read twice.
    pub fn spool(&mut self, directory: &Path) -> Result<()> {
        let bar = self.progress("copying");
        for source in self.sources.iter_mut().filter(|it| it.bytes.is_none()) {
            *source = source.copy_in(directory, &bar).with_context(|| {
                let directory = directory.display();
                format!("{}: cannot keep a copy in {directory}", source.name)
            })?;
        }
        Ok(())
    }

    /// Starts to read one of the inputs, moving `bar` on as it goes.
    pub fn reader(&self, source: &Source, bar: &ProgressBar) -> Result<RecordReader> {
        let bytes = source.open().context(source.name.clone())?;
        let lines = Reader::new(bar.wrap_read(bytes), &*source.name, self.terminator);
        Ok(if source.is_typed() {
            RecordReader::new(lines, &Format::default())
        } else {
            RecordReader::new(lines, &self.format)
        })
    }

    /// Counts the keys, repeats included, in a pass of its own.
    pub fn count(&self, rule: KeyRule) -> Result<u64> {
        let bar = self.progress("counting");
        let (mut records, mut total) = (Records::default(), 0);
        for source in &self.sources {
            let mut reader = self.reader(source, &bar)?;
            while reader.read(&mut records)? {
                rule.for_each(&records, |_, _| total += 1);
            }
        }
        Ok(total)
    }
}
