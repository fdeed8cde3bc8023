//! When the configuration was legitimate, and when its outputs were right.

use faultgap_kernel::{Ending, Record, Time};
use faultgap_metrics as metrics;

use crate::Totals;

#[derive(Default)]
pub struct Timeline {
    legitimate_since: Option<Time>,
    output_ok_since: Option<Time>,
    output_wrong_since: Time,
    /// The leaders when the outputs were last right: how many, and the sum of their indices.
    leaders: Option<(u32, u64)>,
    pub leader_changes: u64,
    pub relapses: u64,
    window: Option<(Time, Time)>,
    outages: Vec<(Time, Time)>,
}

impl Timeline {
    pub fn new(window: Option<(Time, Time)>) -> Self {
        Self { window, ..Self::default() }
    }

    #[inline]
    pub fn is_legitimate(&self) -> bool {
        self.legitimate_since.is_some()
    }

    #[inline]
    pub fn note(&mut self, now: Time, legitimate: bool, output_ok: bool, totals: &Totals, by_move: bool) {
        self.relapses += u64::from(by_move && self.is_legitimate() && !legitimate);
        self.legitimate_since = legitimate.then(|| self.legitimate_since.unwrap_or(now));
        match (self.output_ok_since, output_ok) {
            (Some(_), false) => (self.output_ok_since, self.output_wrong_since) = (None, now),
            (None, true) => {
                self.output_ok_since = Some(now);
                self.end_outage(now);
            }
            _ => {}
        }
        if output_ok {
            let leaders = (totals.leaders, totals.leader_sum);
            self.leader_changes +=
                u64::from(self.leaders.replace(leaders).is_some_and(|before| before != leaders));
        }
    }

    fn end_outage(&mut self, now: Time) {
        let within = self.window.map(|(from, to)| (self.output_wrong_since.max(from), now.min(to)));
        self.outages.extend(within.filter(|(from, to)| from < to));
    }

    /// How long after `start` the configuration, and its outputs, last became right.
    pub fn record_times(&self, start: Time, record: &mut Record) {
        for (metric, since) in [
            (&metrics::STABILIZATION_TIME, self.legitimate_since),
            (&metrics::CONTAINMENT_TIME, self.output_ok_since),
        ] {
            if let Some(since) = since {
                record.time(metric, since.saturating_sub(start));
            }
        }
    }

    /// The last state extends to the window's end, unless the trial was cut short before it.
    pub fn record_availability(&mut self, ending: &Ending, record: &mut Record) {
        let Some((from, to)) = self.window.filter(|&(_, to)| ending.complete || ending.now >= to) else {
            return;
        };
        if self.output_ok_since.is_none() {
            self.end_outage(to);
        }
        let lost: Time = self.outages.iter().map(|(from, to)| to - from).sum();
        record.set(&metrics::AVAILABILITY, (to - from - lost) as f64 / (to - from) as f64);
        record.outages = std::mem::take(&mut self.outages);
    }
}
