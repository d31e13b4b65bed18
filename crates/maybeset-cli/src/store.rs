//! Filter files: opening, locking and creating them.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, ValueHint};
use maybeset::prelude::*;
use same_file::Handle;

use crate::{failure, window};

/// The path as errors name it.
pub fn name(path: &Path) -> String {
    path.display().to_string()
}

/// The filter as it is now: keys that have expired since it was saved are gone.
pub fn load(path: &Path) -> Result<AnyFilter> {
    let mut filter = AnyFilter::load(path)?;
    window::keep_time(&mut filter);
    Ok(filter)
}

/// The directory that holds `path`.
pub fn directory(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| *parent != Path::new(""))
        .unwrap_or(Path::new("."))
}

/// Fails now, before hours of input are used up, if the file could not be written afterwards.
fn check_writable(path: &Path) -> Result<()> {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let directory = directory(&real);
    let cause = match tempfile::tempfile_in(directory) {
        Ok(_) => return Ok(()),
        // The error's own text names a temporary file that the user never asked for.
        Err(error) if error.kind() == ErrorKind::NotFound => "no such directory".to_owned(),
        Err(error) => error.kind().to_string(),
    };
    bail!(
        "{}: cannot write in {}: {cause}",
        name(path),
        name(directory)
    )
}

/// The sole right to write a filter file. Readers need none: they see the old file or the new one.
///
/// The lock is on an empty file beside it. On SMB mounts and on Windows, a lock on the filter itself
/// would stop everybody from reading it.
pub struct Lock {
    pub path: PathBuf,
    side_path: PathBuf,
    _side_file: Handle,
}

impl Lock {
    /// Waits for any other command that is changing the file, which must exist.
    pub fn acquire(path: &Path) -> Result<Self> {
        let is_file = fs::metadata(path).with_context(|| name(path))?.is_file();
        ensure!(is_file, "{}: not a regular file", name(path));
        // A rename would ignore that the file is read-only.
        (File::options().write(true).open(path)).with_context(|| name(path))?;
        Self::acquire_new(path)
    }

    /// The same, for a file that need not exist yet.
    pub fn acquire_new(path: &Path) -> Result<Self> {
        check_writable(path)?;
        let side_path = side_path(path);
        let side_file = lock_current_file(&side_path, path)
            .with_context(|| format!("{}: cannot lock {}", name(path), name(&side_path)))?;
        Ok(Self {
            path: path.into(),
            side_path,
            _side_file: side_file,
        })
    }

    pub fn load(&self) -> Result<AnyFilter> {
        load(&self.path)
    }

    /// Replaces the file. It fails only if the file is unchanged, so a retry is always safe.
    pub fn save(&self, filter: &AnyFilter) -> Result<()> {
        match filter.save(&self.path) {
            Err(error) if maybeset::format::was_replaced(&error) => {
                failure::note(&format!("warning: {error}"));
                Ok(())
            }
            result => Ok(result?),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // It is still locked here. Windows may refuse to open a file that is being deleted.
        if cfg!(unix) {
            _ = fs::remove_file(&self.side_path);
        }
    }
}

/// The same for every symbolic link to the file.
fn side_path(path: &Path) -> PathBuf {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    // File systems allow 255 bytes.
    let name = &name[..name.floor_char_boundary(240)];
    directory(&real).join(format!(".maybeset-{name}.lock"))
}

fn lock_current_file(side_path: &Path, filter: &Path) -> io::Result<Handle> {
    loop {
        let opened = File::options()
            .append(true)
            .create(true)
            .read(true)
            .open(side_path);
        // Another user's lock file can still be read, which is enough to lock it.
        let file = opened.or_else(|error| File::open(side_path).map_err(|_| error))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {
                if io::stderr().is_terminal() {
                    failure::note(&format!("{}: waiting for another command", name(filter)));
                }
                file.lock()?;
            }
        }
        // Whoever held the lock may have deleted the file.
        let locked = Handle::from_file(file)?;
        match Handle::from_path(side_path) {
            Ok(current) if current == locked => return Ok(locked),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
}

/// Where a new filter goes.
#[derive(Args)]
pub struct OutputArgs {
    /// The filter file to write
    #[arg(short, long, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,

    /// Replace the output file if it exists
    #[arg(long)]
    pub force: bool,
}

/// Where `build` or `merge` will put its filter.
pub struct Destination<'a> {
    args: &'a OutputArgs,
    lock: Option<Lock>,
}

impl<'a> Destination<'a> {
    /// Checks that the file can be written. If it is to be replaced, it is locked from now on, since
    /// it may be one of the inputs.
    pub fn reserve(args: &'a OutputArgs) -> Result<Self> {
        let path = &args.output;
        ensure!(
            path != Path::new("-"),
            "-o needs a file; a filter cannot go to standard output"
        );
        if !path.exists() {
            check_writable(path)?;
            return Ok(Self { args, lock: None });
        }
        ensure!(args.force, exists(path));
        Ok(Self {
            args,
            lock: Some(Lock::acquire(path)?),
        })
    }

    /// The file that is there now.
    pub fn replaced(&self) -> Option<Handle> {
        Handle::from_path(&self.args.output).ok()
    }

    pub fn save(self, filter: &AnyFilter) -> Result<()> {
        let path = &self.args.output;
        let lock = self.lock.map_or_else(|| Lock::acquire_new(path), Ok)?;
        // Another command may have made it since.
        let is_free = path.symlink_metadata().is_err();
        ensure!(self.args.force || is_free, exists(path));
        lock.save(filter)
    }
}

fn exists(path: &Path) -> anyhow::Error {
    anyhow!("{}: already exists; --force replaces it", name(path))
}
