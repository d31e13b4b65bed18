//! Replacing a file so that no moment shows half of it.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub(super) fn replace(path: &Path, write: &dyn Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Ok(old) if old.is_file() => Some(old),
        // Renaming over a device or a pipe would destroy it.
        Ok(_) => {
            return Err(io::Error::new(
                ErrorKind::InvalidInput,
                "not a regular file",
            ));
        }
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = follow_links(std::path::absolute(path)?);
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;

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
        copy_access(&old, temporary.as_file())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(&path)?;
    // The rename is durable only once the folder is.
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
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

fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and others only to their own groups. Each is kept where
        // it can be.
        _ = fchown(new, None, Some(old.gid()));
        _ = fchown(new, Some(old.uid()), None);
    }
    new.set_permissions(old.permissions())
}
