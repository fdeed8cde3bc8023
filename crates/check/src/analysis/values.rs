//! How long each configuration can take to settle, worked out one component at a time.

use std::collections::{VecDeque, hash_map::Entry};

use foldhash::{HashMap, HashSet};

use super::{
    components::Component,
    equations::{Equations, larger},
};
use crate::{
    Case, Unfinished, Worst,
    space::{Id, Outcome, Path, Space, Steps},
};

const UNBOUNDED: u32 = u32::MAX;

#[derive(Default)]
pub struct Values {
    /// The most steps.
    steps: Vec<u32>,
    /// The most moves. Empty for as long as each step has been one move.
    moves: Vec<u32>,
    /// The expected steps under a uniform daemon.
    pub mean: Vec<f64>,
    /// The most expected steps under any daemon. Empty for as long as they are just the most steps.
    expected: Vec<f64>,
    /// The most by which an equation for `mean`, and for `expected`, is off.
    pub residuals: [f64; 2],
    pub has_coins: bool,
    has_choices: bool,
    /// The first configuration found that is not settled and has no step.
    pub deadlock: Option<Id>,
    /// The first set found that a daemon need never leave.
    trap: Vec<Id>,
    equations: Equations,
}

impl Values {
    #[inline]
    pub fn visit(&mut self, space: &mut Space, component: &Component) -> Result<(), Unfinished> {
        if self.steps.len() < space.len() {
            self.grow(space);
        }
        let Some(steps) = component.acyclic else { return self.visit_cycles(space, component) };
        let id = component.members[0];
        if steps.actions.is_empty() {
            if !space.standing(id).settled {
                self.deadlock.get_or_insert(id);
                self.never_settles(id);
            }
            return Ok(());
        }
        self.note(steps);
        let (mut most, mut mean, mut total) = (0, 0.0, 0.0);
        for (weight, outcomes) in steps.each() {
            total += weight;
            for outcome in outcomes {
                most = most.max(self.steps[outcome.to as usize]);
                mean += weight * outcome.chance * self.mean[outcome.to as usize];
            }
        }
        let id = id as usize;
        (self.steps[id], self.mean[id]) = (most.saturating_add(1), 1.0 + mean / total);
        if !self.moves.is_empty() {
            let moves =
                steps.outcomes.iter().map(|made| self.moves[made.to as usize].saturating_add(made.moves));
            self.moves[id] = moves.max().unwrap_or(0);
        }
        if !self.expected.is_empty() {
            let sums = steps
                .each()
                .map(|(_, all)| all.iter().map(|one| one.chance * self.expected[one.to as usize]).sum());
            self.expected[id] = 1.0 + sums.fold(0.0, larger);
        }
        Ok(())
    }

    fn grow(&mut self, space: &Space) {
        self.steps.resize(space.len(), 0);
        self.mean.resize(space.len(), 0.0);
        if !self.moves.is_empty() {
            self.moves.resize(space.len(), 0);
        }
        if !self.expected.is_empty() {
            self.expected.resize(space.len(), 0.0);
        }
    }

    #[inline]
    fn note(&mut self, steps: &Steps) {
        self.has_choices |= steps.actions.len() > 1;
        if self.moves.is_empty() && steps.outcomes.iter().any(|outcome| outcome.moves != 1) {
            self.moves = self.steps.clone();
        }
        if !self.has_coins && steps.has_coins() {
            self.has_coins = true;
            self.expected = (0..self.steps.len()).map(|id| self.expected(id as Id)).collect();
        }
    }

    fn never_settles(&mut self, id: Id) {
        let id = id as usize;
        (self.steps[id], self.mean[id]) = (UNBOUNDED, f64::INFINITY);
        self.moves.get_mut(id).into_iter().for_each(|moves| *moves = UNBOUNDED);
        self.expected.get_mut(id).into_iter().for_each(|expected| *expected = f64::INFINITY);
    }

