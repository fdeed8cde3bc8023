//! Timers that are set again and cancelled at random, against a table of when each is due.

use std::collections::BTreeMap;

use faultgap_kernel::{
    Ending, Key, Network, Process, Record, Simulation, Stream, Subject, Time, Timer, fault::Disturbance,
    trace::Trace,
};
use faultgap_tests::plan;
use rand::RngExt;

struct Meddler {
    draws: Stream,
    due: BTreeMap<(u32, Timer), Time>,
    changes_left: u32,
}

impl Meddler {
    fn meddle(&mut self, network: &mut Network<u32>) {
        while self.changes_left > 0 && (self.due.is_empty() || self.draws.random_ratio(3, 4)) {
            self.changes_left -= 1;
            let (node, timer) = (self.draws.random_range(0..3), self.draws.random_range(0..Self::TIMERS));
            let delay: Time = self.draws.random_range(1..20) << (24 * self.draws.random_range(0..2));
            self.due.insert((node, timer), network.now() + delay);
            match self.draws.random_range(0..5) {
                0 => {
                    network.cancel_timer(node, timer);
                    self.due.remove(&(node, timer));
                }
                1 => network.set_timer_at(node, timer, network.now() + delay),
                _ => _ = network.set_timer(node, timer, delay),
            }
        }
    }
}

impl Subject for Meddler {}

impl Process for Meddler {
    type Message = u32;
    const TIMERS: u32 = 3;

    fn subject(&mut self) -> &mut dyn Subject {
        self
    }

    fn start(&mut self, network: &mut Network<u32>) {
        self.meddle(network);
    }

    fn on_timer(&mut self, node: u32, timer: Timer, network: &mut Network<u32>) {
        let first = self.due.iter().map(|(&timer, &time)| (time, timer)).min();
        assert_eq!(first, Some((network.now(), (node, timer))));
        self.due.remove(&(node, timer));
        self.meddle(network);
    }

    fn on_message(&mut self, _: u32, _: u32, _: u32, _: &mut Network<u32>) {}

    fn on_disturbance(&mut self, _: &Disturbance, _: &mut Network<u32>) {}

    fn garble(&mut self, _: u32, _: &mut u32, _: &mut Stream) {}

    fn measure(&mut self, ending: &Ending, _: &mut Record, _: &Network<u32>) {
        assert!(ending.recovered && self.due.is_empty() && self.changes_left == 0);
    }
}

#[test]
fn each_timer_fires_once_as_it_was_last_set() {
    let plan = plan("protocol: chang-roberts\ntopology: {nodes: 3}");
    let cell = &plan.cells[0];
    for seed in 0..20 {
        let meddler = Meddler { draws: Key::new(seed, 0).stream(), due: BTreeMap::new(), changes_left: 3000 };
        cell.trial.run(cell.graph(0), cell.key(0), Trace::default(), |stage| {
            Box::new(Simulation::new(meddler, stage))
        });
    }
}
