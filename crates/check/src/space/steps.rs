//! The steps from one configuration: what the daemon may do, and what coins may make of it.

use faultgap_topology::NodeId;

use crate::{
    Machine, Unfinished,
    choices::{Odds, Tape},
    rows::Id,
};

/// A set of nodes, a bit each. What needs such sets is not worked out for a network with more nodes than bits.
pub type Nodes = u64;

#[inline]
pub fn bit(node: NodeId) -> Nodes {
    Nodes::checked_shl(1, node).unwrap_or(0)
}

pub fn members(mut nodes: Nodes) -> impl Iterator<Item = NodeId> {
    std::iter::from_fn(move || {
        let node = (nodes != 0).then(|| nodes.trailing_zeros())?;
        nodes &= nodes - 1;
        Some(node)
    })
}

/// Hands each of `size` nodes' bits on by so many places.
#[inline]
pub fn rotate(nodes: Nodes, by: u8, size: u8) -> Nodes {
    (nodes << by | nodes >> (size - by)) & ((1 << size) - 1)
}

/// One configuration may have this many steps.
pub const MOST_STEPS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome<To = Id> {
    pub to: To,
    /// The movers that change their state.
    pub moves: u32,
    pub chance: f64,
}

/// One choice of the daemon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Action {
    /// Where its outcomes end.
    pub end: u32,
    pub movers: Nodes,
    /// In proportion to the chance that a uniform daemon makes it.
    pub weight: f64,
}

/// Sets of nodes, a bit each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    /// For each role, those that change a variable of it or of a more important one.
    pub changed: [u64; 3],
}

#[derive(Clone, Debug, Default)]
pub struct Steps<To = Id> {
    pub actions: Vec<Action>,
    pub outcomes: Vec<Outcome<To>>,
    /// One for each outcome, if the space keeps them.
    pub details: Vec<Detail>,
    pub enabled: Nodes,
    /// In a folded space: for each outcome, by how many places it is rotated from the row that stands for it.
    pub turns: Vec<u8>,
    pub ring_size: u8,
}

impl<To> Steps<To> {
    #[inline]
    pub fn clear(&mut self) {
        self.actions.clear();
        self.outcomes.clear();
        self.details.clear();
        self.turns.clear();
        self.enabled = 0;
    }

    /// Makes an action of the outcomes pushed since the last.
    #[inline]
    pub fn close(&mut self, movers: Nodes, weight: f64) {
        self.actions.push(Action { end: self.outcomes.len() as u32, movers, weight });
    }

    /// Each action with its outcomes.
    #[inline]
    pub fn each(&self) -> impl Iterator<Item = (&Action, &[Outcome<To>])> {
        let mut first = 0;
        self.actions.iter().map(move |action| {
            let end = action.end as usize;
            (action, &self.outcomes[std::mem::replace(&mut first, end)..end])
        })
    }

    /// Shows `visit` each outcome, with its index and its action.
    #[inline(always)]
    pub fn for_each_outcome(&self, mut visit: impl FnMut(usize, &Action, &Outcome<To>)) {
        // Without coins, no load has to wait for the one before it.
        if self.outcomes.len() == self.actions.len() {
            let pairs = self.actions.iter().zip(&self.outcomes).enumerate();
            return pairs.for_each(|(index, (action, outcome))| visit(index, action, outcome));
        }
        let mut action = 0;
        for (index, outcome) in self.outcomes.iter().enumerate() {
            visit(index, &self.actions[action], outcome);
            action += usize::from(self.actions[action].end as usize == index + 1);
        }
    }

    /// Which nodes these are after an outcome, if they are numbered as in the row that stands for it.
    #[inline]
    pub fn unfold(&self, outcome: usize, nodes: Nodes) -> Nodes {
        self.turns.get(outcome).map_or(nodes, |&by| rotate(nodes, by, self.ring_size))
    }

    /// The movers of the action that has this outcome.
    pub fn movers(&self, outcome: usize) -> Nodes {
        self.actions[self.actions.partition_point(|action| action.end as usize <= outcome)].movers
    }

    /// Adds the actions in which exactly `movers` move, by running their rules on every combination of choices.
    /// `reach` numbers the configuration that the machine has attempted.
    #[inline]
    pub fn add(
        &mut self,
        machine: &mut Machine,
        movers: &[NodeId],
        mut reach: impl FnMut(&Machine, &Tape) -> To,
    ) -> Result<(), Unfinished> {
        let mut tape = Tape::default();
        let moves = machine.attempt(movers, &mut tape);
        let set = movers.iter().map(|&node| bit(node)).sum();
        if tape.draws.is_empty() && self.outcomes.len() < MOST_STEPS {
            self.outcomes.push(Outcome { to: reach(machine, &tape), moves, chance: 1.0 });
            self.close(set, 1.0);
            return machine.health();
        }
        let (mut later, mut first) = (Vec::new(), Some(moves));
        // Each pass takes one pick of privileges, so that an action's outcomes are consecutive.
        let mut pick = 0;
        loop {
            let (mut total, mut weight) = (0.0, 1.0);
            loop {
                let moves = first.take().unwrap_or_else(|| machine.attempt(movers, &mut tape));
                let odds = Odds::of(&tape.draws);
                if odds.privileges == pick {
                    self.outcomes.push(Outcome { to: reach(machine, &tape), moves, chance: odds.chance });
                    (total, weight) = (total + odds.chance, odds.weight);
                } else if pick == 0 && !later.contains(&odds.privileges) {
                    later.push(odds.privileges);
                }
                if self.outcomes.len() > MOST_STEPS {
                    return Err(too_many_steps());
                }
                if !tape.advance() {
                    break;
                }
            }
            machine.health()?;
            if (total - 1.0_f64).abs() > 1e-6 {
                return Err(Unfinished::Failed("a rule's privileges depend on its own coins".to_owned()));
            }
            self.close(set, weight);
            let Some(next) = later.pop() else { return Ok(()) };
            pick = next;
        }
    }
}

pub fn too_many_steps() -> Unfinished {
    Unfinished::Failed(format!("one configuration has more than {MOST_STEPS} steps to follow"))
}
