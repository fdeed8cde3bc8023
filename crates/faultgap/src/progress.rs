//! Long work shows how far it is, and stops at Ctrl-C.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Instant,
};

use faultgap_campaign::Progress;
use faultgap_verify::Watch;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{Exit, Failure, terminal::remark};

/// Where there is no terminal for a bar, a check's progress is a line this often.
const SECONDS_BETWEEN_LINES: u64 = 10;

/// A flag that Ctrl-C sets. A second Ctrl-C ends the process at once.
pub fn on_interrupt() -> Arc<AtomicBool> {
    let interrupt = Arc::new(AtomicBool::new(false));
    let flag = interrupt.clone();
    let handled = ctrlc::set_handler(move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(Exit::Interrupted as i32);
        }
    });
    handled.unwrap_or_else(|error| tracing::warn!("Ctrl-C will not stop cleanly: {error}"));
    interrupt
}

/// Shows only on a terminal, and leaves nothing behind.
fn bar(unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left")
        .expect("a valid template");
    ProgressBar::no_length().with_style(style).with_message(unit).with_finish(ProgressFinish::AndClear)
}

/// Shows a run's progress.
pub fn show_trials(unit: &'static str) -> impl Fn(Progress) {
    let bar = bar(unit);
    move |Progress { done, total }| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

/// Does a check, a search or a shrinking.
pub fn watched<T>(unit: &'static str, work: impl FnOnce(Watch) -> Result<T, Failure>) -> Result<T, Failure> {
    let (bar, interrupt, lines, started) = (bar(unit), on_interrupt(), AtomicU64::new(0), Instant::now());
    work(&|done, total| {
        bar.set_length(total);
        bar.set_position(done);
        let due = started.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if bar.is_hidden() && lines.fetch_max(due, Ordering::Relaxed) < due {
            remark(format!("{done} of {total} {unit}"));
        }
        !interrupt.load(Ordering::Relaxed)
    })
}
