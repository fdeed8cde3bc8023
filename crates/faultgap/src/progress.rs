//! Long work shows how far it is, and stops at Ctrl-C.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use faultgap_campaign::Progress;
use faultgap_verify::Watch;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::{
    Exit, Failure,
    messages::{self, Message},
    terminal::remark,
};

/// Where there is no terminal for a bar, a check's progress is a line this often.
const BETWEEN_LINES: Duration = Duration::from_secs(10);
const BETWEEN_MESSAGES: Duration = Duration::from_millis(200);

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

/// A bar on a terminal, which leaves nothing behind, or messages for another program.
struct Meter {
    bar: ProgressBar,
    unit: &'static str,
    started: Instant,
    periods: AtomicU64,
}

impl Meter {
    fn new(unit: &'static str) -> Self {
        // There is no estimate until something is done.
        let time_left = |state: &ProgressState, text: &mut dyn fmt::Write| {
            if !state.eta().is_zero() {
                let _ = write!(text, ", {:#} left", HumanDuration(state.eta()));
            }
        };
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}{time_left}")
            .expect("a valid template")
            .with_key("time_left", time_left);
        let bar = if messages::are_json() { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let bar = bar.with_style(style).with_message(unit).with_finish(ProgressFinish::AndClear);
        Self { bar, unit, started: Instant::now(), periods: AtomicU64::new(0) }
    }

    fn show(&self, done: u64, total: u64) {
        self.bar.set_length(total);
        self.bar.set_position(done);
        if messages::are_json() && self.is_due(BETWEEN_MESSAGES) {
            Message::Progress { done, total, unit: self.unit }.send();
        }
    }

    /// True once in each `period`, but for the first.
    fn is_due(&self, period: Duration) -> bool {
        let periods = self.started.elapsed().div_duration_f64(period) as u64;
        self.periods.fetch_max(periods, Ordering::Relaxed) < periods
    }
}

/// Shows a run's progress.
pub fn show_trials(unit: &'static str) -> impl Fn(Progress) {
    let meter = Meter::new(unit);
    move |Progress { done, total, .. }| meter.show(done, total)
}

/// Also tells `start` of the first progress, which is what earlier runs have done.
pub fn with_start(show: impl Fn(Progress), start: impl FnOnce(Progress)) -> impl FnMut(Progress) {
    let mut start = Some(start);
    move |progress| {
        if let Some(start) = start.take() {
            start(progress);
        }
        show(progress);
    }
}

/// Does a check, a search or a shrinking.
pub fn watched<T>(unit: &'static str, work: impl FnOnce(Watch) -> Result<T, Failure>) -> Result<T, Failure> {
    let (meter, interrupt) = (Meter::new(unit), on_interrupt());
    work(&|done, total| {
        meter.show(done, total);
        if meter.bar.is_hidden() && !messages::are_json() && meter.is_due(BETWEEN_LINES) {
            remark(format!("{done} of {total} {unit}"));
        }
        !interrupt.load(Ordering::Relaxed)
    })
}
