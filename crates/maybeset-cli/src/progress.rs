//! Progress on a terminal. indicatif draws nothing when standard error is not one.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Work shorter than this shows nothing.
const DELAY: Duration = Duration::from_millis(500);

/// A bar over `bytes` of input, or a running total if their number is not known. It is cleared when
/// dropped.
pub fn bar(activity: &'static str, bytes: Option<u64>) -> ProgressBar {
    let template = match bytes {
        Some(_) => "{msg} [{wide_bar}] {decimal_bytes} of {decimal_total_bytes}, {eta} left",
        None => "{msg} {decimal_bytes} in {elapsed}",
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = ProgressBar::with_draw_target(bytes, ProgressDrawTarget::hidden())
        .with_style(style.progress_chars("=> "))
        .with_message(activity)
        .with_finish(ProgressFinish::AndClear);

    // A bar would garble keys as they are typed.
    let may_be_typed = bytes.is_none() && io::stdin().is_terminal();
    if io::stderr().is_terminal() && !may_be_typed {
        let later = bar.downgrade();
        thread::spawn(move || {
            thread::sleep(DELAY);
            if let Some(bar) = later.upgrade().filter(|bar| !bar.is_finished()) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.tick();
            }
        });
    }
    bar
}

/// `bar`, unless it would be drawn over lines that the command prints.
pub fn beside_output(bar: ProgressBar) -> ProgressBar {
    if io::stdout().is_terminal() {
        ProgressBar::hidden()
    } else {
        bar
    }
}
