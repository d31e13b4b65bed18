//! The inputs named on the command line.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use maybeset_input::{Batch, Reader, Terminator};
use same_file::Handle;

use crate::{output, progress};

#[derive(Clone)]
enum Origin {
    /// Opened only when its turn comes: there may be more files than descriptors.
    Path(PathBuf),
    /// An open file and, if it can be read again, where reading starts.
    Open(Arc<File>, Option<u64>),
    Text(Vec<u8>),
}

/// One input.
#[derive(Clone)]
pub struct Source {
    pub name: Arc<str>,
    origin: Origin,
    /// The size, if it can be read more than once.
    bytes: Option<u64>,
}

impl Source {
    fn of_path(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return standard_input()
                .and_then(|file| Self::of_file("standard input".into(), file))
                .context("standard input");
        }
        let name: Arc<str> = path.display().to_string().into();
        let metadata = fs::metadata(path).context(name.clone())?;
        ensure!(!metadata.is_dir(), "{name}: is a directory");
        let bytes = metadata.is_file().then_some(metadata.len());
        Ok(Self {
            name,
            origin: Origin::Path(path.into()),
            bytes,
        })
    }

    fn of_file(name: Arc<str>, mut file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let start = metadata
            .is_file()
            .then(|| file.stream_position())
            .transpose()?;
        let bytes = start.map(|start| metadata.len().saturating_sub(start));
        Ok(Self {
            name,
            origin: Origin::Open(file.into(), start),
            bytes,
        })
    }

    fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.origin {
            Origin::Path(path) => Box::new(File::open(path)?),
            Origin::Open(file, start) => {
                if let Some(start) = *start {
                    file.as_ref().seek(SeekFrom::Start(start))?;
                }
                Box::new(file.clone())
            }
            Origin::Text(text) => Box::new(Cursor::new(text.clone())),
        })
    }
}

/// Standard input as a file, which tells `< names.txt` from a pipe.
fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?;
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned()?;
    Ok(handle.into())
}

/// All the inputs of a command, in order.
#[derive(Clone)]
pub struct Inputs {
    pub sources: Vec<Source>,
    terminator: Terminator,
}

impl Inputs {
    /// The files at `paths`, or standard input if there are none. A missing file is reported
    /// here, before any work is done.
    pub fn new(paths: &[PathBuf], terminator: Terminator) -> Result<Self> {
        let default = [PathBuf::from("-")];
        Self::with_keys(
            &[],
            if paths.is_empty() { &default } else { paths },
            terminator,
        )
    }

    /// Each of `keys` as a line, then the files at `paths`.
    pub fn with_keys(keys: &[&[u8]], paths: &[PathBuf], terminator: Terminator) -> Result<Self> {
        let mut sources = Vec::new();
        if !keys.is_empty() {
            let end = terminator.byte();
            ensure!(
                !keys.iter().any(|key| key.contains(&end)),
                "--key holds a newline, which needs -z"
            );
            let text: Vec<u8> = keys
                .iter()
                .flat_map(|key| key.iter().copied().chain([end]))
                .collect();
            let bytes = Some(text.len() as u64);
            sources.push(Source {
                name: "--key".into(),
                origin: Origin::Text(text),
                bytes,
            });
        }
        for (index, path) in paths.iter().enumerate() {
            let is_used_up = path == Path::new("-") && paths[..index].contains(path);
            if !is_used_up {
                sources.push(Source::of_path(path)?);
            }
        }
        Ok(Self {
            sources,
            terminator,
        })
    }

    /// For a command that prints lines. Reading its own output could go on until the disk is full.
    pub fn check_none_is_printed_to(&self) -> Result<()> {
        output::file().map_or(Ok(()), |output| self.check_none_is(&output))
    }

    /// Refuses an input that is the file `output`, under any name.
    pub fn check_none_is(&self, output: &Handle) -> Result<()> {
        for source in self.sources.iter().filter(|source| source.bytes.is_some()) {
            let input = match &source.origin {
                Origin::Path(path) => Handle::from_path(path),
                Origin::Open(file, _) => file.try_clone().and_then(Handle::from_file),
                Origin::Text(_) => continue,
            };
            ensure!(
                input.context(source.name.clone())? != *output,
                "{}: is also the output",
                source.name
            );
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
        for source in self
            .sources
            .iter_mut()
            .filter(|source| source.bytes.is_none())
        {
            let copy = tempfile::tempfile_in(directory).and_then(|mut file| {
                io::copy(&mut bar.wrap_read(source.open()?), &mut file)?;
                file.rewind()?;
                Source::of_file(source.name.clone(), file)
            });
            *source = copy.with_context(|| {
                format!(
                    "{}: cannot keep a copy in {}",
                    source.name,
                    directory.display()
                )
            })?;
        }
        Ok(())
    }

    /// Starts to read one of the inputs, moving `bar` on as it goes.
    pub fn reader(&self, source: &Source, bar: &ProgressBar) -> Result<Reader> {
        let bytes = source.open().context(source.name.clone())?;
        Ok(Reader::new(
            bar.wrap_read(bytes),
            &*source.name,
            self.terminator,
        ))
    }

    /// Adds up `count` over all the batches, in a pass of its own.
    pub fn count(&self, count: impl Fn(&Batch) -> usize) -> Result<u64> {
        let bar = self.progress("counting");
        let (mut batch, mut total) = (Batch::default(), 0);
        for source in &self.sources {
            let mut reader = self.reader(source, &bar)?;
            while reader.read(&mut batch)? {
                total += count(&batch) as u64;
            }
        }
        Ok(total)
    }
}
