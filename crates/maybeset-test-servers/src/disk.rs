//! What can happen to a server's files.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

use crate::Server;
use crate::server::PRELOAD;

/// A copy of a server's append-only files.
#[derive(Debug)]
pub struct Backup(Vec<(PathBuf, Vec<u8>)>);

impl Server {
    /// Starts one whose syncs take 0.3 seconds, and whose power can be cut. It needs `cc`.
    pub fn start_with_slow_disk(settings: &str) -> Self {
        Self::start_after(settings, |directory| {
            fs::write(directory.join("slow_disk.c"), include_str!("slow_disk.c")).unwrap();
            let mut compiler = Command::new("cc");
            compiler.args(["-shared", "-fPIC", "-o", PRELOAD, "slow_disk.c"]);
            assert!(compiler.current_dir(directory).status().unwrap().success());
        })
    }

    /// Kills a server with a slow disk, drops what it had not synced, and starts it again.
    pub fn cut_power(&mut self) {
        self.kill();
        let synced = fs::read_to_string(self.path("synced")).unwrap_or_default();
        for path in self.append_only_files() {
            if path.to_str().unwrap().ends_with(".incr.aof") {
                let file = File::options().write(true).open(path).unwrap();
                let inode = format!("{} ", file.metadata().unwrap().ino());
                let size = synced
                    .lines()
                    .rev()
                    .find_map(|line| line.strip_prefix(&inode));
                file.set_len(size.map_or(0, |size| size.parse().unwrap()))
                    .unwrap();
            }
        }
        self.restart();
    }

    /// Copies the append-only files as they are now.
    pub fn back_up(&self) -> Backup {
        let copy = |path: PathBuf| (path.clone(), fs::read(path).unwrap());
        Backup(self.append_only_files().map(copy).collect())
    }

    /// Kills it, and starts it again from the backup.
    pub fn restore(&mut self, backup: &Backup) {
        self.kill();
        for (path, bytes) in &backup.0 {
            fs::write(path, bytes).unwrap();
        }
        self.restart();
    }

    fn append_only_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let entries = fs::read_dir(self.path("appendonlydir")).unwrap();
        entries.map(|entry| entry.unwrap().path())
    }
}
