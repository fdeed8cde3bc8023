//! What only a live trial can measure.

use faultgap_kernel::Time;
use faultgap_metrics::{MEAN_LATENESS, Metric};

#[derive(Clone, Debug, Default)]
pub struct LiveCounters {
    /// Sent through sockets, heartbeats included.
    pub datagrams: u64,
    /// Sent, and dropped by the operating system.
    pub lost: u64,
    /// Received, and malformed or foreign.
    pub rejected: u64,
    /// Why the trial could not go on. It then ends as if at a limit.
    pub failure: Option<String>,
    timed: u64,
    total_lateness: u128,
    worst_lateness: Time,
}

impl LiveCounters {
    pub const COLUMNS: [&Metric; 5] = [
        &Metric::count("datagrams", "datagrams").lower_is_better(),
        &Metric::count("lost_datagrams", "datagrams lost").lower_is_better(),
        &Metric::count("rejected_datagrams", "datagrams rejected").lower_is_better(),
        &MEAN_LATENESS,
        &Metric::time("max_lateness_ms", "worst lateness").the_most().lower_is_better(),
    ];

    /// One for each of [`Self::COLUMNS`].
    pub fn values(&self) -> [f64; 5] {
        let millis = |span: Time| span as f64 / 1e6;
        let [datagrams, lost, rejected] =
            [self.datagrams, self.lost, self.rejected].map(|count| count as f64);
        [datagrams, lost, rejected, millis(self.mean_lateness()), millis(self.worst_lateness)]
    }

    /// By how much timers and messages reached their handlers after the time that was drawn for them.
    pub fn mean_lateness(&self) -> Time {
        (self.total_lateness / u128::from(self.timed.max(1))) as Time
    }

    pub(crate) fn note_lateness(&mut self, lateness: Time) {
        self.timed += 1;
        self.total_lateness += u128::from(lateness);
        self.worst_lateness = self.worst_lateness.max(lateness);
    }
}
