//! When a network was legitimate, when its outputs were right, and who led.
//!
//! A protocol of either family tells its [`Timeline`] how things stand after each change. The trial tells it of the
//! faults, and takes repair times and availability from it.

mod peaks;
mod repairs;

use faultgap_metrics::{self as metrics, Metric};
pub use peaks::Peaks;
pub(crate) use repairs::Repairs;

use crate::{Ending, Record, Time};

/// How the true state of a network stands.
#[derive(Clone, Copy, Debug)]
pub struct Health {
    pub legitimate: bool,
    pub output_ok: bool,
    /// The live nodes that take themselves for leader, and the sum of their indices, which names a single one.
    pub leaders: u32,
    pub leader_sum: u64,
}

#[derive(Clone, Default)]
pub struct Timeline {
    legitimacy: Repairs,
    output: Repairs,
    /// Those of each layer of a stacked protocol, with the column of their time.
    layers: Vec<(&'static Metric, Repairs)>,
    relapses: u64,
    last_move: Time,
    window: Option<(Time, Time)>,
    output_wrong_since: Time,
    outages: Vec<(Time, Time)>,
    has_leaders: bool,
    /// The leaders when the outputs were last right.
    rightful_leaders: Option<(u32, u64)>,
    /// Others with whom they have just become right, and when.
    new_leaders: Option<(Time, (u32, u64))>,
    leader_changes: u64,
    /// How many lead, and since when.
    leading: (u32, Time),
    most_leaders: u32,
    /// For how long nobody has led, one node, and several.
    led_for: [Time; 3],
}

impl Timeline {
    /// `window` is the span over which availability is measured.
    pub fn new(window: Option<(Time, Time)>, has_leaders: bool) -> Self {
        Self { window, has_leaders, ..Self::default() }
    }

    #[inline]
    pub fn is_legitimate(&self) -> bool {
        self.legitimacy.right_since().is_some()
    }

    /// Must be called at time 0, and after each change. `by_move` says that no fault made the change.
    #[inline]
    pub fn note(&mut self, now: Time, health: Health, by_move: bool) {
        self.relapses += u64::from(by_move && !health.legitimate && !self.legitimacy.resume(now));
        self.last_move = if by_move { now } else { self.last_move };
        self.legitimacy.note(now, health.legitimate);
        match (self.output.right_since(), health.output_ok) {
            (Some(_), false) => self.output_wrong_since = now,
            (None, true) => self.end_outage(now),
            _ => {}
        }
        self.output.note_within(&self.legitimacy, now, health.output_ok);
        // Leaders whom the next move deposes in the same instant have never led.
        if !by_move || self.new_leaders.is_some_and(|(since, _)| since < now) {
            self.confirm_leaders();
        }
        let leaders = (health.leaders, health.leader_sum);
        self.new_leaders =
            (health.output_ok && self.rightful_leaders != Some(leaders)).then_some((now, leaders));
        if !by_move {
            self.confirm_leaders();
        }
        if health.leaders != self.leading.0 {
            self.end_leading(now);
            self.leading = (health.leaders, now);
        }
    }

    fn confirm_leaders(&mut self) {
        if let Some((_, leaders)) = self.new_leaders.take() {
            self.leader_changes += u64::from(self.rightful_leaders.replace(leaders).is_some());
        }
    }

    pub fn add_layer(&mut self, column: &'static Metric) {
        self.layers.push((column, Repairs::default()));
    }

    /// Must follow each [`Self::note`], for each layer that has been added.
    pub fn note_layer(&mut self, layer: usize, now: Time, legitimate: bool) {
        self.layers[layer].1.note_within(&self.legitimacy, now, legitimate);
    }

    fn all_repairs(&mut self) -> impl Iterator<Item = &mut Repairs> {
        [&mut self.legitimacy, &mut self.output]
            .into_iter()
            .chain(self.layers.iter_mut().map(|(_, repairs)| repairs))
    }

    /// From here on, what goes wrong is put down to faults rather than to the start.
    pub fn note_fault(&mut self) {
        self.all_repairs().for_each(Repairs::note_fault);
    }

    pub fn has_seen_fault(&self) -> bool {
        self.legitimacy.has_seen_fault()
    }

    pub(crate) fn last_move(&self) -> Time {
        self.last_move
    }

    pub(crate) fn note_converged(&mut self) {
        self.all_repairs().for_each(Repairs::note_converged);
    }

    pub(crate) fn restart(&mut self, now: Time) {
        self.all_repairs().for_each(|repairs| repairs.restart(now));
    }

    /// The stretches of illegitimacy, and those of wrong outputs.
    pub(crate) fn repairs(&self) -> [&Repairs; 2] {
        [&self.legitimacy, &self.output]
    }

    fn end_outage(&mut self, now: Time) {
        let within = self.window.map(|(from, to)| (self.output_wrong_since.max(from), now.min(to)));
        self.outages.extend(within.filter(|(from, to)| from < to));
    }

    fn end_leading(&mut self, now: Time) {
        let (count, since) = self.leading;
        if self.window.is_none_or(|(from, to)| since < to && (now > from || since >= from)) {
            self.most_leaders = self.most_leaders.max(count);
        }
        let (from, to) = self.window.unwrap_or((0, Time::MAX));
        self.led_for[count.min(2) as usize] += now.min(to).saturating_sub(since.max(from));
    }

    /// [`Self::measure`] in the midst of a trial, as if all were well from now on.
    pub(crate) fn measure_so_far(&self, so_far: &Ending, record: &mut Record) {
        let mut copy = self.clone();
        if copy.output.right_since().is_none() {
            copy.end_outage(so_far.now);
            copy.output.note(so_far.now, true);
        }
        if copy.has_leaders {
            copy.end_leading(so_far.now);
            copy.leading = (1, so_far.now);
        }
        copy.measure(&Ending { complete: true, ..*so_far }, record);
    }

    /// Adds the trial's columns, but for its times. A trial that ends before the window does, and was not cut
    /// short, has a state that can no longer change.
    pub(crate) fn measure(&mut self, ending: &Ending, record: &mut Record) {
        record.count(&metrics::RELAPSES, self.relapses);
        for (column, repairs) in self.layers.iter().filter(|_| ending.recovered) {
            repairs.longest().into_iter().for_each(|time| record.time(column, time));
        }
        let is_whole = ending.complete || self.window.is_some_and(|(_, to)| ending.now >= to);
        self.measure_leaders(ending.lasts_until, is_whole, record);
        let Some((from, to)) = self.window.filter(|_| is_whole) else { return };
        if self.output.right_since().is_none() {
            self.end_outage(to);
        }
        let lost: Time = self.outages.iter().map(|(from, to)| to - from).sum();
        record.set(&metrics::AVAILABILITY, (to - from - lost) as f64 / (to - from) as f64);
        record.outages = std::mem::take(&mut self.outages);
    }

    /// Without a window, they cover the time up to `end`.
    pub(crate) fn measure_leaders(&mut self, end: Time, is_whole: bool, record: &mut Record) {
        if !self.has_leaders {
            return;
        }
        self.confirm_leaders();
        self.end_leading(self.window.filter(|_| is_whole).map_or(end, |(_, to)| to));
        record.count(&metrics::LEADERS, self.leading.0.into());
        record.count(&metrics::MOST_LEADERS, self.most_leaders.into());
        record.count(&metrics::LEADER_CHANGES, self.leader_changes);
        if is_whole {
            record.time(&metrics::LEADERLESS, self.led_for[0]);
            record.time(&metrics::CONTESTED, self.led_for[2]);
        }
    }
}
