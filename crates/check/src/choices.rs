//! The choices that rules make within one step: tried in turn, drawn, or repeated.

use faultgap_kernel::Stream;
use faultgap_rules::Choices;
use faultgap_topology::NodeId;
use rand::RngExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The daemon's pick among a node's privileges.
    Privilege,
    Coin,
    /// A bit that the node's neighbours see too.
    StepBit,
}

/// One answer to a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw {
    /// The node that asked, or for a step bit the one that owns it.
    pub node: NodeId,
    pub purpose: Purpose,
    pub value: u32,
    pub count: u32,
}

/// Answers from a list. Past its end, the answers are zero or come from `random`, and join the list.
#[derive(Default)]
pub struct Tape {
    pub draws: Vec<Draw>,
    pub random: Option<Stream>,
    /// The node whose rule is running.
    pub mover: NodeId,
    used: usize,
}

impl Tape {
    pub fn of(draws: Vec<Draw>) -> Self {
        Self { draws, ..Self::default() }
    }

    pub fn rewind(&mut self) {
        self.used = 0;
    }

    /// Moves on to the next combination of answers. After the last, it is empty again.
    pub fn advance(&mut self) -> bool {
        while let Some(last) = self.draws.last_mut() {
            last.value += 1;
            if last.value < last.count {
                return true;
            }
            self.draws.pop();
        }
        false
    }

    fn answer(&mut self, node: NodeId, purpose: Purpose, count: u32) -> u32 {
        if self.used == self.draws.len() {
            let value = self.random.as_mut().map_or(0, |random| random.random_range(0..count));
            self.draws.push(Draw { node, purpose, value, count });
        }
        self.used += 1;
        self.draws[self.used - 1].value
    }
}

impl Choices for Tape {
    fn privilege(&mut self, count: u32) -> u32 {
        self.answer(self.mover, Purpose::Privilege, count)
    }

    fn uniform(&mut self, count: u32) -> u32 {
        self.answer(self.mover, Purpose::Coin, count)
    }

    fn step_bit(&mut self, node: NodeId) -> bool {
        let is_its = |draw: &&Draw| draw.purpose == Purpose::StepBit && draw.node == node;
        let drawn = self.draws[..self.used].iter().find(is_its).map(|draw| draw.value);
        drawn.unwrap_or_else(|| self.answer(node, Purpose::StepBit, 2)) == 1
    }
}

/// How a step's draws weigh.
pub struct Odds {
    /// Names the privileges that the daemon picked.
    pub privileges: u64,
    /// The chance that a uniform daemon picks them.
    pub weight: f64,
    /// The chance of the coins.
    pub chance: f64,
}

impl Odds {
    pub fn of(draws: &[Draw]) -> Self {
        let mut odds = Self { privileges: 0, weight: 1.0, chance: 1.0 };
        for draw in draws {
            if draw.purpose == Purpose::Privilege {
                odds.privileges = odds.privileges * u64::from(draw.count) + u64::from(draw.value);
                odds.weight /= f64::from(draw.count);
            } else {
                odds.chance /= f64::from(draw.count);
            }
        }
        odds
    }
}
