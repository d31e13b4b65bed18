//! The signals that ask a command to end.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::{io, ptr, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Runs `last_work` on the first such signal, and then dies of it, which is what tells a shell to
/// stop its script. A signal that was ignored, as by `nohup`, stays ignored.
pub fn before_dying(last_work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let heeded = [SIGHUP, SIGINT, SIGTERM].into_iter();
    let mut signals = Signals::new(heeded.filter(|&signal| !is_ignored(signal)))?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            last_work();
            _ = emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

#[allow(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    let mut current = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: With a null action the call changes nothing, and writes only to `current`. That is a
    // plain C struct, for which all zeros is a valid value.
    unsafe {
        libc::sigaction(signal, ptr::null(), current.as_mut_ptr()) == 0
            && current.assume_init().sa_sigaction == libc::SIG_IGN
    }
}
