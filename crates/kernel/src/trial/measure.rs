//! From a trial's ledger to its episodes, its misses and its row.

use std::collections::BTreeMap;

use faultgap_metrics as metrics;

use super::{Ongoing, Stop, run::Run};
use crate::{
    Ending, Miss, MissCause, Outcome, Record, Time, TrialResult,
    fault::{Effect, Reach},
    record::distinct,
    timeline::Repairs,
    trace::TraceEvent,
    whereabouts,
};

impl Run<'_> {
    /// The network has settled. An episode with a rule still in force stays open if that may yet do harm.
    pub(super) fn close_finished_episodes(&mut self) {
        let can_relapse = self.trial.settling.can_relapse || self.ledger.garbling > 0;
        while let Some(episode) = self.ledger.ready_to_close.pop() {
            let thread = &self.ledger.threads[self.ledger.episodes[episode].thread];
            if thread.episode == Some(episode) && thread.steps == 0 && !(can_relapse && thread.in_force > 0) {
                self.close_episode(episode, true);
            }
        }
    }

    fn close_episode(&mut self, episode: usize, settled: bool) {
        let (now, ledger) = (self.system.now(), &mut self.ledger);
        let entry = &mut ledger.episodes[episode];
        let (thread, record) = (&mut ledger.threads[entry.thread], &mut entry.row.record);
        (entry.row.victims, thread.episode) = (distinct(std::mem::take(&mut thread.victims)), None);
        entry.row.picked = distinct(std::mem::take(&mut thread.picked));
        ledger.harmful_open -= usize::from(entry.effect > Effect::Condition);
        record.time(&metrics::AT, entry.start);
        record.time(&metrics::DURATION, if thread.steps > 0 { now } else { entry.last_action } - entry.start);
        record.time(&metrics::OBSERVED, now - entry.start);
        record.count(&metrics::OVERLAPPED, (entry.overlapped || ledger.harmful > entry.harmful_alone).into());
        let subject = self.system.subject();
        subject.end_episode(episode, record);
        // An episode that is cut short has lower bounds. A stretch whose clock the fault will restart gives none.
        let so_far = (thread.steps == 0).then_some(now);
        let times = subject.timeline().zip(entry.timeline_mark).map(|(timeline, marks)| {
            [0, 1].map(|kind| {
                let repairs = timeline.repairs()[kind];
                (!settled || repairs.right_since().is_some())
                    .then(|| repairs.longest_since(marks[kind], so_far))
            })
        });
        if self.trial.ongoing != Some(Ongoing::Protocol) {
            record.count(&metrics::SETTLED, settled.into());
            record_times(record, times, ledger.gaps.longest_since(entry.gap_mark, so_far));
        }
    }

    /// Whether the network had settled, or held, when the trial ended.
    fn has_settled(&mut self, outcome: &Outcome) -> bool {
        let hold = if let Stop::Held { span } = self.trial.stop { span.0 } else { self.trial.settling.hold };
        let (now, last_restart) = (self.system.now(), self.ledger.restarts.last().copied().unwrap_or(0));
        let has_held = |since: Time| (since.max(last_restart) + hold).max(self.trusted_from()) <= now;
        match outcome {
            Outcome::Settled | Outcome::Held => true,
            Outcome::Horizon if self.ledger.gaps.right_since().is_some_and(has_held) => {
                let is_unfinished = |(thread, _): &(usize, _)| self.ledger.is_unfinished(*thread);
                !self.ledger.steps.values().any(is_unfinished) || self.system.subject().is_over()
            }
            _ => false,
        }
    }

    fn misses(&self) -> Vec<Miss> {
        let ledger = &self.ledger;
        let mut waiting = vec![false; ledger.strikes.len()];
        ledger.steps.values().for_each(|(thread, _)| waiting[ledger.threads[*thread].strike] = true);
        let mut counts = BTreeMap::new();
        for (strike, waiting) in ledger.strikes.iter().zip(waiting) {
            let cause = match strike.reach {
                Reach::Applied | Reach::LeftToChance => continue,
                Reach::ChangedNothing => MissCause::ChangedNothing,
                Reach::HitNothing if waiting => MissCause::NeverCame,
                Reach::HitNothing => MissCause::HitNothing,
            };
            *counts.entry((strike.fault, cause)).or_default() += 1;
        }
        for (fault, strikes) in self.agenda.outstanding().filter(|&(_, strikes)| strikes > 0) {
            *counts.entry((fault, MissCause::NeverCame)).or_default() += strikes;
        }
        counts.into_iter().map(|((fault, cause), strikes)| Miss { fault, cause, strikes }).collect()
    }

    /// The longest among the episodes of the worst kind, so that a harmless fault neither hides nor adds one.
    fn detection_time(&self) -> Option<f64> {
        let worst = self.ledger.episodes.iter().map(|entry| entry.effect).max()?;
        let episodes = self.ledger.episodes.iter().filter(|entry| entry.effect == worst);
        episodes.filter_map(|entry| entry.row.record.get(&metrics::DETECTION_TIME)).reduce(f64::max)
    }

    pub fn finish(mut self) -> TrialResult {
        let outcome = self.advance();
        self.show_the_end();
        let now = self.system.now();
        whereabouts::set(None, now);
        self.stage.trace.note(now, || TraceEvent::End);
        let complete = !matches!(outcome, Outcome::Limit | Outcome::Violated(_) | Outcome::Error(_));
        let violated = matches!(outcome, Outcome::Violated(_));
        let settled = self.trial.ongoing.is_none().then(|| self.has_settled(&outcome));
        self.ledger.discount_untried_rules(now);
        let is_calm = complete && self.ledger.gaps.right_since().is_some() && now >= self.trusted_from();
        for thread in 0..self.ledger.threads.len() {
            if let Some(episode) = self.ledger.threads[thread].episode {
                let is_over = !self.ledger.is_unfinished(thread) || self.system.subject().is_over();
                self.close_episode(episode, is_calm && is_over);
            }
        }

        let mut record = Record { values: Vec::with_capacity(32), ..Record::default() };
        settled.into_iter().for_each(|settled| record.count(&metrics::SETTLED, settled.into()));
        let mut misses = self.misses();
        misses.retain(|miss| !violated || miss.cause != MissCause::NeverCame);
        let applied = self.ledger.strikes.iter().filter(|strike| strike.reach == Reach::Applied);
        record.count(&metrics::FAULTS_APPLIED, applied.count() as u64);
        record.count(&metrics::FAULTS_MISSED, misses.iter().map(|miss| miss.strikes).sum());
        self.detection_time().into_iter().for_each(|time| record.set(&metrics::DETECTION_TIME, time));

        let of_faults = record.values.len();

        let stays_so = outcome == Outcome::Stuck || complete && self.trial.settling.runs_once;
        let lasts_until = if stays_so { self.trial.horizon } else { now };
        let (recovered, restarts) = (settled == Some(true), &self.ledger.restarts);
        let ending = Ending { now, recovered, complete, lasts_until, restarts };
        let times = self.system.subject().timeline().map(|timeline| {
            timeline.measure(&ending, &mut record);
            timeline.repairs().map(Repairs::longest)
        });
        self.system.measure(&ending, &mut record);
        if ending.recovered {
            record_times(&mut record, times, self.ledger.gaps.longest().unwrap_or(0));
        }
        if violated {
            // Only lower bounds are kept, so that nothing of such a trial can pass for a good value.
            record.values.extract_if(of_faults.., |(metric, _)| !metric.grows()).for_each(drop);
            record.outages.clear();
            record.time(&metrics::VIOLATED_AT, now);
        }
        if self.system.subject().has_invariants() {
            record.count(&metrics::VIOLATED, violated.into());
        }
        // Measuring can fail too, where it runs a script.
        let outcome = match outcome {
            Outcome::Error(_) => outcome,
            _ => self.system.subject().failure().map_or(outcome, Outcome::Error),
        };
        let episodes = self.ledger.episodes.into_iter().map(|entry| entry.row).collect();
        TrialResult { outcome, error_site: None, end: now, record, episodes, misses }
    }
}

/// Later damage restarts the gap's clock even once the repair is done, so the gap is kept from falling below it.
fn record_times(record: &mut Record, repair_times: Option<[Option<Time>; 2]>, gap: Time) {
    let columns = [&metrics::STABILIZATION_TIME, &metrics::CONTAINMENT_TIME];
    for (metric, time) in columns.into_iter().zip(repair_times.unwrap_or_default()) {
        time.into_iter().for_each(|time| record.time(metric, time));
    }
    let gap = faultgap_settings::Duration(gap).as_millis();
    let longest = columns.iter().filter_map(|metric| record.get(metric)).fold(gap, f64::max);
    record.set(&metrics::FAULT_GAP, longest);
}