    fn visit_cycles(&mut self, space: &mut Space, component: &Component) -> Result<(), Unfinished> {
        let members = component.members;
        let mut steps = Steps::default();
        for &member in members {
            if self.has_coins {
                break;
            }
            space.expand(member, &mut steps)?;
            self.note(&steps);
        }
        members.iter().for_each(|&member| self.never_settles(member));
        if let [only] = *members {
            self.bound_moves_of_retries(space, only)?;
        }
        let mut equations = std::mem::take(&mut self.equations);
        for uniform in [false, true] {
            let outside = |id| if uniform { self.mean[id as usize] } else { self.expected(id) };
            let has_choices = equations
                .set_up(space, members, uniform, |id| component.place(id).ok_or_else(|| outside(id)))?;
            self.has_choices |= has_choices;
            let mut trapped = vec![true; members.len()];
            equations.trap(&mut trapped);
            if self.trap.is_empty() {
                self.trap
                    .extend(members.iter().zip(&trapped).filter(|(_, inside)| **inside).map(|(id, _)| id));
            }
            if !trapped.contains(&true) && !equations.leads_to_infinity() {
                let (values, residual) = equations.solve(space)?;
                // A daemon with no choice is both the worst and the uniform one.
                let targets =
                    [(&mut self.mean, uniform || !self.has_choices), (&mut self.expected, !uniform)];
                for ((target, wanted), off_by) in targets.into_iter().zip(&mut self.residuals) {
                    if wanted {
                        members.iter().zip(&values).for_each(|(&id, &value)| target[id as usize] = value);
                        *off_by = off_by.max(residual);
                    }
                }
            }
            if !self.has_choices {
                break;
            }
        }
        self.equations = equations;
        Ok(())
    }

    /// A coin that changes nothing is no move. So where that is the only cycle, the moves still have a bound.
    fn bound_moves_of_retries(&mut self, space: &mut Space, id: Id) -> Result<(), Unfinished> {
        let mut steps = Steps::default();
        space.expand(id, &mut steps)?;
        self.note(&steps);
        let (staying, leaving): (Vec<Outcome>, Vec<Outcome>) =
            steps.outcomes.iter().partition(|made| made.to == id);
        let can_stay = steps.each().any(|(_, all)| all.iter().all(|made| made.to == id));
        if !can_stay && staying.iter().all(|made| made.moves == 0) {
            let moves = leaving.iter().map(|made| self.moves[made.to as usize].saturating_add(made.moves));
            self.moves[id as usize] = moves.max().unwrap_or(0);
        }
        Ok(())
    }

    pub fn expected(&self, id: Id) -> f64 {
        let most_steps = || self.most(id, false).map_or(f64::INFINITY, |steps| steps as f64);
        self.expected.get(id as usize).copied().unwrap_or_else(most_steps)
    }

    /// The most steps or moves, if there is a bound.
    #[inline]
    pub fn most(&self, id: Id, of_moves: bool) -> Option<u64> {
        let counts = if of_moves && !self.moves.is_empty() { &self.moves } else { &self.steps };
        Some(counts[id as usize]).filter(|&count| count != UNBOUNDED).map(u64::from)
    }

    /// The longest run from `start`. If there is no bound, a run that never settles.
    pub fn longest(&self, space: &mut Space, start: Id, of_moves: bool) -> Result<Worst, Unfinished> {
        let case = self.finish(space, (start, Vec::new()), start, of_moves)?;
        Ok(Worst { value: self.most(start, of_moves), case })
    }

