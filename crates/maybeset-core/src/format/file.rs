//! Replacing a file so that no moment shows half of it.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub(super) fn not_a_file() -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, "not a regular file")
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
struct AtPath {
    path: PathBuf,
    cause: io::Error,
}

/// An error of the same kind whose message starts with `path`.
pub(super) fn name_path(path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(
        cause.kind(),
        AtPath {
            path: path.into(),
            cause,
        },
    )
}

pub(super) fn replace(path: &Path, write: &dyn Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Ok(old) if old.is_file() => Some(old),
        // Renaming over a device or a pipe would destroy it.
        Ok(_) => return Err(not_a_file()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = follow_links(std::path::absolute(path)?);
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    // Opened first, so that a folder which cannot be read fails before anything has changed.
    #[cfg(unix)]
    let open_folder = File::open(folder)?;

    let mut builder = tempfile::Builder::new();
    builder.prefix(".maybeset-").suffix(".tmp");
    #[cfg(unix)]
    if old.is_none() {
        // What `File::create` asks for; the umask narrows it.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let temporary = builder.tempfile_in(folder)?;
    write(temporary.as_file())?;
    if let Some(old) = old {
        copy_access(&path, &old, temporary.as_file())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(&path)?;
    // The rename is durable only once the folder is.
    #[cfg(unix)]
    judge_folder_sync(open_folder.sync_all())?;
    Ok(())
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the file was replaced, but its folder could not be synced, so a power cut may bring the old one back: {0}"
)]
struct FolderNotSynced(io::Error);

/// Some network file systems cannot sync a folder at all. Their server has made the rename durable.
#[cfg(unix)]
fn judge_folder_sync(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        kind => Err(io::Error::new(kind, FolderNotSynced(error))),
    })
}

/// Whether `save` had already put the new file in place when it failed with `error`. After any
/// other error the old file is unchanged. Needs the `std` feature.
pub fn was_replaced(error: &io::Error) -> bool {
    let at_path = error
        .get_ref()
        .and_then(|inner| inner.downcast_ref::<AtPath>());
    at_path
        .and_then(|at_path| at_path.cause.get_ref())
        .is_some_and(|cause| cause.is::<FolderNotSynced>())
}

/// Unlike `canonicalize`, this follows a link whose file does not exist yet. A loop of links has
/// already failed `metadata`, and the bound only covers one made since.
fn follow_links(mut path: PathBuf) -> PathBuf {
    for _ in 0..64 {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        path.push(target);
    }
    path
}

#[cfg(not(unix))]
fn copy_access(_: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

#[cfg(unix)]
fn copy_access(_path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // Only root can give a file away, and others only to their own groups. Each is kept where it
    // can be.
    _ = fchown(new, None, Some(old.gid()));
    _ = fchown(new, Some(old.uid()), None);
    #[cfg(target_os = "linux")]
    copy_acl(_path, new)?;
    let mut mode = old.mode();
    if new.metadata()?.gid() != old.gid() {
        // The old group's rights must not pass to another group.
        mode &= !0o070 | mode << 3;
    }
    new.set_permissions(PermissionsExt::from_mode(mode))
}

/// With an access list, the mode's group bits are the most that any entry gets. Copied without the
/// list, they would go to the file's group.
#[cfg(target_os = "linux")]
fn copy_acl(old: &Path, new: &File) -> rustix::io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    use rustix::io::Errno;

    const NAME: &str = "system.posix_acl_access";
    const LONGEST_ATTRIBUTE: usize = 64 << 10;

    let mut acl = alloc::vec![0; LONGEST_ATTRIBUTE];
    match getxattr(old, NAME, &mut acl[..]) {
        Ok(length) => fsetxattr(new, NAME, &acl[..length], XattrFlags::empty()),
        // The new file may have inherited one from its folder.
        Err(Errno::NODATA) => match fremovexattr(new, NAME) {
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
            outcome => outcome,
        },
        Err(Errno::NOTSUP) => Ok(()),
        Err(error) => Err(error),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_failed_folder_sync_says_that_the_file_changed() {
        let judge = |code| {
            judge_folder_sync(Err(io::Error::from_raw_os_error(code)))
                .map_err(|error| name_path(Path::new("a.mset"), error))
        };
        assert!(judge(libc::EINVAL).is_ok() && judge(libc::ENOTSUP).is_ok());
        assert!(was_replaced(&judge(libc::EIO).unwrap_err()));
        assert!(!was_replaced(&not_a_file()));
    }
}
