//! How long each configuration can take to settle, worked out one component at a time.

use std::collections::{VecDeque, hash_map::Entry};

use foldhash::HashMap;

use super::{
    components::Component,
    ends::Subgraph,
    equations::Equations,
    records::{Branching, Record, Records, UNBOUNDED},
    rounds::{RoundCounter, Rounds},
};
use crate::{
    Case, Fairness, Unfinished, Worst,
    space::{Id, Nodes, Outcome, Path, Space, Steps},
};

#[derive(Default)]
pub struct Values {
    pub records: Records,
    pub counter: RoundCounter,
    /// The most by which an equation for a mean, and for a largest expectation, is off.
    pub residuals: [f64; 2],
    pub branching: Branching,
    /// The first configuration found that is not settled and has no step.
    pub deadlock: Option<Id>,
    /// The first cycle found that the daemon need never leave.
    lap: Option<Path>,
    /// Some run has rounds without end, so those of other cycles are not worth working out.
    has_endless_rounds: bool,
    equations: Equations,
}

impl Values {
    #[inline]
    pub fn visit(&mut self, space: &mut Space, component: &Component) -> Result<(), Unfinished> {
        self.records.grow(space.len());
        let Some(steps) = component.acyclic else { return self.visit_cycles(space, component) };
        let id = component.members[0];
        let record = if !steps.actions.is_empty() {
            self.note(steps);
            self.records.before(steps, &mut self.counter)
        } else if space.legitimacy(id).settled {
            Record::SETTLED
        } else {
            self.deadlock.get_or_insert(id);
            Record::NEVER
        };
        self.records.set(id, record);
        Ok(())
    }

    #[inline]
    fn note(&mut self, steps: &Steps) {
        self.branching = self.branching.or(Branching::of(steps));
        self.records.allow_for(self.branching);
    }

    fn visit_cycles(&mut self, space: &mut Space, component: &Component) -> Result<(), Unfinished> {
        let members = component.members;
        let mut steps = Steps::default();
        for &member in members {
            if self.branching.has_coins {
                break;
            }
            space.expand(member, &mut steps)?;
            self.note(&steps);
        }
        let is_fair = space.machine.fairness == Fairness::Weak;
        let neglected = if self.has_endless_rounds && !is_fair { None } else { neglected(space, component)? };
        let rounds = match &neglected {
            Some(neglected) if !self.has_endless_rounds => {
                self.rounds_of_cycles(space, component, neglected)?
            }
            _ => Vec::new(),
        };
        self.has_endless_rounds |= rounds.is_empty();
        let moves = if let [only] = *members { self.moves_of_retries(space, only)? } else { UNBOUNDED };
        for (place, &member) in members.iter().enumerate() {
            let rounds = rounds.get(place).copied().unwrap_or(Rounds::UNBOUNDED);
            self.records.set(member, Record { rounds, moves, ..Record::NEVER });
        }

        let mut equations = std::mem::take(&mut self.equations);
        for uniform in [false, true] {
            let outside = |id| if uniform { self.records.mean(id) } else { self.records.expected(id) };
            let has_choices = equations
                .set_up(space, members, uniform, |id| component.place(id).ok_or_else(|| outside(id)))?;
            self.branching.has_choices |= has_choices;
            let is_trap = equations.has_trap();
            if is_trap && !uniform && self.lap.is_none() && (!is_fair || neglected.is_none()) {
                self.lap = Subgraph::new(space, members, |id| component.place(id), |_, _, _| 0)?.lap(0);
            }
            if !is_trap && !equations.leads_to_infinity() {
                let (values, residual) = equations.solve(space)?;
                // A daemon with no choice is both the worst and the uniform one.
                let [is_mean, is_expected] = [uniform || !self.branching.has_choices, !uniform];
                for (&id, &value) in members.iter().zip(&values) {
                    let old = self.records.get(id);
                    let mean = if is_mean { value } else { old.mean };
                    self.records.set(
                        id,
                        Record { mean, expected: if is_expected { value } else { old.expected }, ..old },
                    );
                }
                for (off_by, _) in
                    self.residuals.iter_mut().zip([is_mean, is_expected]).filter(|(_, is_set)| *is_set)
                {
                    *off_by = off_by.max(residual);
                }
            }
            if !self.branching.has_choices {
                break;
            }
        }
        self.equations = equations;
        Ok(())
    }

