//! A run's directory. It holds one run at a time, and its manifest says which files are the run's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::experiment::Remark;
use crate::manifest::{Finished, Manifest};
use crate::records::Records;
use crate::report::{HTML, MARKDOWN, RESULTS, paper};

const MANIFEST: &str = "manifest.json";
const LOCK: &str = ".maybeset-bench.lock";
const PARTIAL: &str = ".maybeset-bench.partial";

/// The part of a manifest that a later run needs in order to replace it, whichever version wrote it.
#[derive(Deserialize)]
struct Listing {
    #[serde(rename = "harness")]
    _harness: String,
    files: BTreeSet<String>,
}

pub struct RunDir {
    path: PathBuf,
    pub manifest: Manifest,
    /// The files of an earlier run. They stay until this one has a result to put in their place.
    replaced: BTreeSet<String>,
    _lock: Lock,
}

impl RunDir {
    /// Takes a directory that is new, empty or an earlier run's.
    pub fn create(path: &Path, manifest: Manifest) -> Result<Self> {
        fs::create_dir_all(path)
            .with_context(|| format!("cannot create the directory {}", path.display()))?;
        let lock = Lock::take(path)?;
        let earlier = read_json(path).ok().map(|Listing { files, .. }| files);
        earlier
            .iter()
            .flatten()
            .try_for_each(|name| plain(name).map(drop))?;
        for entry in fs::read_dir(path)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let in_the_way = match &earlier {
                None => !name.starts_with('.'),
                Some(files) => !files.contains(&name) && could_write(&manifest, &name),
            };
            ensure!(
                !in_the_way,
                "{} holds {name}, which is not from an earlier run: move it, or give --out a new directory",
                path.display()
            );
        }
        Ok(Self {
            path: path.to_owned(),
            manifest,
            replaced: earlier.unwrap_or_default(),
            _lock: lock,
        })
    }

    /// Opens an earlier run.
    pub fn open(path: &Path) -> Result<Self> {
        let manifest = read_manifest(path)?;
        Ok(Self {
            path: path.to_owned(),
            manifest,
            replaced: BTreeSet::new(),
            _lock: Lock::take(path)?,
        })
    }

    /// Stores an experiment's tables, and then marks it finished.
    pub fn finish(
        &mut self,
        experiment: &str,
        seconds: f64,
        records: &Records,
        remarks: Vec<Remark>,
    ) -> Result<Finished> {
        std::mem::take(&mut self.replaced)
            .iter()
            .try_for_each(|name| self.remove(name))?;
        for (table, text) in &records.tables {
            self.write(&format!("{table}.csv"), text)?;
        }
        let tables = records
            .tables
            .iter()
            .map(|(table, text)| (table.clone(), lines(text)))
            .collect();
        let finished = Finished {
            experiment: experiment.to_owned(),
            seconds,
            tables,
            remarks,
        };
        self.manifest.finished.push(finished.clone());
        self.save_manifest().map(|()| finished)
    }

    /// Writes files into a folder of the run, in place of those that the run had there.
    pub fn replace_folder(
        &mut self,
        folder: &str,
        files: &BTreeMap<String, Vec<u8>>,
    ) -> Result<()> {
        let earlier = self
            .manifest
            .files
            .extract_if(.., |name| name.starts_with(&format!("{folder}/")));
        Vec::from_iter(earlier)
            .iter()
            .try_for_each(|name| self.remove(name))?;
        fs::create_dir_all(self.path.join(folder))
            .with_context(|| format!("cannot create the directory {folder}"))?;
        files
            .iter()
            .try_for_each(|(name, contents)| self.write(&format!("{folder}/{name}"), contents))?;
        self.save_manifest()
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(plain(name)?);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                bail!("cannot remove {}: {error}", path.display())
            }
            _ => Ok(()),
        }
    }

    /// Writes a file of the run. The manifest lists it first, so that an interruption leaves
    /// nothing behind that the next run would take for someone else's.
    pub fn write(&mut self, name: &str, contents: &[u8]) -> Result<()> {
        if !self.manifest.files.contains(plain(name)?) {
            let path = self.path.join(name);
            ensure!(
                path.symlink_metadata().is_err(),
                "{} is not from this run, and is left as it is",
                path.display()
            );
            self.manifest.files.insert(name.to_owned());
            self.save_manifest()?;
        }
        self.replace(name, contents)
    }

    fn save_manifest(&self) -> Result<()> {
        self.replace(
            MANIFEST,
            (serde_json::to_string_pretty(&self.manifest)? + "\n").as_bytes(),
        )
    }

    fn replace(&self, name: &str, contents: &[u8]) -> Result<()> {
        let (partial, path) = (self.path.join(PARTIAL), self.path.join(name));
        let written = fs::write(&partial, contents).and_then(|()| fs::rename(&partial, &path));
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

pub fn read_manifest(dir: &Path) -> Result<Manifest> {
    read_json(dir)
}

fn read_json<T: DeserializeOwned>(dir: &Path) -> Result<T> {
    let path = dir.join(MANIFEST);
    let read = || -> Result<T> { Ok(serde_json::from_slice(&fs::read(&path)?)?) };
    read().with_context(|| {
        format!(
            "cannot read {} as the manifest of a run of this version",
            path.display()
        )
    })
}

/// The tables of an experiment, if they are as long as they were written.
pub fn read_records(dir: &Path, finished: &Finished) -> Result<Records> {
    let mut records = Records::default();
    for (table, &written) in &finished.tables {
        let path = dir.join(plain(&format!("{table}.csv"))?);
        let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let found = lines(&text);
        ensure!(
            found == written,
            "{} has {found} whole lines, and the run wrote {written}",
            path.display()
        );
        records.tables.insert(table.clone(), text);
    }
    Ok(records)
}

fn lines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

/// A name that stays inside the directory, and is a link in Markdown or HTML just as it is.
fn plain(name: &str) -> Result<&str> {
    let file = name
        .strip_prefix(&format!("{}/", paper::FOLDER))
        .unwrap_or(name);
    let is_plain = file
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    ensure!(
        is_plain && !file.is_empty() && !file.starts_with('.'),
        "{name:?} is not a plain file name"
    );
    Ok(name)
}

fn could_write(manifest: &Manifest, name: &str) -> bool {
    let is_result = name.ends_with(".csv") || name.ends_with(".svg");
    let is_planned = manifest
        .planned
        .iter()
        .any(|experiment| name.starts_with(experiment));
    [HTML, MARKDOWN, RESULTS].contains(&name) || (is_result && is_planned)
}

/// Keeps a second run out. The system releases it however the process ends.
struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    fn take(dir: &Path) -> Result<Self> {
        let path = dir.join(LOCK);
        let file = File::options().create(true).append(true).open(&path);
        let file = file.with_context(|| format!("cannot write to {}", dir.display()))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another run is writing to {}", dir.display()),
            locked => locked.with_context(|| format!("cannot lock {}", path.display()))?,
        }
        Ok(Self { path, _file: file })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A lock file left behind is harmless: the next run locks it afresh.
        let _ = fs::remove_file(&self.path);
    }
}
