//! Progress on standard error: a bar on a terminal, and a line now and then in a pipe.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::common::note;

/// In a pipe the first line comes after this long, and each next one after twice the last wait.
const WAIT_FIRST: Duration = Duration::from_secs(2);
const WAIT_MAX: Duration = Duration::from_secs(60);
const SPIN: Duration = Duration::from_millis(100);

/// For `total` steps, if their number is known.
pub fn bar(total: Option<u64>, is_quiet: bool) -> ProgressBar {
    let bar = if is_quiet || !io::stderr().is_terminal() {
        ProgressBar::hidden()
    } else {
        ProgressBar::no_length()
    };
    total.into_iter().for_each(|total| bar.set_length(total));
    if !bar.is_hidden() {
        let layout = if total.is_some() {
            "{wide_bar} {pos}/{len} {msg} ({eta} left)"
        } else {
            "{spinner} {msg}"
        };
        bar.set_style(
            ProgressStyle::with_template(layout).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        bar.enable_steady_tick(SPIN);
    } else if !is_quiet {
        report_in_lines(&bar);
    }
    bar
}

fn report_in_lines(bar: &ProgressBar) {
    let (bar, mut wait) = (bar.downgrade(), WAIT_FIRST);
    // Without the thread, the work goes on unseen.
    let _ = thread::Builder::new().spawn(move || {
        loop {
            thread::sleep(wait);
            let Some(bar) = bar.upgrade().filter(|bar| !bar.is_finished()) else { return };
            let count = match (bar.position(), bar.length()) {
                (done, Some(total)) => format!("{done} of {total} "),
                (0, None) => String::new(),
                (done, None) => format!("{done} "),
            };
            note(format_args!("{count}{} ({} s)", bar.message(), bar.elapsed().as_secs()));
            wait = (wait * 2).min(WAIT_MAX);
        }
    });
}
