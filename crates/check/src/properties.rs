//! Judges a protocol's invariants, step properties and recurring steps, on all that a scenario's runs can reach.
//!
//! These tests see the whole network, and may tell apart what the rules cannot. So no shortcut is taken here: every
//! rotation and every shift of the levels is a configuration of its own.

use std::ops::RangeInclusive;

use faultgap_topology::NodeId;

use crate::{
    Case, Faults, Limit, Machine, Resources, Unfinished,
    analysis::Subgraph,
    containment::strike,
    space::{Id, Nodes, Path, Space, Steps, bit, members},
};

/// Once all levels have drifted off, runs are followed through this many more configurations.
const AFTER_DRIFT: usize = 50_000;

/// Where the runs begin.
#[derive(Clone, Copy)]
pub enum Beginning<'a> {
    /// At any start.
    Anywhere,
    At(&'a [Vec<i64>]),
    /// At these rows, and after any of the faults in whatever they lead to.
    Struck(&'a [Vec<i64>], &'a Faults),
}

#[derive(Clone, Debug)]
pub enum Breach {
    /// The last configuration or step of the case breaks this invariant or step property.
    Invariant(&'static str),
    /// The case goes on for ever, or stops, and the node never again has a step of this name.
    Recurrence(&'static str, NodeId),
}

#[derive(Clone, Debug, Default)]
pub struct Properties {
    /// An invariant is broken by a shortest run.
    pub breach: Option<(Breach, Case)>,
    /// The levels drift for ever, so that only this many configurations were tried.
    pub only_first: Option<u64>,
}

struct Reach<'a> {
    space: Space<'a>,
    /// For each configuration that has been reached, the one before it and the outcome taken, unless runs begin there.
    came_by: Vec<Option<Option<(Id, u32)>>>,
    /// Those configurations, nearest first, and how many of them have been tried.
    order: Vec<Id>,
    tried: usize,
    /// The end of `order`, once the levels have drifted.
    last: Option<usize>,
    /// Beginnings that a fault has made, each with the configuration that it struck and its victims.
    strikes: Vec<(Id, Id, Nodes)>,
}

pub fn properties(beginning: Beginning, resources: Resources) -> Result<Properties, Unfinished> {
    let machine = &mut (resources.machine)();
    if machine.graph().node_count() > Nodes::BITS {
        return Err(Unfinished::TooManyNodes(Nodes::BITS));
    }
    let (rows, faults) = match beginning {
        Beginning::Anywhere => (None, None),
        Beginning::At(rows) => (Some(rows), None),
        Beginning::Struck(rows, faults) => (Some(rows), Some(faults)),
    };
    let near = machine.usual_levels(rows.unwrap_or_default());
    let mut space = match rows {
        None => Space::of_starts(machine, resources)?,
        Some(_) => Space::empty(machine, resources.limits, resources.watch),
    };
    space.unfold(Vec::new());
    let firsts = match rows {
        None => space.starts().map(|(id, _)| id).collect(),
        Some(rows) => rows.iter().map(|row| space.number(row)).collect::<Result<Vec<_>, _>>()?,
    };
    let mut reach =
        Reach { space, came_by: Vec::new(), order: Vec::new(), tried: 0, last: None, strikes: Vec::new() };
    firsts.into_iter().for_each(|id| reach.add(id, None));
    let mut breach = reach.broken_invariant(&near)?;
    if let Some(faults) = faults.filter(|_| breach.is_none()) {
        reach.strike(faults)?;
        breach = reach.broken_invariant(&near)?;
    }
    if breach.is_none() && reach.last.is_none() {
        breach = reach.missed_recurrence()?;
    }
    Ok(Properties { breach, only_first: reach.last.map(|_| reach.tried as u64) })
}

impl Machine {
    /// Loads the row that a step leads to from the one that the evaluator remembers, and gives the nodes that differ.
    fn load_after(&mut self, before: &[i64], after: &[i64]) -> Vec<NodeId> {
        self.load(after);
        self.graph().nodes().filter(|&node| before[self.span(node)] != after[self.span(node)]).collect()
    }
}

impl Reach<'_> {
    fn add(&mut self, id: Id, came_by: Option<(Id, u32)>) {
        self.came_by.resize(self.space.len(), None);
        if self.came_by[id as usize].is_none() {
            self.came_by[id as usize] = Some(came_by);
            self.order.push(id);
        }
    }

