//! `save` leaves the old file or the new one, whole, and keeps who may use it.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use maybeset::prelude::*;
use rustix::fs::{CWD, Mode, XattrFlags, getxattr, mkfifoat, setxattr};
use tempfile::TempDir;

/// About a megabyte, so that writing it takes several calls.
fn filter(seed: u64) -> BlockedFilter {
    let mut filter = BlockedFilter::builder()
        .bits(1 << 23)
        .hashes(4)
        .seed(seed)
        .build()
        .unwrap();
    filter.insert_iter(0..1_000);
    filter
}

fn with_old_file() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter.mset");
    filter(0).save(&path).unwrap();
    (folder, path)
}

fn seed_of(path: &Path) -> u64 {
    BlockedFilter::load(path).unwrap().hasher().seed()
}

fn mode_of(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o7777
}

#[test]
#[ignore = "the child process of the tests below"]
fn child_that_saves() {
    let Some(path) = std::env::var_os("MAYBESET_TEST_PATH") else {
        return;
    };
    let filters = [filter(1), filter(2)];
    eprintln!("saving");
    for filter in filters.iter().cycle().take(10_000) {
        if let Err(error) = filter.save(&path) {
            std::process::exit(error.kind() as i32);
        }
    }
}

/// Runs the shell's `setup` first. An emulator, if the tests run in one, is `MAYBESET_TEST_RUNNER`.
fn saver(path: &Path, setup: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .arg("-c")
        .arg(format!(
            r#"ulimit -c 0; {setup} exec $MAYBESET_TEST_RUNNER "$0" "$@""#
        ))
        .arg(std::env::current_exe().unwrap())
        .args(["--ignored", "--nocapture", "child_that_saves"])
        .env("MAYBESET_TEST_PATH", path)
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
}

/// Limits on a file's size, in blocks of 512 bytes: no byte, some, and all but the last few.
const LIMITS: [u32; 3] = [0, 1_000, 2_048];

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let (folder, path) = with_old_file();
    for blocks in LIMITS {
        let setup = format!("trap '' XFSZ; ulimit -f {blocks};");
        assert_eq!(
            saver(&path, &setup).output().unwrap().status.code(),
            Some(std::io::ErrorKind::FileTooLarge as i32)
        );
        assert_eq!(
            (seed_of(&path), fs::read_dir(&folder).unwrap().count()),
            (0, 1)
        );
    }
}

#[test]
fn a_kill_in_the_middle_of_writing_leaves_the_old_file_and_shows_no_one_the_new() {
    let (folder, path) = with_old_file();
    fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
    for blocks in LIMITS {
        let outcome = saver(&path, &format!("ulimit -f {blocks};"))
            .output()
            .unwrap();
        assert_eq!(
            (outcome.status.signal(), seed_of(&path)),
            (Some(libc::SIGXFSZ), 0)
        );
    }
    for entry in fs::read_dir(&folder).unwrap() {
        assert_eq!(mode_of(&entry.unwrap().path()), 0o600);
    }
}

#[test]
fn a_kill_at_any_moment_leaves_a_whole_file() {
    let (_folder, path) = with_old_file();
    for round in 0..12 {
        let mut child = saver(&path, "").spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "saving");
        // Loading all the while checks what readers see between kills.
        while round > 0 && seed_of(&path) == 0 {
            assert!(child.try_wait().unwrap().is_none());
        }
        std::thread::sleep(Duration::from_micros(round * 700));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGKILL));
        assert_eq!(BlockedFilter::load(&path).unwrap(), filter(seed_of(&path)));
    }
}

#[test]
fn permissions_are_kept_and_a_new_file_gets_the_usual_ones() {
    let (folder, path) = with_old_file();
    let plain = folder.path().join("plain");
    fs::write(&plain, "").unwrap();
    assert_eq!(mode_of(&path), mode_of(&plain));
    for mode in [0o600, 0o640, 0o666, 0o444] {
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        filter(mode.into()).save(&path).unwrap();
        assert_eq!((mode_of(&path), seed_of(&path)), (mode, mode.into()));
    }
}

#[test]
fn an_access_list_is_kept_and_none_is_gained() {
    const NAME: &str = "system.posix_acl_access";
    // Version 2, then tag, rights and id: the owner and user 1234 read and write, and no one else.
    let entries = [
        (1, 6, !0),
        (2, 6, 1234),
        (4, 0, !0),
        (16, 6, !0),
        (32, 0, !0),
    ];
    let mut acl = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        acl.extend(
            [tag | rights << 16, id]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
    }
    let acl_of = |path: &Path| {
        let mut buffer = [0; 100];
        let length = getxattr(path, NAME, &mut buffer[..]).ok()?;
        Some(buffer[..length].to_vec())
    };
    let (folder, path) = with_old_file();
    if setxattr(
        folder.path(),
        "system.posix_acl_default",
        &acl,
        XattrFlags::empty(),
    )
    .is_err()
    {
        return eprintln!("skipped: this file system has no access lists");
    }
    filter(1).save(&path).unwrap();
    assert_eq!(acl_of(&path), None);

    let (_folder, path) = with_old_file();
    setxattr(&path, NAME, &acl, XattrFlags::empty()).unwrap();
    filter(1).save(&path).unwrap();
    assert_eq!(acl_of(&path), Some(acl));
}

#[test]
fn the_owner_is_kept_and_a_groups_rights_never_pass_to_another() {
    let (folder, path) = with_old_file();
    if chown(&path, Some(1234), Some(5678)).is_err() {
        return eprintln!("skipped: only root can give a file away");
    }
    let access = || {
        let metadata = path.metadata().unwrap();
        (metadata.uid(), metadata.gid(), mode_of(&path))
    };
    fs::set_permissions(&path, Permissions::from_mode(0o664)).unwrap();
    filter(1).save(&path).unwrap();
    assert_eq!(access(), (1234, 5678, 0o664));

    chown(&folder, Some(1234), None).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            #[allow(unsafe_code)]
            // SAFETY: these calls take no pointers, and only lower this thread's rights to files.
            unsafe {
                libc::setfsgid(4321);
                libc::setfsuid(1234);
            }
            filter(2).save(&path).unwrap();
        });
    });
    assert_eq!(access(), (1234, 4321, 0o644));
}

#[test]
fn links_stay_links() {
    let (folder, path) = with_old_file();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("inner")).unwrap();
    symlink("../filter.mset", at("inner/first")).unwrap();
    symlink("inner/first", at("second")).unwrap();
    symlink("not-yet", at("dangling")).unwrap();
    symlink("loop", at("loop")).unwrap();

    filter(1).save(at("second")).unwrap();
    filter(2).save(at("dangling")).unwrap();
    assert!(filter(3).save(at("loop")).is_err());
    assert_eq!((seed_of(&path), seed_of(&at("not-yet"))), (1, 2));
    assert!(
        ["inner/first", "second", "dangling", "loop"]
            .iter()
            .all(|name| at(name).is_symlink())
    );
}

#[test]
fn only_a_regular_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    mkfifoat(CWD, &pipe, Mode::RWXU).unwrap();
    for path in [&pipe, folder.path()] {
        assert_eq!(
            filter(1).save(path).unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
    }
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
    assert!(crate::map(&pipe, true).is_err());
}