    /// A path that has led to `id`, and then the longest run from there.
    pub fn finish(
        &self,
        space: &mut Space,
        (start, mut outcomes): Path,
        mut id: Id,
        of_moves: bool,
    ) -> Result<Case, Unfinished> {
        let mut steps = Steps::default();
        let mut seen = HashMap::default();
        while !space.standing(id).settled && !seen.contains_key(&id) {
            seen.insert(id, outcomes.len());
            space.expand(id, &mut steps)?;
            let length = |index: &usize| {
                let outcome = steps.outcomes[*index];
                let rest = self
                    .most(outcome.to, of_moves)
                    .map(|rest| rest + u64::from(outcome.moves) * u64::from(of_moves));
                // A coin that changes nothing leaves as many moves to come, but leads nowhere.
                let is_progress = rest.is_some() && outcome.to != id;
                (rest.unwrap_or(u64::MAX), self.expected(outcome.to).is_infinite(), is_progress)
            };
            let Some(best) = (0..steps.outcomes.len()).max_by_key(length) else {
                seen.clear();
                break;
            };
            outcomes.push(best);
            id = steps.outcomes[best].to;
        }
        space.case(&(start, outcomes), seen.get(&id).copied())
    }

    /// A short cycle that no coin could have left for good, if there is one.
    pub fn cycle(&self, space: &mut Space) -> Result<Option<Case>, Unfinished> {
        self.lap(space)?.map(|lap| space.case(&lap, Some(0))).transpose()
    }

    /// A shortest run from one of `starts` into that cycle, and where it starts.
    pub fn cycle_after(&self, space: &mut Space, starts: Vec<Id>) -> Result<Option<(Id, Case)>, Unfinished> {
        let Some((entrance, lap)) = self.lap(space)? else { return Ok(None) };
        let mut came_by: HashMap<Id, Option<(Id, usize)>> = starts.iter().map(|&id| (id, None)).collect();
        let (mut queue, mut steps) = (VecDeque::from(starts), Steps::default());
        while !came_by.contains_key(&entrance) {
            let Some(id) = queue.pop_front() else { return Ok(None) };
            space.expand(id, &mut steps)?;
            for (index, outcome) in steps.outcomes.iter().enumerate() {
                if let Entry::Vacant(unseen) = came_by.entry(outcome.to) {
                    unseen.insert(Some((id, index)));
                    queue.push_back(outcome.to);
                }
            }
        }
        let backwards: Vec<_> = std::iter::successors(came_by[&entrance], |(id, _)| came_by[id]).collect();
        let start = backwards.last().map_or(entrance, |&(id, _)| id);
        let outcomes = backwards.iter().rev().map(|&(_, outcome)| outcome).chain(lap).collect();
        Ok(Some((start, space.case(&(start, outcomes), Some(backwards.len()))?)))
    }

    fn lap(&self, space: &mut Space) -> Result<Option<Path>, Unfinished> {
        let Some(&first) = self.trap.first() else { return Ok(None) };
        let trap: HashSet<Id> = self.trap.iter().copied().collect();
        let mut steps = Steps::default();
        let mut staying = |space: &mut Space, id| {
            space.expand(id, &mut steps)?;
            let stays = steps.each().flat_map(|(_, all)| {
                std::iter::repeat_n(all.iter().all(|one| trap.contains(&one.to)), all.len())
            });
            let outcomes = steps.outcomes.iter().map(|outcome| outcome.to).enumerate();
            Ok::<Vec<_>, Unfinished>(
                outcomes.zip(stays).filter(|(_, stays)| *stays).map(|(step, _)| step).collect(),
            )
        };
        let (mut start, mut passed) = (first, HashSet::default());
        while passed.insert(start) {
            start = staying(space, start)?[0].1;
        }
        let (mut queue, mut came_by) = (VecDeque::from([start]), HashMap::default());
        while !came_by.contains_key(&start) {
            let id = queue.pop_front().expect("the start is on a cycle");
            for (outcome, to) in staying(space, id)? {
                if let Entry::Vacant(unseen) = came_by.entry(to) {
                    unseen.insert((id, outcome));
                    queue.push_back(to);
                }
            }
        }
        let backwards =
            std::iter::successors(Some(came_by[&start]), |&(id, _)| (id != start).then(|| came_by[&id]));
        let mut outcomes: Vec<usize> = backwards.map(|(_, outcome)| outcome).collect();
        outcomes.reverse();
        Ok(Some((start, outcomes)))
    }
}
