//! The state of `dedupe`. A line is recorded only after it has been written, so the state can be
//! saved at any moment without losing one.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use anyhow::{Context, Result};
use maybeset::prelude::*;

use crate::store::{self, Lock};
use crate::{filling, output};

const POISONED: &str = "the other thread does not panic";

struct State {
    filter: AnyFilter,
    /// Taken by whichever thread saves.
    file: Option<Lock>,
    changed: bool,
    /// Lines are on their way out, and not yet recorded.
    writing: bool,
    /// A signal came: start no more writes.
    stopping: bool,
}

impl State {
    fn save(&mut self) -> Result<()> {
        let Some(file) = self.file.take().filter(|_| self.changed) else {
            return Ok(());
        };
        // The state must not reach the disk before the lines that it records.
        output::sync()?;
        file.save(&self.filter)
    }
}

/// What the main thread shares with the one that waits for signals.
struct Shared {
    state: Mutex<State>,
    write_ended: Condvar,
}

impl Shared {
    /// The state, for the main thread. After a signal this never returns: the process is ending.
    fn unless_stopping(&self) -> MutexGuard<'_, State> {
        let state = self.state.lock().expect(POISONED);
        self.write_ended
            .wait_while(state, |state| state.stopping)
            .expect(POISONED)
    }
}

/// The lines seen so far, saved at the end and on SIGINT and SIGTERM.
pub struct Seen {
    shared: Arc<Shared>,
    name: String,
    is_new: Vec<bool>,
    new_hashes: Vec<u64>,
    in_batch: HashSet<u64, BuildHasherDefault<AlreadyHashed>>,
}

impl Seen {
    pub fn new(filter: AnyFilter, file: Lock) -> Result<Self> {
        let name = store::name(&file.path);
        let state = State {
            filter,
            file: Some(file),
            changed: false,
            writing: false,
            stopping: false,
        };
        let shared = Arc::new(Shared {
            state: state.into(),
            write_ended: Condvar::new(),
        });
        #[cfg(unix)]
        save_on_signal(shared.clone())?;
        Ok(Self {
            shared,
            name,
            is_new: Vec::new(),
            new_hashes: Vec::new(),
            in_batch: HashSet::default(),
        })
    }

    /// Tells `write` which of the lines are new and, if it succeeds, records them.
    pub fn write_then_record(
        &mut self,
        hashes: &[u64],
        write: impl FnOnce(&[bool]) -> Result<()>,
    ) -> Result<()> {
        self.is_new.resize(hashes.len(), false);
        let mut state = self.shared.unless_stopping();
        state.filter.contains_hashes(hashes, &mut self.is_new);
        state.writing = true;
        drop(state);

        self.in_batch.clear();
        self.new_hashes.clear();
        for (answer, &hash) in self.is_new.iter_mut().zip(hashes) {
            let was_seen = *answer;
            *answer = !was_seen && self.in_batch.insert(hash);
            if *answer {
                self.new_hashes.push(hash);
            }
        }
        let written = write(&self.is_new);

        let mut state = self.shared.state.lock().expect(POISONED);
        state.writing = false;
        self.shared.write_ended.notify_all();
        written?;
        state.changed |= !self.new_hashes.is_empty();
        filling::insert(&mut state.filter, &self.new_hashes, &mut self.is_new)
            .with_context(|| self.name.clone())
    }

    pub fn save(self) -> Result<()> {
        self.shared.unless_stopping().save()
    }
}

#[cfg(unix)]
fn save_on_signal(shared: Arc<Shared>) -> Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    /// How long a write may take to end. One to a pipe that nobody reads never will.
    const GRACE: std::time::Duration = std::time::Duration::from_secs(1);

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || {
        let Some(signal) = signals.forever().next() else {
            return;
        };
        let mut state = shared.state.lock().expect(POISONED);
        state.stopping = true;
        let waited = shared
            .write_ended
            .wait_timeout_while(state, GRACE, |state| state.writing);
        let (mut state, _) = waited.expect(POISONED);
        match state.save() {
            // Dying of the signal is what tells a shell to stop its script.
            Ok(()) => _ = signal_hook::low_level::emulate_default_handler(signal),
            Err(error) => crate::failure::report(&error),
        }
        std::process::exit(crate::failure::STATUS.into());
    })?;
    Ok(())
}

/// Passes on a `u64` that is a seeded hash already.
#[derive(Default)]
struct AlreadyHashed(u64);

impl Hasher for AlreadyHashed {
    fn write(&mut self, _: &[u8]) {
        unreachable!("only u64 keys are hashed");
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
