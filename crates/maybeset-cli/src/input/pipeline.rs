//! Reads, splits and hashes on a second thread, while the first works on the filter and prints.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use maybeset::KeyHasher;
use maybeset_input::Batch;

use super::keys::Keys;
use super::{Inputs, KeyRule};

/// Chunks that circulate between the threads. They bound both the read-ahead and the memory.
const CHUNKS: usize = 8;

/// A batch above this size holds a long line.
const LONG_BYTES: usize = 1 << 20;

/// Some lines of one input, and their keys.
#[derive(Default)]
pub struct Chunk {
    /// The input's name.
    pub source: Arc<str>,
    pub batch: Batch,
    pub keys: Keys,
}

/// The chunks of all the inputs, in order.
pub struct Chunks {
    /// `None` marks the end, so that a reader that died is not taken for one that finished.
    filled: Receiver<Result<Option<Chunk>>>,
    used: Sender<Chunk>,
    current: Option<Chunk>,
    bar: ProgressBar,
}

impl Chunks {
    /// Starts reading. The thread is never joined: it may be waiting on a pipe that stays open.
    pub fn start(
        inputs: Inputs,
        rule: KeyRule,
        hasher: KeyHasher,
        bar: ProgressBar,
    ) -> Result<Self> {
        let (sender, filled) = mpsc::channel();
        let (used, returned) = mpsc::channel();
        let producer = Producer {
            rule,
            hasher,
            sender,
            returned,
            bar: bar.clone(),
        };
        thread::Builder::new().spawn(move || {
            let ending = producer.produce(&inputs);
            _ = producer.sender.send(ending.map(|()| None));
        })?;
        Ok(Self {
            filled,
            used,
            current: None,
            bar,
        })
    }

    /// The next chunk, or `None` at the end.
    pub fn next(&mut self) -> Result<Option<&Chunk>> {
        if let Some(chunk) = self.current.take() {
            _ = self.used.send(chunk);
        }
        self.current = self
            .filled
            .recv()
            .context("reading stopped before the end of the input")??;
        Ok(self.current.as_ref())
    }
}

impl Drop for Chunks {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

struct Producer {
    rule: KeyRule,
    hasher: KeyHasher,
    sender: Sender<Result<Option<Chunk>>>,
    returned: Receiver<Chunk>,
    bar: ProgressBar,
}

impl Producer {
    fn produce(&self, inputs: &Inputs) -> Result<()> {
        let mut chunk = Chunk::default();
        let mut lent = 0;
        for source in &inputs.sources {
            let mut reader = inputs.reader(source, &self.bar)?;
            while reader.read(&mut chunk.batch)? {
                chunk.source = source.name.clone();
                let hashed = self.rule.hash(&self.hasher, &chunk.batch, &mut chunk.keys);
                let is_long = chunk.batch.as_bytes().len() > LONG_BYTES;
                _ = self.sender.send(Ok(Some(chunk)));
                hashed.context(source.name.clone())?;

                lent += 1;
                // Only one long line is in memory at a time.
                while is_long && lent > 0 {
                    self.returned.recv()?;
                    lent -= 1;
                }
                chunk = if lent < CHUNKS {
                    Chunk::default()
                } else {
                    lent -= 1;
                    self.returned.recv()?
                };
            }
        }
        Ok(())
    }
}
