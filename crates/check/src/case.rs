//! One run, with nothing left to chance.

use faultgap_settings::{Value, inline_pairs};
use faultgap_topology::NodeId;

use crate::{Draw, Machine, Purpose, choices::Tape};

/// A trace shows this many steps.
const TRACED_STEPS: usize = 200;
/// The most combinations of choices that are tried for one step.
const MOST_TAPES: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    /// In rising order.
    pub movers: Vec<NodeId>,
    /// In the order in which their rules ask.
    pub draws: Vec<Draw>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// The row from which the steps start.
    pub start: Vec<i64>,
    /// If a fault led there: the row before it, and its victims.
    pub fault: Option<(Vec<i64>, Vec<NodeId>)>,
    pub steps: Vec<Step>,
    /// The steps from this one on can repeat for ever.
    pub loops_from: Option<usize>,
}

impl Machine {
    /// A node's values, from its variables as a trace shows them.
    pub fn parse(&self, node: NodeId, shown: &Value) -> Option<Vec<i64>> {
        self.evaluator.layout(node).parse(shown).ok()
    }

    /// Replaces a node's values in `row`.
    pub fn put(&self, row: &mut [i64], node: NodeId, values: &[i64]) {
        row[self.span(node)].copy_from_slice(values);
    }

    /// The step that changes the nodes `written` to make one row of another, if a daemon can force it. One that
    /// waits on a coin is not forced.
    pub fn step_between(&mut self, from: &[i64], to: &[i64], mut written: Vec<NodeId>) -> Option<Step> {
        self.load(from);
        // A second node in a central step was only given something.
        written.truncate(if self.adversary.moves_one_node() { 1 } else { written.len() });
        written.retain(|&node| self.evaluator.is_enabled(node));
        written.sort_unstable();
        written.dedup();
        let mut tape = Tape::default();
        for _ in 0..MOST_TAPES {
            self.attempt(&written, &mut tape);
            if self.graph().nodes().all(|node| self.next[self.span(node)] == to[self.span(node)]) {
                let is_forced = tape.draws.iter().all(|draw| draw.purpose == Purpose::Privilege);
                return is_forced.then_some(Step { movers: written, draws: tape.draws });
            }
            tape.advance().then_some(())?;
        }
        None
    }
}

impl Case {
    /// The run in words: a line for the start, each victim and each step.
    pub fn trace(&self, machine: &mut Machine) -> Vec<String> {
        let graph = machine.graph().clone();
        let state = |machine: &Machine, row: &[i64], node| inline_pairs(&machine.show(row, node));
        let everyone = |machine: &Machine, row: &[i64]| {
            let states =
                graph.nodes().map(|node| format!("{}: {}", graph.name(node), state(machine, row, node)));
            states.collect::<Vec<_>>().join(" | ")
        };
        let first = self.fault.as_ref().map_or(&self.start, |(before, _)| before);
        let mut lines = vec![format!("start  {}", everyone(machine, first))];
        for &victim in self.fault.iter().flat_map(|(_, victims)| victims) {
            lines.push(format!(
                "fault  node {} -> {}",
                graph.name(victim),
                state(machine, &self.start, victim)
            ));
        }
        machine.load(&self.start);
        for (index, step) in self.steps.iter().enumerate() {
            machine.attempt(&step.movers, &mut Tape::of(step.draws.clone()));
            if index < TRACED_STEPS {
                let moves = machine.written.iter().map(|&(node, rule)| {
                    format!("node {} ({rule}) -> {}", graph.name(node), state(machine, &machine.next, node))
                });
                lines.push(format!("{:>5}  {}", index + 1, moves.collect::<Vec<_>>().join("; ")));
            }
            machine.commit();
        }
        if self.steps.len() > TRACED_STEPS {
            lines.push(format!("       and {} more steps", self.steps.len() - TRACED_STEPS));
        }
        if !self.steps.is_empty() {
            lines.push(format!("end    {}", everyone(machine, &machine.row)));
        }
        let ending = match (self.loops_from, machine.legitimacy().legitimate, machine.evaluator.enabled()) {
            (Some(first), ..) => format!("steps {} to {} repeat for ever", first + 1, self.steps.len()),
            (None, true, []) if !machine.silent => "legitimate, but no node is enabled".to_owned(),
            (None, true, _) => "legitimate".to_owned(),
            (None, false, []) => "not legitimate, and no node is enabled".to_owned(),
            (None, false, _) => "not legitimate".to_owned(),
        };
        lines.push(format!("       {ending}"));
        lines
    }
}
