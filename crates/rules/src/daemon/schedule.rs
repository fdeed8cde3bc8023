//! A daemon whose steps are given as a list, with any of the choices that the rules would draw.

use faultgap_kernel::Stream;
use faultgap_metrics::Metric;
use faultgap_settings::{Anything, Problem, Value, Within, read};
use faultgap_topology::{Graph, NodeId, NodeName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choice::{Chooser, EnabledSet};
use crate::{Choices, Model, rules::SampledChoices};

/// The column that counts listed nodes which were not enabled, and listed choices which were out of range.
pub static MISSES: Metric = Metric::count("schedule_misses", "schedule misses").lower_is_better();

/// Steps given in advance.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleSettings {
    /// Each step is a node or a list of nodes. A node is its id, or {node, privilege, coins, bit} to fix its choices.
    #[schemars(with = "Vec<Anything>")]
    pub steps: Vec<Value>,
    /// The step, counted from 0, to which the list goes back whenever it ends.
    pub repeat_from: Option<usize>,
    /// The daemon whose steps these are, and which takes over after them. By default `central`, or `distributed`
    /// if a step has several nodes.
    pub daemon: Option<Scheduled>,
}

/// The daemons whose steps can be listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scheduled {
    /// Each step has one node.
    Central,
    /// A step has any nodes.
    Distributed,
    /// Every enabled node moves, listed or not, so the list only fixes choices.
    Synchronous,
}

/// One node's part in a step.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ListedMove {
    node: NodeName,
    privilege: Option<u32>,
    #[serde(default)]
    coins: Vec<u32>,
    bit: Option<u32>,
}

#[derive(Debug)]
pub struct Schedule {
    steps: Vec<Vec<ListedMove>>,
    repeat_from: Option<usize>,
    pub daemon: Scheduled,
}

impl ScheduleSettings {
    fn daemon(&self) -> Scheduled {
        let crowded = self.steps.iter().any(|step| step.as_sequence().is_some_and(|nodes| nodes.len() > 1));
        self.daemon.unwrap_or(if crowded { Scheduled::Distributed } else { Scheduled::Central })
    }

    pub(crate) fn model(&self) -> Model {
        match self.daemon() {
            Scheduled::Central => Model::Central,
            Scheduled::Distributed => Model::Distributed,
            Scheduled::Synchronous => Model::Synchronous,
        }
    }

    pub(crate) fn prepare(&mut self) -> Result<Schedule, Problem> {
        let daemon = *self.daemon.insert(self.daemon());
        if self.repeat_from.is_some_and(|first| first >= self.steps.len()) {
            let message = format!("is not one of the {} steps", self.steps.len());
            return Err(Problem::at("repeat_from", message).hint("steps are counted from 0"));
        }
        let step = |(index, written)| read_step(written, daemon).within(index).within("steps");
        let steps = self.steps.iter().enumerate().map(step).collect::<Result<_, _>>()?;
        Ok(Schedule { steps, repeat_from: self.repeat_from, daemon })
    }
}

fn read_step(written: &Value, daemon: Scheduled) -> Result<Vec<ListedMove>, Problem> {
    let Value::Sequence(turns) = written else { return Ok(vec![read_turn(written)?]) };
    match (turns.len(), daemon) {
        (0, Scheduled::Central | Scheduled::Distributed) => Err(Problem::new("a step needs a node")),
        (2.., Scheduled::Central) => Err(Problem::new("a central daemon moves one node at a time")
            .hint("split the step, or use `daemon: distributed`")),
        _ => turns.iter().enumerate().map(|(index, turn)| read_turn(turn).within(index)).collect(),
    }
}

fn read_turn(written: &Value) -> Result<ListedMove, Problem> {
    if !written.is_mapping() {
        return Ok(ListedMove { node: read(written)?, privilege: None, coins: Vec::new(), bit: None });
    }
    let turn: ListedMove = read(written)?;
    if turn.bit > Some(1) { Err(Problem::at("bit", "must be 0 or 1")) } else { Ok(turn) }
}

