//! Reads and splits on a second thread, while the first works on the filter and prints. Hashing
//! goes to whichever of the two is ahead.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use maybeset::KeyHasher;
use maybeset_input::Records;

use super::inputs::Inputs;
use super::keys::{KeyRule, Keys};

/// Chunks that circulate between the threads. They bound both the read-ahead and the memory.
const CHUNKS: usize = 8;

/// With this many chunks waiting, the reader has time to hash the next.
const BACKLOG: usize = 3;

/// A batch above this size holds a long line.
const LONG_BYTES: usize = 1 << 20;

/// Some records of one input, and their keys.
#[derive(Default)]
pub struct Chunk {
    /// The input's name.
    pub source: Arc<str>,
    pub records: Records,
    pub keys: Keys,
    is_hashed: bool,
}

/// What both threads know.
struct Shared {
    rule: KeyRule,
    hasher: KeyHasher,
    /// Chunks sent and not yet taken. It only steers who hashes, never what comes out.
    waiting: AtomicUsize,
    bar: ProgressBar,
}

impl Shared {
    fn hash_once(&self, chunk: &mut Chunk) {
        if !chunk.is_hashed {
            (self.rule).hash(&self.hasher, &chunk.records, &mut chunk.keys);
            chunk.is_hashed = true;
        }
    }
}

/// The chunks of all the inputs, in order.
pub struct Chunks {
    /// `None` marks the end, so that a reader that died is not taken for one that finished.
    filled: Receiver<Result<Option<Chunk>>>,
    used: Sender<Chunk>,
    current: Option<Chunk>,
    shared: Arc<Shared>,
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
        let shared = Arc::new(Shared {
            rule,
            hasher,
            waiting: AtomicUsize::new(0),
            bar,
        });
        let producer = Producer {
            sender,
            returned,
            shared: shared.clone(),
        };
        thread::Builder::new().spawn(move || {
            let ending = producer.produce(&inputs);
            _ = producer.sender.send(ending.map(|()| None));
        })?;
        Ok(Self {
            filled,
            used,
            current: None,
            shared,
        })
    }

    /// The next chunk, or `None` at the end. The lines before a bad one come before its error.
    pub fn next(&mut self) -> Result<Option<&Chunk>> {
        if let Some(mut chunk) = self.current.take() {
            chunk.is_hashed = false;
            _ = self.used.send(chunk);
        }
        self.current = self
            .filled
            .recv()
            .context("reading stopped before the end of the input")??;
        if let Some(chunk) = &mut self.current {
            self.shared.waiting.fetch_sub(1, Ordering::Relaxed);
            self.shared.hash_once(chunk);
        }
        Ok(self.current.as_ref())
    }
}

impl Drop for Chunks {
    fn drop(&mut self) {
        self.shared.bar.finish_and_clear();
    }
}

struct Producer {
    sender: Sender<Result<Option<Chunk>>>,
    returned: Receiver<Chunk>,
    shared: Arc<Shared>,
}

impl Producer {
    fn produce(&self, inputs: &Inputs) -> Result<()> {
        let mut chunk = Chunk::default();
        let mut lent = 0;
        for source in &inputs.sources {
            let mut reader = inputs.reader(source, &self.shared.bar)?;
            while reader.read(&mut chunk.records)? {
                chunk.source = source.name.clone();
                if self.shared.waiting.fetch_add(1, Ordering::Relaxed) >= BACKLOG {
                    self.shared.hash_once(&mut chunk);
                }
                let is_long = chunk.records.batch().as_bytes().len() > LONG_BYTES;
                _ = self.sender.send(Ok(Some(chunk)));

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
