//! How much of standard output has reached somebody. Bytes that wait in a pipe have not.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::output;

/// The most that is written to a pipe at once. A write counts only when it returns, and a large one
/// to a slow reader could take hours.
const PIPE_STEP: usize = 16 << 10;

#[derive(Clone)]
pub struct Delivery {
    written: Arc<AtomicU64>,
    is_pipe: bool,
}

impl Delivery {
    /// Refuses a standard output that would take lines and give them to nobody.
    pub fn new() -> Result<Self> {
        system::check_is_open()?;
        Ok(Self {
            written: Arc::default(),
            is_pipe: system::is_pipe()?,
        })
    }

    /// Standard output, with its bytes counted.
    pub fn writer(&self) -> Result<impl Write + use<>> {
        Ok(Counted(output::stdout()?, self.clone()))
    }

    pub fn written(&self) -> u64 {
        self.written.load(Ordering::SeqCst)
    }

    /// A lower bound on the bytes that have been taken.
    pub fn delivered(&self) -> u64 {
        // In this order, a write in between only lowers the result.
        let written = self.written();
        written.saturating_sub(self.unread())
    }

    fn unread(&self) -> u64 {
        if self.is_pipe { system::unread() } else { 0 }
    }

    /// Whether the reader has gone and left bytes in the pipe.
    pub fn was_abandoned(&self) -> bool {
        self.is_pipe && system::reader_is_gone() && self.unread() > 0
    }

    /// Waits until `bytes` have been taken, the reader has gone or `patience` has run out.
    pub fn wait_for(&self, bytes: u64, patience: Duration) {
        let start = Instant::now();
        while self.delivered() < bytes && !self.was_abandoned() && start.elapsed() < patience {
            // No system call waits for a pipe to be empty.
            let pause = start.elapsed() / 4;
            thread::sleep(pause.clamp(Duration::from_micros(200), Duration::from_millis(100)));
        }
    }
}

struct Counted<W>(W, Delivery);

impl<W: Write> Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self(stdout, delivery) = self;
        let step = if delivery.is_pipe {
            PIPE_STEP
        } else {
            usize::MAX
        };
        let count = stdout.write(&bytes[..bytes.len().min(step)])?;
        stdout.flush()?;
        delivery.written.fetch_add(count as u64, Ordering::SeqCst);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(unix)]
mod system {
    use std::io::stdout;

    use anyhow::{Result, ensure};
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{FileType, OFlags, fcntl_getfl, fstat};
    use same_file::Handle;

    pub fn check_is_open() -> Result<()> {
        let access = fcntl_getfl(stdout())? & OFlags::RWMODE;
        ensure!(access != OFlags::RDONLY, "standard output is read-only");
        // Rust puts /dev/null in place of a closed descriptor, and unlike `>` opens it both ways.
        let is_null = Handle::from_path("/dev/null").ok() == Some(Handle::stdout()?);
        ensure!(
            !(is_null && access == OFlags::RDWR),
            "standard output is closed, so lines would be recorded that nobody got; \
             if that is meant, redirect it with > /dev/null"
        );
        Ok(())
    }

    pub fn is_pipe() -> Result<bool> {
        Ok(FileType::from_raw_mode(fstat(stdout())?.st_mode) == FileType::Fifo)
    }

    /// Linux tells this to either end of a pipe.
    pub fn unread() -> u64 {
        rustix::io::ioctl_fionread(stdout()).unwrap_or(0)
    }

    pub fn reader_is_gone() -> bool {
        let stdout = stdout();
        let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
        let gone = PollFlags::ERR | PollFlags::HUP;
        poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().intersects(gone)
    }
}

/// Here a line counts as delivered once it is written.
#[cfg(not(unix))]
mod system {
    pub fn check_is_open() -> anyhow::Result<()> {
        Ok(())
    }

    pub fn is_pipe() -> anyhow::Result<bool> {
        Ok(false)
    }

    pub fn unread() -> u64 {
        0
    }

    pub fn reader_is_gone() -> bool {
        false
    }
}
