//! The lines seen from one run to the next. A line enters the filter only after it has been
//! delivered, so the filter can be saved at any moment without losing one.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{mem, process, thread};

use anyhow::{Context, Result, ensure};
use maybeset::prelude::*;

use super::delivery::Delivery;
use super::underway::{self, Underway};
use crate::input::Chunk;
use crate::output::PipeClosed;
use crate::store::{self, Lock};
use crate::{failure, output};

/// Half of the minute that the manual promises, which leaves time for the save itself.
const SAVE_INTERVAL: Duration = Duration::from_secs(30);

/// With this many lines underway, reading waits. Repeats print nothing, so a full pipe would not
/// stop them.
const MOST_UNDERWAY: usize = 1 << 18;

/// The state file. It is saved at intervals, at the end, and on a signal that ends the command.
pub struct State {
    ledger: Arc<Mutex<Ledger>>,
    delivery: Delivery,
}

struct Ledger {
    filter: AnyFilter,
    name: String,
    /// `None` after the last save.
    file: Option<Lock>,
    changed: bool,
    delivery: Delivery,
    underway: Box<dyn Underway>,
}

impl State {
    pub fn new(filter: AnyFilter, file: Lock, delivery: Delivery) -> Result<Self> {
        let state = Self::saved_every(SAVE_INTERVAL, filter, file, delivery)?;
        #[cfg(unix)]
        {
            let ledger = state.ledger.clone();
            super::signals::before_dying(move || {
                let mut ledger = lock(&ledger);
                // A write to a pipe that nobody reads never ends.
                let last = ledger.underway.lines().back().map_or(0, |line| line.1);
                ledger.delivery.wait_for(last, Duration::from_secs(1));
                exit_on_error(ledger.close());
                // The main thread must print no more.
                mem::forget(ledger);
            })?;
        }
        Ok(state)
    }

    fn saved_every(
        interval: Duration,
        filter: AnyFilter,
        file: Lock,
        delivery: Delivery,
    ) -> Result<Self> {
        let ledger = Arc::new(Mutex::new(Ledger {
            underway: underway::for_state(&filter),
            filter,
            name: store::name(&file.path),
            file: Some(file),
            changed: false,
            delivery: delivery.clone(),
        }));
        let shared = ledger.clone();
        thread::Builder::new().spawn(move || {
            loop {
                thread::sleep(interval);
                let mut ledger = lock(&shared);
                let saved = ledger.save();
                ledger.file.take_if(|_| saved.is_err());
                exit_on_error(saved);
            }
        })?;
        Ok(Self { ledger, delivery })
    }

    /// Tells which records of `chunk` are new. Exactly those must be printed next.
    pub fn choose(&self, chunk: &Chunk, is_new: &mut Vec<bool>) -> Result<()> {
        if lock(&self.ledger).underway.lines().len() >= MOST_UNDERWAY {
            (self.delivery).wait_for(self.delivery.written(), Duration::MAX);
            ensure!(!self.delivery.was_abandoned(), PipeClosed);
        }
        let ledger = &mut *lock(&self.ledger);
        ledger.record_delivered()?;
        let hashes = &chunk.keys.hashes;
        let chosen = ledger.underway.choose(&ledger.filter, hashes, is_new);
        chosen.with_context(|| ledger.name.clone())?;

        let mut end = self.delivery.written();
        let lines = chunk.records.batch().lines();
        for ((&is_new, &hash), line) in is_new.iter().zip(hashes).zip(lines) {
            end += u64::from(is_new) * line.as_bytes().len() as u64;
            ledger.underway.push(hash, is_new, end);
        }
        Ok(())
    }

    /// Saves for the last time, given how printing ended. Lines before an error are saved too.
    pub fn close(self, printed: Result<()>) -> Result<()> {
        if printed
            .as_ref()
            .is_err_and(|error| error.is::<PipeClosed>())
        {
            lock(&self.ledger).file = None;
            return printed;
        }
        (self.delivery).wait_for(self.delivery.written(), Duration::MAX);
        lock(&self.ledger).close().and(printed)
    }
}

impl Ledger {
    fn record_delivered(&mut self) -> Result<()> {
        let delivered = self.delivery.delivered();
        let count = (self.underway.lines()).partition_point(|line| line.1 <= delivered);
        self.changed |= count > 0;
        let recorded = self.underway.record(&mut self.filter, count);
        recorded.with_context(|| self.name.clone())
    }

    fn save(&mut self) -> Result<()> {
        // A reader that left early, as `head` does, also threw away lines that it had taken.
        if self.file.is_none() || self.delivery.was_abandoned() {
            return Ok(());
        }
        let recorded = self.record_delivered();
        if let Some(file) = &self.file
            && mem::take(&mut self.changed)
        {
            // The state must not reach the disk before the lines that it records.
            output::sync()?;
            file.save(&self.filter)?;
        }
        recorded
    }

    fn close(&mut self) -> Result<()> {
        let saved = self.save();
        self.file = None;
        saved
    }
}

fn lock(ledger: &Mutex<Ledger>) -> MutexGuard<'_, Ledger> {
    ledger.lock().expect("no thread panics with the state")
}

/// For a thread other than the main one, which may be waiting for input.
fn exit_on_error(result: Result<()>) {
    if let Err(error) = result {
        failure::report(&error);
        process::exit(failure::STATUS.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delivered_lines_are_saved_while_the_command_runs() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("seen");
        let filter = AnyFilter::from(ScalableFilter::new(10, 1e-9).unwrap());
        let [delivered, waiting] = ["ada", "bob"].map(|key| filter.hasher().hash(key));
        let (file, delivery) = (Lock::acquire_new(&path).unwrap(), Delivery::new().unwrap());
        let state = State::saved_every(Duration::from_millis(10), filter, file, delivery).unwrap();
        for (hash, end) in [(delivered, 0), (waiting, 1)] {
            lock(&state.ledger).underway.push(hash, true, end);
        }

        // The limit only turns a hang into a failure.
        for _ in (0..6000).take_while(|_| !path.exists()) {
            thread::sleep(Duration::from_millis(10));
        }
        let saved = store::load(&path).unwrap();
        assert!(saved.contains("ada") && !saved.contains("bob"));
    }
}
