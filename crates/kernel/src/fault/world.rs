//! What a fault can see and do.

use std::{rc::Rc, sync::Arc};

use faultgap_settings::Problem;
use faultgap_topology::{Graph, LinkId, NodeId};

use super::{
    Bit, Corruption, Disturbance, Intercept, Mode, Passage, Recovery, Side, Tap, Verdict, Victims,
    ledger::{Ledger, Strike, hold, release, restack},
};
use crate::{Key, Stage, Stream, System, Time, trace::Happening};

/// Something that a fault does later.
pub type Action = Box<dyn FnOnce(&mut World)>;

/// A link rule or tap that can be lifted.
#[derive(Clone, Copy, Debug)]
pub struct RuleId(u64);

/// The trial as one strike of a fault sees it.
pub struct World<'a> {
    pub(crate) system: &'a mut dyn System,
    pub(crate) stage: &'a Stage,
    pub(crate) ledger: &'a mut Ledger,
    pub(crate) episode: usize,
}

impl<'a> World<'a> {
    pub fn now(&self) -> Time {
        self.system.now()
    }

    pub fn graph(&self) -> &'a Graph {
        &self.stage.graph
    }

    pub fn leaders(&mut self) -> Vec<NodeId> {
        self.system.subject().leaders()
    }

    pub fn read(&mut self, node: NodeId, variable: &str) -> Option<i64> {
        self.system.subject().read(node, variable)
    }

    pub fn is_up(&self, node: NodeId) -> bool {
        !self.ledger.crashed.contains_key(&node)
    }

    pub fn is_linked(&self, link: LinkId) -> bool {
        !self.ledger.unlinked.contains_key(&self.edge(link))
    }

    /// How many times this fault had struck before this strike.
    pub fn strike_number(&self) -> u64 {
        self.ledger.strikes[self.episode].number
    }

    /// What this fault's [`withhold`](super::FaultModel::withhold) returned.
    pub fn withheld(&self) -> &[(NodeId, NodeId)] {
        &self.ledger.withheld[self.ledger.strikes[self.episode].fault]
    }

    /// A fresh stream, keyed by the fault, the strike and how many it has had.
    pub fn draws(&mut self) -> Stream {
        self.key().stream()
    }

    /// A value that this fault keeps from one strike to the next, within one trial.
    pub fn memory<T: 'static>(&mut self, make: impl FnOnce() -> T) -> Rc<T> {
        let fault = self.strike().fault;
        let kept = self.ledger.memories.entry(fault).or_insert_with(|| Rc::new(make()));
        kept.clone().downcast().expect("a fault keeps one type of memory")
    }

    /// Chooses nodes. The trial fails if they do not exist.
    pub fn pick(&mut self, victims: &Victims) -> Vec<NodeId> {
        self.try_pick(victims).unwrap_or_else(|problem| {
            let fault = self.strike().fault;
            self.fail(problem.within(format!("faults.{fault}.nodes")).to_string());
            Vec::new()
        })
    }

    pub fn try_pick(&mut self, victims: &Victims) -> Result<Vec<NodeId>, Problem> {
        if *victims == Victims::Leader {
            return Ok(self.leaders());
        }
        let key = self.key();
        // Victims that exist, but are down just now, are a miss rather than a mistake.
        let among_the_living = victims.pick(self.graph(), &|node| self.is_up(node), key);
        among_the_living.or_else(|_| victims.pick(self.graph(), &|_| true, key).map(|_| Vec::new()))
    }

    /// Why the protocol cannot go on, such as a write of a value that a variable cannot hold.
    pub fn protocol_failure(&mut self) -> Option<String> {
        self.system.subject().failure()
    }

    /// Counts a node as a victim, from which the contamination radius is measured. Acting on a node does this too.
    pub fn blame(&mut self, node: NodeId) {
        self.strike().victims.push(node);
        self.strike().happened = true;
    }

    /// Does `action` after `delay`. Until then the fault is not over.
    pub fn after(&mut self, delay: Time, action: impl FnOnce(&mut World) + 'static) {
        self.strike().alarms += 1;
        let due = (self.now().saturating_add(delay), self.next_serial());
        self.ledger.alarms.insert(due, (self.episode, Box::new(action)));
    }

    /// Ends the trial with the outcome `error`.
    pub fn fail(&mut self, reason: String) {
        self.ledger.failure.get_or_insert(reason);
    }

    pub fn corrupt(&mut self, node: NodeId, corruption: &Arc<Corruption>) {
        let key = self.key();
        self.disturb("corrupt", &[node], Disturbance::Corrupt { node, corruption: corruption.clone(), key });
    }

    pub fn crash(&mut self, node: NodeId) {
        self.blame(node);
        let (holds, _) = self.ledger.crashed.entry(node).or_default();
        *holds += 1;
        if *holds == 1 {
            self.disturb("crash", &[node], Disturbance::Crash(node));
        }
    }

    /// Ends one crash of the node. It comes back when all have ended, in the worst of their ways.
    pub fn recover(&mut self, node: NodeId, recovery: Recovery) {
        let key = self.key();
        let Some((holds, worst)) = self.ledger.crashed.get_mut(&node) else { return };
        (*holds, *worst) = (*holds - 1, recovery.max(*worst));
        if let (0, recovery) = (*holds, *worst) {
            self.ledger.crashed.remove(&node);
            self.disturb("recover", &[node], Disturbance::Recover { node, recovery, key });
        }
    }

    /// Freezes a node. Its messages and timers wait for it.
    pub fn pause(&mut self, node: NodeId) {
        self.blame(node);
        if hold(&mut self.ledger.paused, node) {
            self.disturb("pause", &[node], Disturbance::Pause(node));
        }
    }

    pub fn resume(&mut self, node: NodeId) {
        if release(&mut self.ledger.paused, node) {
            self.disturb("resume", &[node], Disturbance::Resume(node));
        }
    }

    /// Sets this strike's factor in the rate of the node's clock, or withdraws it. Timers already set keep their time.
    pub fn drift(&mut self, node: NodeId, factor: Option<f64>) {
        let factors = restack(&mut self.ledger.clock_rates, node, self.episode, factor);
        let rate = factors.iter().map(|(_, factor)| factor).product();
        self.disturb("drift", &[node], Disturbance::Drift { node, rate });
    }

    /// Gives the node other protocol options, or withdraws those that this strike gave. The latest in force apply.
    pub fn reconfigure(&mut self, node: NodeId, mode: Option<Mode>) {
        let mode =
            restack(&mut self.ledger.modes, node, self.episode, mode).last().map(|(_, mode)| mode.clone());
        self.disturb("reconfigure", &[node], Disturbance::Reconfigure { node, mode });
    }

    /// Takes an edge out of the network. Unlike a cut, its ends know at once.
    pub fn unlink(&mut self, link: LinkId) {
        let edge = self.edge(link);
        if hold(&mut self.ledger.unlinked, edge) {
            self.disturb("unlink", &self.ends(link), Disturbance::Unlink(link));
        }
    }

    pub fn relink(&mut self, link: LinkId) {
        let edge = self.edge(link);
        if release(&mut self.ledger.unlinked, edge) {
            self.disturb("relink", &self.ends(link), Disturbance::Relink(link));
        }
    }

    /// Puts a garbage message in a link.
    pub fn litter(&mut self, link: LinkId) {
        let key = self.key();
        self.disturb("litter", &[self.graph().target(link)], Disturbance::Litter { link, key });
    }

    /// Shows every message to `rule` as it is sent, until the rule is lifted.
    pub fn intercept(&mut self, rule: impl FnMut(&mut Passage) -> Verdict + 'static) -> RuleId {
        let number = self.next_serial();
        let intercept = Intercept { episode: self.episode, key: self.key(), rule: Box::new(rule) };
        self.disturb("intercept", &[], Disturbance::Intercept(number, Some(intercept)));
        RuleId(number)
    }

    /// Shows `rule` every bit on that side of every station, until it is lifted. It returns the bit's new level.
    pub fn tap(&mut self, side: Side, rule: impl FnMut(&Bit) -> bool + 'static) -> RuleId {
        let number = self.next_serial();
        let tap = Tap { side, key: self.key(), rule: Box::new(rule) };
        let victims = self.strike().victims.clone();
        self.disturb("tap", &victims, Disturbance::Tap(number, tap));
        RuleId(number)
    }

    pub fn lift(&mut self, rule: RuleId) {
        self.disturb("lift", &[], Disturbance::Lift(rule.0));
    }

    fn disturb(&mut self, what: &'static str, nodes: &[NodeId], disturbance: Disturbance) {
        let (now, episode) = (self.now(), self.episode);
        self.ledger.last_disturbance = now;
        let strike = self.strike();
        (strike.last_action, strike.happened) = (now, true);
        strike.victims.extend(nodes);
        let Strike { fault, ref victims, .. } = self.ledger.strikes[episode];
        // A link rule acts on no node, so its trace names those that were blamed.
        let nodes = if nodes.is_empty() { victims } else { nodes };
        self.stage.trace.note(now, || Happening::Fault { fault, episode, what, nodes: nodes.to_vec() });
        self.system.disturb(disturbance);
    }

    fn strike(&mut self) -> &mut Strike {
        &mut self.ledger.strikes[self.episode]
    }

    fn key(&mut self) -> Key {
        let strike = self.strike();
        strike.draws += 1;
        strike.key.at(strike.draws)
    }

    fn next_serial(&mut self) -> u64 {
        self.ledger.serial += 1;
        self.ledger.serial
    }

    fn edge(&self, link: LinkId) -> LinkId {
        link.min(self.graph().reverse(link))
    }

    fn ends(&self, link: LinkId) -> [NodeId; 2] {
        [self.graph().source(link), self.graph().target(link)]
    }
}
