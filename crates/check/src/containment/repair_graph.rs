//! What can follow a fault, kept as a graph, for the measures that depend on a run's past.

use foldhash::HashMap;

use crate::{
    Limit, Measure, Unfinished,
    space::{Detail, Id, Path, Space, Steps, members},
};

#[derive(Clone, Default)]
struct Place {
    edges: std::ops::Range<usize>,
    legitimate: bool,
    output_ok: bool,
}

#[derive(Default)]
pub struct RepairGraph {
    places: Vec<Place>,
    edges: Vec<(Id, Detail)>,
}

/// A run so far: where it is, and what the measure must remember of it.
#[derive(Clone, Copy)]
struct Run {
    id: Id,
    nodes: u64,
    count: u32,
    /// The run that it extends, and by which outcome.
    came_by: Option<(u32, u32)>,
}

impl RepairGraph {
    /// Keeps a configuration's steps, of which a settled one has none.
    pub fn keep(&mut self, space: &mut Space, id: Id, steps: &Steps) -> Result<(), Unfinished> {
        space.machine.load(&space.row(id));
        let (legitimate, output_ok) = space.machine.evaluator.verdicts();
        let first = self.edges.len();
        self.edges.extend(steps.outcomes.iter().map(|outcome| outcome.to).zip(steps.details.iter().copied()));
        self.places.resize(space.len(), Place::default());
        self.places[id as usize] = Place { edges: first..self.edges.len(), legitimate, output_ok };
        if self.edges.len() as u64 > space.limits.states {
            Err(Unfinished::RanOut(Limit::States))
        } else {
            Ok(())
        }
    }

    /// The largest value of a measure over the runs from `starts`, and a path that has it with its end. `hops` are each node's
    /// from the victims. Any measure but a spread needs every run to end.
    pub fn largest(
        &self,
        space: &mut Space,
        measure: Measure,
        starts: &[Id],
        hops: &[u32],
    ) -> Result<(u64, Path, Id), Unfinished> {
        let mut runs: Vec<Run> =
            starts.iter().map(|&id| Run { id, nodes: 0, count: 0, came_by: None }).collect();
        let mut counts = HashMap::<(Id, u64), u32>::default();
        let (mut best, mut next) = ((0, 0), 0);
        while let Some(&run) = runs.get(next) {
            let place = &self.places[run.id as usize];
            let value = match measure {
                Measure::Number(_) => run.nodes.count_ones(),
                Measure::StabilizationTime => (run.count + 1) * u32::from(!place.legitimate),
                Measure::ContainmentTime => (run.count + 1) * u32::from(!place.output_ok),
                _ => run.count,
            };
            best = if value > best.0 { (value, next) } else { best };
            for (outcome, &(id, detail)) in (0..).zip(&self.edges[place.edges.clone()]) {
                let (nodes, count) = match measure {
                    Measure::Number(role) => (run.nodes | detail.changed[role as usize], 0),
                    Measure::Radius(role) => {
                        let changed = members(detail.changed[role as usize]);
                        (0, changed.map(|node| hops[node as usize]).fold(run.count, u32::max))
                    }
                    // Here `count` is the steps of the repair that is under way.
                    _ => (0, if place.legitimate { 0 } else { run.count + 1 }),
                };
                if counts.get(&(id, nodes)).is_none_or(|&known| known < count) {
                    counts.insert((id, nodes), count);
                    runs.push(Run { id, nodes, count, came_by: Some((next as u32, outcome)) });
                }
            }
            space.spend(place.edges.len() as u64)?;
            if runs.len() as u64 > space.limits.states {
                return Err(Unfinished::RanOut(Limit::States));
            }
            next += 1;
        }
        let (mut run, mut outcomes) = (runs[best.1], Vec::new());
        while let Some((earlier, outcome)) = run.came_by {
            outcomes.push(outcome as usize);
            run = runs[earlier as usize];
        }
        outcomes.reverse();
        Ok((best.0.into(), (run.id, outcomes), runs[best.1].id))
    }
}