    /// A run can tour the members and so serve every node but the `neglected`, which alone can lag. What it can do
    /// from one member, it can do from all. Empty if no run leaves.
    fn rounds_of_cycles(
        &mut self,
        space: &mut Space,
        component: &Component,
        neglected: &[Nodes],
    ) -> Result<Vec<Rounds>, Unfinished> {
        let (mut rounds, mut steps, mut has_changed) = (vec![None; neglected.len()], Steps::default(), true);
        while std::mem::take(&mut has_changed) {
            for (place, (&member, &waiting)) in component.members.iter().zip(neglected).enumerate() {
                space.expand(member, &mut steps)?;
                let after = |id| {
                    component.place(id).map_or_else(|| Some(self.records.rounds(id)), |place| rounds[place])
                };
                self.counter.begin();
                self.counter.add(&steps, waiting, after);
                let found = (!self.counter.is_empty()).then(|| self.counter.end(waiting));
                has_changed |= std::mem::replace(&mut rounds[place], found) != found;
            }
        }
        Ok(rounds.into_iter().flatten().collect())
    }

    /// A coin that changes nothing is no move. So where that is the only cycle, the moves still have a bound.
    fn moves_of_retries(&mut self, space: &mut Space, id: Id) -> Result<u32, Unfinished> {
        let mut steps = Steps::default();
        space.expand(id, &mut steps)?;
        self.note(&steps);
        let (staying, leaving): (Vec<Outcome>, Vec<Outcome>) =
            steps.outcomes.iter().partition(|made| made.to == id);
        let can_stay = steps.each().any(|(_, all)| all.iter().all(|made| made.to == id));
        if can_stay || staying.iter().any(|made| made.moves > 0) {
            return Ok(UNBOUNDED);
        }
        let moves = leaving.iter().map(|made| self.records.moves(made.to).saturating_add(made.moves));
        Ok(moves.fold(0, u32::max).min(UNBOUNDED))
    }

    pub fn expected(&self, id: Id) -> f64 {
        self.records.expected(id)
    }

    /// At least the expected steps from any configuration, under the daemon of a trial.
    pub fn most_mean(&self, space: &Space) -> f64 {
        let is_uniform = space.machine.adversary.is_uniform_in_trials();
        let mean = |id| if is_uniform { self.records.mean(id) } else { self.expected(id) };
        (0..space.len() as Id).map(mean).fold(0.0, f64::max)
    }

    /// The most steps or moves, if there is a bound.
    #[inline]
    pub fn most(&self, id: Id, of_moves: bool) -> Option<u64> {
        let count = if of_moves { self.records.moves(id) } else { self.records.steps(id) };
        (count != UNBOUNDED).then_some(count.into())
    }

    #[inline]
    pub fn most_rounds(&mut self, id: Id) -> Option<u64> {
        self.counter.count(self.records.rounds(id))
    }

    /// The longest run from `start`. If there is no bound, a run that never settles.
    pub fn longest(&self, space: &mut Space, start: Id, of_moves: bool) -> Result<Worst, Unfinished> {
        let case = self.finish(space, (start, Vec::new()), start, of_moves)?;
        Ok(Worst { value: self.most(start, of_moves), case })
    }

    /// The same for rounds.
    pub fn longest_in_rounds(&mut self, space: &mut Space, start: Id) -> Result<Worst, Unfinished> {
        match self.most_rounds(start).filter(|_| space.machine.graph().node_count() <= Nodes::BITS) {
            None => self.longest(space, start, false).map(|worst| Worst { value: None, ..worst }),
            value => {
                Ok(Worst { value, case: self.counter.longest(space, start, |id| self.records.rounds(id))? })
            }
        }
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
        while !space.legitimacy(id).settled && !seen.contains_key(&id) {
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
        self.lap.as_ref().map(|lap| space.case(lap, Some(0))).transpose()
    }

    /// A shortest run from one of `starts` into that cycle, and where it starts.
    pub fn cycle_after(&self, space: &mut Space, starts: Vec<Id>) -> Result<Option<(Id, Case)>, Unfinished> {
        let Some((entrance, lap)) = self.lap.clone() else { return Ok(None) };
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
}

/// The nodes that are enabled throughout a component and move in no step within it, if there are any. They are given
/// for each member, since each may stand for another rotation.
pub fn neglected(space: &mut Space, component: &Component) -> Result<Option<Vec<Nodes>>, Unfinished> {
    let (mut neglected, mut steps, mut has_changed) =
        (vec![Nodes::MAX; component.members.len()], Steps::default(), true);
    while std::mem::take(&mut has_changed) {
        for (place, &member) in component.members.iter().enumerate() {
            space.expand(member, &mut steps)?;
            let inside = steps
                .outcomes
                .iter()
                .enumerate()
                .filter_map(|(index, made)| Some((index, component.place(made.to)?)));
            let kept = inside.fold(steps.enabled, |kept, (index, next)| {
                kept & !steps.movers(index) & steps.unfold(index, neglected[next])
            });
            if kept == 0 {
                return Ok(None);
            }
            has_changed |= std::mem::replace(&mut neglected[place], kept) != kept;
        }
    }
    Ok(Some(neglected))
}
