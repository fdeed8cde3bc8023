//! Where a daemon can keep a run for ever, whatever the coins.
//!
//! An *end component* is a set of configurations with some of their actions, such that those actions never lead out
//! of it and lead from each member to every other. A weakly fair daemon can stay in one if each node moves in one of
//! its actions, or is disabled in one of its members. A larger component only makes that easier.

use std::{collections::VecDeque, ops::Range};

use crate::{
    Fairness, Limit, Unfinished,
    space::{Id, Nodes, Path, Space, Steps},
};

const NONE: u32 = u32::MAX;

/// An action none of whose outcomes leaves the subgraph.
struct Stay {
    movers: Nodes,
    /// The nodes for which it is ruled out.
    barred: Nodes,
    /// The index of its first outcome, among all those of its configuration.
    first_outcome: u32,
    /// Where its part of `targets` ends.
    end: u32,
}

/// Some configurations, with the actions that stay among them.
pub struct Subgraph<'a> {
    members: &'a [Id],
    fairness: Fairness,
    enabled: Vec<Nodes>,
    /// For each member, where its part of `stays` ends.
    ends: Vec<u32>,
    stays: Vec<Stay>,
    /// Places among the members.
    targets: Vec<u32>,
}

fn span(ends: impl Fn(usize) -> u32, index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, &ends) as usize..ends(index) as usize
}

impl<'a> Subgraph<'a> {
    /// `place` finds a configuration among the `members`. `bars` gives the nodes for which a step is ruled out.
    pub fn new(
        space: &mut Space,
        members: &'a [Id],
        place: impl Fn(Id) -> Option<usize>,
        mut bars: impl FnMut(&mut Space, Id, Id) -> Nodes,
    ) -> Result<Self, Unfinished> {
        let fairness = space.machine.fairness;
        let mut subgraph = Self {
            members,
            fairness,
            enabled: Vec::new(),
            ends: Vec::new(),
            stays: Vec::new(),
            targets: Vec::new(),
        };
        let mut steps = Steps::default();
        for &member in members {
            space.expand(member, &mut steps)?;
            for (action, outcomes) in
                steps.each().filter(|(_, all)| all.iter().all(|one| place(one.to).is_some()))
            {
                subgraph
                    .targets
                    .extend(outcomes.iter().filter_map(|one| place(one.to)).map(|place| place as u32));
                subgraph.stays.push(Stay {
                    movers: action.movers,
                    barred: outcomes.iter().fold(0, |barred, one| barred | bars(space, member, one.to)),
                    first_outcome: action.end - outcomes.len() as u32,
                    end: subgraph.targets.len() as u32,
                });
            }
            subgraph.enabled.push(steps.enabled);
            subgraph.ends.push(subgraph.stays.len() as u32);
            // An outcome takes about as much memory as a state.
            if subgraph.targets.len() as u64 > (space.limits.states * 4).min(1 << 31) {
                return Err(Unfinished::RanOut(Limit::States));
            }
        }
        space.machine.health().map(|()| subgraph)
    }

    fn stays_of(&self, place: u32) -> Range<usize> {
        span(|place| self.ends[place], place as usize)
    }

    fn targets_of(&self, stay: usize) -> &[u32] {
        &self.targets[span(|stay| self.stays[stay].end, stay)]
    }

