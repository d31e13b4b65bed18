//! One input named on the command line.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use same_file::Handle;

use super::reread::EarlierPasses;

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
    pub bytes: Option<u64>,
    earlier: Arc<EarlierPasses>,
}

impl Source {
    /// The values of `--key`, each followed by `end`.
    pub fn of_keys(keys: &[&[u8]], end: u8) -> Result<Self> {
        ensure!(
            !keys.iter().any(|key| key.contains(&end)),
            "--key holds a newline, which needs -z"
        );
        let mut text = keys.join(&end);
        text.push(end);
        Ok(Self {
            name: "--key".into(),
            bytes: Some(text.len() as u64),
            origin: Origin::Text(text),
            earlier: Arc::default(),
        })
    }

    pub fn of_path(path: &Path) -> Result<Self> {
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
            earlier: Arc::default(),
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
            earlier: Arc::default(),
        })
    }

    /// Whether it holds keys from the command line, which have no columns or header.
    pub fn is_typed(&self) -> bool {
        matches!(self.origin, Origin::Text(_))
    }

    /// Whether it is the regular file `other`.
    pub fn is(&self, other: &Handle) -> io::Result<bool> {
        let handle = match (&self.origin, self.bytes) {
            (Origin::Text(_), _) | (_, None) => return Ok(false),
            (Origin::Path(path), _) => Handle::from_path(path)?,
            (Origin::Open(file, _), _) => Handle::from_file(file.try_clone()?)?,
        };
        Ok(handle == *other)
    }

    /// Reads it all into a nameless file in `directory`.
    pub fn copy_in(&self, directory: &Path, bar: &ProgressBar) -> io::Result<Self> {
        let mut file = tempfile::tempfile_in(directory)?;
        io::copy(&mut bar.wrap_read(self.open()?), &mut file)?;
        file.rewind()?;
        Self::of_file(self.name.clone(), file)
    }

    /// Starts a pass over it.
    pub fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        let bytes: Box<dyn Read + Send> = match &self.origin {
            Origin::Path(path) => Box::new(File::open(path)?),
            Origin::Open(file, start) => {
                if let Some(start) = *start {
                    file.as_ref().seek(SeekFrom::Start(start))?;
                }
                Box::new(file.clone())
            }
            Origin::Text(text) => Box::new(Cursor::new(text.clone())),
        };
        Ok(match self.bytes {
            Some(_) => Box::new(self.earlier.clone().begin(bytes)?),
            None => bytes,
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
