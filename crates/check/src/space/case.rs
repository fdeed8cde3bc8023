//! Turns a path through the space into a run that names its movers and draws.

use super::{Path, Space, Steps, hashed::named_steps, steps::Outcome};
use crate::{Case, Step, Unfinished, rows::Id};

impl Space<'_> {
    /// If the path ends where it was after `loops_from` steps, the run repeats for ever.
    pub fn case(&mut self, (start, path): &Path, loops_from: Option<usize>) -> Result<Case, Unfinished> {
        let (mut id, mut hops, mut steps) = (*start, Vec::new(), Steps::default());
        for &index in path {
            self.expand(id, &mut steps)?;
            hops.push((index, steps.outcomes[index]));
            id = steps.outcomes[index].to;
        }
        let (way_in, lap) = hops.split_at(loops_from.unwrap_or(hops.len()));
        let mut case = Case { start: self.row(*start), ..Case::default() };
        let mut here = self.follow(self.unfolded(*start), way_in, &mut case.steps)?;
        // A lap can end on a rotation of its start. It is then run again, until it really comes round.
        let mut lap_starts = Vec::new();
        while loops_from.is_some() && case.loops_from.is_none() {
            lap_starts.push((here, case.steps.len()));
            here = self.follow(here, lap, &mut case.steps)?;
            case.loops_from = lap_starts.iter().find(|(id, _)| *id == here).map(|&(_, step)| step);
        }
        Ok(case)
    }

    /// The same for the index of each outcome from an unfolded configuration.
    pub fn unfolded_case(&mut self, mut here: Id, path: &[usize]) -> Result<Case, Unfinished> {
        let (mut case, mut steps) =
            (Case { start: self.unfolded_row(here), ..Case::default() }, Steps::default());
        for &index in path {
            self.expand_unfolded(here, &mut steps)?;
            case.steps.push(self.name(here, &steps, index)?);
            here = steps.outcomes[index].to;
        }
        Ok(case)
    }

    /// Tables have forgotten the draws, so an outcome of `steps` is found again among those of the rules themselves.
    fn name(&mut self, here: Id, steps: &Steps, index: usize) -> Result<Step, Unfinished> {
        let [from, to] = [here, steps.outcomes[index].to].map(|id| self.unfolded_row(id));
        let (again, mut named) = named_steps(self.machine, &from)?;
        let is_it =
            |other: usize, _: &Outcome| named[other].0 == to && again.movers(other) == steps.movers(index);
        Ok(named.swap_remove(pick(&again, index, is_it)?).1)
    }

    /// Takes steps like `hops` from an unfolded configuration, and says where they lead.
    fn follow(
        &mut self,
        mut here: Id,
        hops: &[(usize, Outcome)],
        run: &mut Vec<Step>,
    ) -> Result<Id, Unfinished> {
        let mut steps = Steps::default();
        for &(index, hop) in hops {
            self.expand_unfolded(here, &mut steps)?;
            let index =
                pick(&steps, index, |_, made| self.folded(made.to) == hop.to && made.moves == hop.moves)?;
            let there = steps.outcomes[index].to;
            run.push(self.name(here, &steps, index)?);
            here = there;
        }
        Ok(here)
    }
}

/// The index of an outcome that `fits`: `likely` if that one does.
fn pick(steps: &Steps, likely: usize, fits: impl Fn(usize, &Outcome) -> bool) -> Result<usize, Unfinished> {
    let mut in_turn = [likely].into_iter().chain(0..steps.outcomes.len());
    let found = in_turn.find(|&index| steps.outcomes.get(index).is_some_and(|made| fits(index, made)));
    found.ok_or_else(|| Unfinished::Failed("the rules gave two answers for one configuration".to_owned()))
}