    /// A lap that the daemon can repeat for ever, by no step that is ruled out for one of `nodes`.
    pub fn lap(&self, nodes: Nodes) -> Option<Path> {
        let mut is_open: Vec<bool> = self.stays.iter().map(|stay| stay.barred & nodes == 0).collect();
        let places = 0..self.members.len() as u32;
        let components = loop {
            let (components, mut has_shrunk) = (self.components(&is_open), false);
            for (place, stay) in
                places.clone().flat_map(|place| self.stays_of(place).map(move |stay| (place, stay)))
            {
                let leaves = |&target: &u32| components[target as usize] != components[place as usize];
                if is_open[stay] && self.targets_of(stay).iter().any(leaves) {
                    // Without coins, an action between components is on no cycle, so closing it splits none.
                    (is_open[stay], has_shrunk) = (false, has_shrunk || self.targets_of(stay).len() > 1);
                }
            }
            if !has_shrunk {
                break components;
            }
        };
        // For each component that has an action, the nodes that are always enabled in it and never move.
        let mut neglected = vec![None; self.members.len()];
        for place in places.clone() {
            for stay in self.stays_of(place).filter(|&stay| is_open[stay]) {
                *neglected[components[place as usize] as usize].get_or_insert(Nodes::MAX) &=
                    self.enabled[place as usize] & !self.stays[stay].movers;
            }
        }
        let is_fit = |nodes| nodes == 0 || self.fairness == Fairness::None;
        let start = places
            .into_iter()
            .find(|&place| neglected[components[place as usize] as usize].is_some_and(is_fit))?;
        Some((self.members[start as usize], self.tour(start, &is_open)))
    }

    /// Takes shortest ways to serve one more node until all have been, and then comes home.
    fn tour(&self, start: u32, is_open: &[bool]) -> Vec<usize> {
        let mut owed = if self.fairness == Fairness::Weak { self.enabled[start as usize] } else { 0 };
        let (mut here, mut outcomes) = (start, Vec::new());
        while outcomes.is_empty() || owed != 0 || here != start {
            let still_owed =
                |stay: usize, target: u32| owed & !self.stays[stay].movers & self.enabled[target as usize];
            let (mut queue, mut came_by) = (VecDeque::from([here]), vec![None; self.members.len()]);
            let (mut last, end, left) = 'search: loop {
                let place = queue.pop_front().expect("an end component is connected");
                for stay in self.stays_of(place).filter(|&stay| is_open[stay]) {
                    for (outcome, &target) in (self.stays[stay].first_outcome..).zip(self.targets_of(stay)) {
                        if still_owed(stay, target) != owed || (owed == 0 && target == start) {
                            break 'search (Some((place, outcome)), target, still_owed(stay, target));
                        } else if target != here && came_by[target as usize].is_none() {
                            came_by[target as usize] = Some((place, outcome));
                            queue.push_back(target);
                        }
                    }
                }
            };
            let first = outcomes.len();
            while let Some((place, outcome)) = last {
                outcomes.push(outcome as usize);
                last = came_by[place as usize];
            }
            outcomes[first..].reverse();
            (here, owed) = (end, left);
        }
        outcomes
    }

    /// For each member, one that stands for its strongly connected component, by Gabow's search along paths.
    fn components(&self, is_open: &[bool]) -> Vec<u32> {
        let successors =
            |place| self.stays_of(place).filter(|&stay| is_open[stay]).flat_map(|stay| self.targets_of(stay));
        let (mut components, mut depths) = (vec![NONE; self.members.len()], vec![NONE; self.members.len()]);
        let (mut open, mut borders, mut frames) = (Vec::new(), Vec::new(), Vec::new());
        for root in 0..self.members.len() as u32 {
            let mut next = Some(root);
            loop {
                match next {
                    Some(place) if depths[place as usize] == NONE => {
                        depths[place as usize] = open.len() as u32;
                        borders.push(open.len() as u32);
                        open.push(place);
                        frames.push((place, successors(place)));
                    }
                    Some(place) if components[place as usize] == NONE => {
                        borders.truncate(borders.partition_point(|&border| border <= depths[place as usize]));
                    }
                    Some(_) => {}
                    None => {
                        let (place, _) = frames.pop().expect("it has just run out of successors");
                        if let Some(border) = borders.pop_if(|border| *border == depths[place as usize]) {
                            open.drain(border as usize..)
                                .for_each(|member| components[member as usize] = place);
                        }
                    }
                }
                let Some((_, successors)) = frames.last_mut() else { break };
                next = successors.next().copied();
            }
        }
        components
    }
}
