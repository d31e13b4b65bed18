//! Filter files: opening, locking and creating them.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, ValueHint};
use maybeset::prelude::*;
use same_file::Handle;

/// The path as errors name it.
pub fn name(path: &Path) -> String {
    path.display().to_string()
}

pub fn load(path: &Path) -> Result<AnyFilter> {
    AnyFilter::load(path).with_context(|| name(path))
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

/// The sole right to replace an existing filter file. Readers need none: they see the old file or
/// the new one.
pub struct Lock {
    pub path: PathBuf,
    file: Handle,
}

impl Lock {
    /// Waits for any other command that is changing the file.
    pub fn acquire(path: &Path) -> Result<Self> {
        let is_file = fs::metadata(path).with_context(|| name(path))?.is_file();
        ensure!(is_file, "{}: not a regular file", name(path));
        check_writable(path)?;
        let file = lock_current_file(path).with_context(|| name(path))?;
        Ok(Self {
            path: path.into(),
            file,
        })
    }

    pub fn load(&self) -> Result<AnyFilter> {
        load(&self.path)
    }

    /// Replaces the file. The lock is on the old one, so it ends here.
    pub fn save(self, filter: &AnyFilter) -> Result<()> {
        filter.save(&self.path).with_context(|| name(&self.path))
    }
}

fn lock_current_file(path: &Path) -> io::Result<Handle> {
    loop {
        // Opened for writing, so that a read-only file is refused: a rename would ignore that.
        let file = File::options().read(true).write(true).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {
                if io::stderr().is_terminal() {
                    _ = writeln!(
                        io::stderr(),
                        "maybeset: {}: waiting for another command",
                        name(path)
                    );
                }
                file.lock()?;
            }
        }
        // Whoever held the lock may have put a new file at the path.
        let locked = Handle::from_file(file)?;
        if locked == Handle::from_path(path)? {
            return Ok(locked);
        }
    }
}

/// Writes a file where there is none. False, and no change, if another command got there first.
pub fn create(path: &Path, filter: &AnyFilter) -> Result<bool> {
    check_writable(path)?;
    let create = || {
        let directory = directory(path);
        let staging = tempfile::Builder::new()
            .prefix(".maybeset-")
            .tempdir_in(directory)?;
        let staged = staging.path().join("filter");
        filter.save(&staged)?;
        match tempfile::TempPath::try_from_path(staged)?.persist_noclobber(path) {
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => return Ok(false),
            result => result?,
        }
        #[cfg(unix)]
        File::open(directory)?.sync_all()?;
        io::Result::Ok(true)
    };
    create().with_context(|| name(path))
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
    pub fn replaced(&self) -> Option<&Handle> {
        self.lock.as_ref().map(|lock| &lock.file)
    }

    pub fn save(self, filter: &AnyFilter) -> Result<()> {
        let path = &self.args.output;
        match self.lock {
            Some(lock) => lock.save(filter),
            None if self.args.force => filter.save(path).with_context(|| name(path)),
            None => create(path, filter)?
                .then_some(())
                .ok_or_else(|| exists(path)),
        }
    }
}

fn exists(path: &Path) -> anyhow::Error {
    anyhow!("{}: already exists; --force replaces it", name(path))
}
