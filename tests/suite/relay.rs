//! The kernel's side of a live run. With a perfect clock and a perfect wire, it must be the simulation.

use faultgap::{Catalogue, Document};
use faultgap_campaign::{Cell, Plan};
use faultgap_kernel::{
    Ending, Halt, Record, Status, Subject, System, Time, fault::Disturbance, trace::Trace,
};
use faultgap_tests::{plan, repository};

struct Punctual(Box<dyn System>);

impl System for Punctual {
    fn run(&mut self, until: Time) -> Halt {
        let status = self.0.status();
        loop {
            let (now, changed) = (self.0.now(), self.0.status() != status);
            let relay = self.0.relay().unwrap();
            if let Some(halt) = relay.halt() {
                return halt;
            }
            if let Some(due) = relay.step(until.min(now + 1)).unwrap() {
                assert_eq!(due.time, now, "`next_due` let the clock pass an event");
                if let Some(departure) = due.departure {
                    relay.arrive(departure.parcel, &departure.bytes).unwrap();
                }
            } else if changed {
                return Halt::Changed;
            } else if now == until {
                return Halt::Reached;
            } else {
                let next = relay.next_due().map_or(until, |due| due.min(until));
                relay.set_clock(next);
            }
        }
    }

    fn start(&mut self) {
        self.0.start();
    }

    fn now(&self) -> Time {
        self.0.now()
    }

    fn status(&self) -> Status {
        self.0.status()
    }

    fn disturb(&mut self, disturbance: Disturbance) {
        self.0.disturb(disturbance);
    }

    fn subject(&mut self) -> &mut dyn Subject {
        self.0.subject()
    }

    fn measure(&mut self, ending: &Ending, record: &mut Record) {
        self.0.measure(ending, record);
    }
}

fn assert_same(cell: &Cell, replicate: u64) {
    let graph = cell.graph(replicate);
    let relayed = cell.trial.run(graph.clone(), cell.key(replicate), Trace::default(), |stage| {
        Box::new(Punctual(cell.protocol.build(stage, &cell.setup)))
    });
    assert_eq!(relayed, cell.run(graph, replicate, Trace::default()), "{:?}", cell.resolved);
}

#[test]
fn relayed_trials_equal_simulated_ones_under_faults() {
    let plan = plan(
        "
horizon: 20s
protocol: tree-contained
topology: {kind: random-tree, nodes: 8}
network: {loss: 20%, duplicate: 10%, reorder: 10%, corrupt: 1%}
execution: {kind: atomic, every_heartbeat: true}
faults:
  - {kind: crash, for: 300ms, recover: arbitrary}
  - {kind: pause, for: 300ms}
  - {kind: partition, groups: [[1, 2], rest], for: 300ms}
  - {kind: corrupt, at: 1s, nodes: {random: 3}}
",
    );
    (0..10).for_each(|replicate| assert_same(&plan.cells[0], replicate));
}

#[test]
fn relayed_plain_processes_equal_simulated_ones() {
    for (file, setting) in [("ring-gossip", "horizon=50ms"), ("coordination/multipath-vote", "trials=1")] {
        let document = Document::open(repository().join(format!("scenarios/{file}.yaml"))).unwrap();
        let plan = Plan::new(&document.set(setting).unwrap(), &Catalogue::default()).unwrap();
        plan.cells.iter().for_each(|cell| assert_same(cell, 0));
    }
}