    fn strike(&mut self, faults: &Faults) -> Result<(), Unfinished> {
        let rows: Vec<_> = self.order[..self.tried].iter().map(|&id| self.space.row(id)).collect();
        self.last = self.last.map(|_| self.order.len() + AFTER_DRIFT);
        for (victims, struck) in strike(&mut self.space, faults, &rows)?.0 {
            for (id, from) in struck {
                let known = self.order.len();
                self.add(id, None);
                self.strikes.extend((self.order.len() > known).then_some((
                    id,
                    self.order[from as usize],
                    victims,
                )));
            }
        }
        Ok(())
    }

    /// Follows the runs from what has not been tried.
    fn broken_invariant(&mut self, near: &RangeInclusive<i64>) -> Result<Option<(Breach, Case)>, Unfinished> {
        let (mut steps, has_step_properties) =
            (Steps::default(), self.space.machine.evaluator.has_step_properties());
        while let Some(&id) =
            self.order.get(self.tried).filter(|_| self.last.is_none_or(|last| self.tried < last))
        {
            let row = self.space.row(id);
            if self.last.is_none()
                && self.space.machine.levels.exist()
                && self.space.machine.levels.are_beyond(&row, near)
            {
                self.last = Some(self.order.len() + AFTER_DRIFT);
            }
            self.space.expand(id, &mut steps)?;
            self.space.machine.load(&row);
            let mut broken = self.space.machine.evaluator.broken_invariant(None).map(|name| (name, None));
            self.space.machine.evaluator.remember();
            for (index, outcome) in (0..).zip(&steps.outcomes) {
                self.add(outcome.to, Some((id, index)));
                if has_step_properties && broken.is_none() {
                    let after = self.space.row(outcome.to);
                    let moved = self.space.machine.load_after(&row, &after);
                    broken = self
                        .space
                        .machine
                        .evaluator
                        .broken_invariant(Some(&moved))
                        .map(|name| (name, Some(index)));
                }
            }
            self.space.machine.health()?;
            if let Some((name, step)) = broken {
                let more = Vec::from_iter(step.map(|index| index as usize));
                return Ok(Some((Breach::Invariant(name), self.case((id, more), false)?)));
            } else if self.order.len() as u64 > self.space.limits.states {
                return Err(Unfinished::RanOut(Limit::States));
            }
            self.tried += 1;
            self.space.done += 1;
        }
        Ok(None)
    }

    fn missed_recurrence(&mut self) -> Result<Option<(Breach, Case)>, Unfinished> {
        let names = self.space.machine.evaluator.recurring();
        let mut steps = Steps::default();
        for &id in self.order.clone().iter().filter(|_| !names.is_empty()) {
            self.space.expand(id, &mut steps)?;
            if steps.actions.is_empty() {
                return Ok(Some((Breach::Recurrence(names[0], 0), self.case((id, Vec::new()), false)?)));
            }
        }
        let (order, mut places) = (self.order.clone(), vec![0_u32; self.space.len()]);
        (0..).zip(&order).for_each(|(place, &id)| places[id as usize] = place);
        for (which, name) in names.into_iter().enumerate() {
            let (nodes, mut remembered) = (self.space.machine.graph().nodes(), None);
            let recurs_at = |space: &mut Space, from, to| {
                let (before, after) = (space.row(from), space.row(to));
                if remembered.replace(from) != Some(from) {
                    space.machine.load(&before);
                    space.machine.evaluator.remember();
                }
                let moved = space.machine.load_after(&before, &after);
                nodes
                    .clone()
                    .filter(|&node| space.machine.evaluator.recurs(which, node, &moved))
                    .map(bit)
                    .sum()
            };
            let subgraph =
                Subgraph::new(&mut self.space, &order, |id| Some(places[id as usize] as usize), recurs_at)?;
            if let Some((node, lap)) = nodes.clone().find_map(|node| Some((node, subgraph.lap(bit(node))?))) {
                return Ok(Some((Breach::Recurrence(name, node), self.case(lap, true)?)));
            }
        }
        Ok(None)
    }

    /// A shortest run to where `path` begins, and then that path.
    fn case(&mut self, (end, path): Path, repeats: bool) -> Result<Case, Unfinished> {
        let came_by = |id: Id| self.came_by[id as usize].expect("it has been reached");
        let backwards: Vec<_> = std::iter::successors(came_by(end), |&(id, _)| came_by(id)).collect();
        let start = backwards.last().map_or(end, |&(id, _)| id);
        let outcomes = backwards.iter().rev().map(|&(_, outcome)| outcome as usize).chain(path).collect();
        let case = self.space.case(&(start, outcomes), repeats.then_some(backwards.len()))?;
        let strike = self.strikes.iter().find(|(id, ..)| *id == start);
        Ok(Case {
            fault: strike.map(|&(_, from, victims)| (self.space.row(from), members(victims).collect())),
            ..case
        })
    }
}
