//! Runs a bit-level protocol as a system that a trial can drive.

use std::{pin::Pin, rc::Rc, task::Poll};

use faultgap_metrics as metrics;
use faultgap_topology::NodeId;

use super::{Medium, clock::resume};
use crate::{Ending, Halt, Key, Record, Stage, Status, Subject, System, Time, Timeline, fault::Disturbance};

/// A protocol that runs once. It has settled when it returns its columns. If they have a repair time, that is
/// taken from the last damage rather than from time 0.
pub struct Job {
    medium: Rc<Medium>,
    task: Pin<Box<dyn Future<Output = Record>>>,
    /// With the time at which it was returned.
    record: Option<(Record, Time)>,
    failure: Option<String>,
}

impl Job {
    pub fn new(stage: &Stage, protocol: impl AsyncFnOnce(&Medium) -> Record + 'static) -> Self {
        let medium = Rc::new(Medium::new(stage));
        let shared = medium.clone();
        Self { medium, task: Box::pin(async move { protocol(&shared).await }), record: None, failure: None }
    }

    /// Adds the columns about leaders, from what it tells [`Medium::set_leading`].
    pub fn with_leaders(self) -> Self {
        self.medium.timeline.replace(Some(Timeline::new(None, true)));
        self
    }
}

impl System for Job {
    fn now(&self) -> Time {
        self.medium.now()
    }

    fn status(&self) -> Status {
        match self.record {
            _ if self.failure.is_some() => Status::Stuck,
            Some(_) if !self.medium.clock.stopped.get() => Status::Settled,
            _ => Status::Busy,
        }
    }

    fn run(&mut self, until: Time) -> Halt {
        let clock = &self.medium.clock;
        let mut halt = Halt::Reached;
        if self.record.is_none() && clock.wake.get() < until {
            clock.free_until.set(until);
            if let Poll::Ready(record) = resume(self.task.as_mut()) {
                (self.record, halt) = (Some((record, clock.now.get())), Halt::Changed);
            }
        }
        match halt {
            _ if clock.stopped.get() => return Halt::Limit,
            Halt::Reached => clock.now.set(until.max(clock.now.get())),
            _ => {}
        }
        halt
    }

    fn disturb(&mut self, disturbance: Disturbance) {
        if !self.medium.apply(disturbance) {
            self.failure = Some(
                "a fault acts on messages, links, clocks or variables, and this protocol has none".into(),
            );
        }
    }

    fn rekey(&mut self, key: Key) {
        self.medium.rekey(key);
    }

    fn next_event(&mut self, until: Time) -> Time {
        if self.record.is_none() { self.medium.clock.wake.get() } else { until }
    }

    fn subject(&mut self) -> &mut dyn Subject {
        self
    }

    fn measure(&mut self, ending: &Ending, record: &mut Record) {
        record.count(&metrics::EVENTS, self.medium.events.get());
        let (own, end) = self.record.clone().unwrap_or_default();
        if let Some(mut timeline) = self.medium.timeline.borrow().clone() {
            timeline.measure_leaders(ending.lasts_until, ending.complete, record);
        }
        for (metric, value) in own.values {
            match metric.kind {
                metrics::Kind::Time if !ending.recovered => {}
                _ if metric.is(&metrics::STABILIZATION_TIME) => record.time(metric, ending.repair_until(end)),
                _ => record.replace(metric, value),
            }
        }
    }
}

impl Subject for Job {
    fn leaders(&self) -> Vec<NodeId> {
        self.medium.leaders()
    }

    fn is_over(&self) -> bool {
        self.record.is_some()
    }

    fn failure(&self) -> Option<String> {
        self.failure.clone()
    }
}