/// A schedule being followed.
pub struct Playback {
    /// The turns of each step, by rising node.
    steps: Vec<Vec<(NodeId, ListedMove)>>,
    repeat_from: Option<usize>,
    daemon: Chooser,
    next: usize,
    /// The step under way, if it is from the list.
    current: Option<usize>,
    pub misses: u64,
}

impl Playback {
    pub fn new(schedule: &Schedule, graph: &Graph) -> Result<Self, Problem> {
        let find_nodes = |turns: &Vec<ListedMove>| {
            let find = |turn: &ListedMove| Ok((graph.find(&turn.node)?, turn.clone()));
            let mut turns = turns.iter().map(find).collect::<Result<Vec<_>, Problem>>()?;
            turns.sort_by_key(|(node, _)| *node);
            match turns.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                Some(pair) => Err(Problem::new(format!("node {} is listed twice", pair[0].1.node))),
                None => Ok(turns),
            }
        };
        let steps = (0..).zip(&schedule.steps).map(|(index, turns)| find_nodes(turns).within(index));
        let steps = steps.collect::<Result<_, _>>().within("steps")?;
        let daemon = match schedule.daemon {
            Scheduled::Central => Chooser::Central,
            Scheduled::Distributed => Chooser::Distributed,
            Scheduled::Synchronous => Chooser::Synchronous,
        };
        Ok(Self { steps, repeat_from: schedule.repeat_from, daemon, next: 0, current: None, misses: 0 })
    }

    /// Takes the next listed step that moves a node. If a whole lap has none, the list is over.
    pub fn choose(&mut self, nodes: &mut dyn EnabledSet, draws: &mut Stream, chosen: &mut Vec<NodeId>) {
        let mut repeat_from = self.repeat_from;
        loop {
            if self.next == self.steps.len() {
                let Some(first) = repeat_from.take() else { break };
                self.next = first;
            }
            let listed = &self.steps[self.next];
            (self.current, self.next) = (Some(self.next), self.next + 1);
            chosen.extend(listed.iter().map(|(node, _)| *node).filter(|&node| nodes.is_enabled(node)));
            self.misses += (listed.len() - chosen.len()) as u64;
            if matches!(self.daemon, Chooser::Synchronous) {
                chosen.clear();
                chosen.extend(nodes.enabled());
            }
            if !chosen.is_empty() {
                return;
            }
        }
        (self.current, self.repeat_from) = (None, None);
        self.daemon.choose(nodes, draws, chosen);
    }

    /// The choices of `node` in the step under way: those listed, and then `sampled` ones.
    pub(super) fn choices<'a>(&'a mut self, node: NodeId, sampled: &'a mut SampledChoices) -> impl Choices {
        let step = self.current.map_or(&[][..], |step| &self.steps[step]);
        let turn = turn_of(node, step);
        let (privilege, coins) = turn.map_or((None, &[][..]), |turn| (turn.privilege, &turn.coins));
        Listed { step, privilege, coins: coins.iter(), sampled, misses: &mut self.misses }
    }
}

fn turn_of(node: NodeId, step: &[(NodeId, ListedMove)]) -> Option<&ListedMove> {
    step.binary_search_by_key(&node, |(node, _)| *node).ok().map(|index| &step[index].1)
}

struct Listed<'a> {
    step: &'a [(NodeId, ListedMove)],
    privilege: Option<u32>,
    coins: std::slice::Iter<'a, u32>,
    sampled: &'a mut SampledChoices,
    misses: &'a mut u64,
}

impl Listed<'_> {
    fn or_sampled(&mut self, listed: Option<u32>, count: u32) -> u32 {
        *self.misses += u64::from(listed >= Some(count));
        listed.filter(|&value| value < count).unwrap_or_else(|| self.sampled.uniform(count))
    }
}

impl Choices for Listed<'_> {
    fn privilege(&mut self, count: u32) -> u32 {
        self.or_sampled(self.privilege, count)
    }

    fn uniform(&mut self, count: u32) -> u32 {
        let listed = self.coins.next().copied();
        self.or_sampled(listed, count)
    }

    fn step_bit(&mut self, node: NodeId) -> bool {
        let listed = turn_of(node, self.step).and_then(|turn| turn.bit);
        listed.map_or_else(|| self.sampled.step_bit(node), |bit| bit == 1)
    }
}
