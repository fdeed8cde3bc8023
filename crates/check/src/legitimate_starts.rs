//! Every configuration in which `start: legitimate` can put a trial.
//!
//! A trial takes the protocol's first guess, and runs a central daemon from there. This follows all such runs.

use std::collections::{BTreeMap, BTreeSet};

use faultgap_kernel::Key;
use faultgap_rules::random_rooting;

use crate::{
    Adversary, Limits, MOST_NODES, Machine, Unfinished, Watch,
    space::{Id, Space, Steps},
};

/// This many guesses for each node miss one of the roots with a chance below e^-50.
const GUESSES: u64 = 50;
/// The configurations on the way to a start that are followed.
const MOST_STATES: u64 = 100_000;

#[derive(Clone, Debug, Default)]
pub struct LegitimateStarts {
    pub rows: Vec<Vec<i64>>,
    /// No trial has another.
    pub are_all: bool,
    /// Some run of the daemon never gets to one.
    pub may_fail: bool,
    /// As [`Answer::work`](crate::Answer::work) counts it.
    pub work: u64,
}

impl LegitimateStarts {
    pub fn of(mut machine: Machine, watch: Watch) -> Result<Self, Unfinished> {
        if machine.graph().node_count() > MOST_NODES {
            return Ok(Self::default());
        }
        let (guesses, are_all) = guesses(&machine);
        machine.health()?;
        machine.adversary = Adversary::Central;
        let mut found = Self { are_all, ..Self::default() };
        let limits = Limits { states: MOST_STATES, transitions: u64::MAX };
        match found.follow(&mut Space::empty(&mut machine, limits, watch), &guesses) {
            Err(Unfinished::RanOut(_)) => found.are_all = false,
            done => done?,
        }
        found.rows.iter_mut().for_each(|row| machine.forget_turn(row));
        found.rows.sort_unstable();
        found.rows.dedup();
        machine.health().map(|()| Self { work: machine.loads, ..found })
    }

    /// Depth first, so that some starts are found even if the limit is reached.
    fn follow(&mut self, space: &mut Space, guesses: &BTreeSet<Vec<i64>>) -> Result<(), Unfinished> {
        let mut pending = guesses.iter().map(|row| space.number(row)).collect::<Result<Vec<_>, _>>()?;
        let (mut sources, mut ends) = (vec![Vec::new(); space.len()], Vec::new());
        let mut steps = Steps::default();
        while let Some(id) = pending.pop() {
            let legitimacy = space.legitimacy(id);
            if legitimacy.settled || (legitimacy.legitimate && !space.machine.silent) {
                self.rows.push(space.row(id));
                ends.push(id);
                continue;
            }
            space.expand(id, &mut steps)?;
            self.may_fail |= steps.outcomes.is_empty();
            pending.extend(sources.len() as Id..space.len() as Id);
            sources.resize(space.len(), Vec::new());
            steps.outcomes.iter().for_each(|outcome| sources[outcome.to as usize].push(id));
        }
        let mut leads_to_an_end = vec![false; sources.len()];
        while let Some(id) = ends.pop() {
            if !std::mem::replace(&mut leads_to_an_end[id as usize], true) {
                ends.append(&mut sources[id as usize]);
            }
        }
        self.may_fail |= leads_to_an_end.contains(&false);
        Ok(())
    }
}

/// The first guesses, and whether they are all: that is so if a root is all that they draw, as in any script.
fn guesses(machine: &Machine) -> (BTreeSet<Vec<i64>>, bool) {
    let (graph, mut by_root) = (machine.graph(), BTreeMap::<_, BTreeSet<_>>::new());
    for key in (0..GUESSES * u64::from(graph.node_count())).map(|number| Key::new(number, 0)) {
        let mut row = machine.evaluator.first_guess(key);
        row.resize(machine.slots.len(), 0);
        by_root.entry(random_rooting(graph, key).order[0]).or_default().insert(row);
    }
    let are_all = by_root.values().all(|rows| rows.len() == 1);
    (by_root.into_values().flatten().collect(), are_all)
}
