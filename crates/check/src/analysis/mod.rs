//! Whether a protocol stabilizes from every start, and how long it can take.

mod acyclic;
mod components;
mod ends;
mod equations;
mod records;
mod rounds;
mod starts;
mod tokens;
mod values;
mod within;

pub(crate) use components::Components;
pub(crate) use ends::Subgraph;
use serde::Serialize;
use starts::Starts;
pub use tokens::Tokens;
pub(crate) use values::Values;

use crate::{
    Case, Fairness, Machine, Resources, Unfinished, Worst,
    space::{Id, Space, Steps},
};

/// A relative error that covers rounding.
const ROUNDING: f64 = 1e-11;
/// An expectation whose relative error may be above this counts as unknown.
const USELESS: f64 = 1e-3;

/// From the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// Closure, and every run settles.
    Deterministic,
    /// Closure, and runs settle with probability 1 under every daemon.
    Probabilistic,
    /// Closure, and from every configuration some run settles.
    Weak,
    /// No closure, but every run is legitimate from some point on.
    Pseudo,
    None,
}

/// Why a protocol does not stabilize.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Flaw {
    /// No node is enabled in a configuration that is not legitimate, or in a protocol that must not fall silent.
    Deadlock,
    Cycle,
    /// A step leads out of the legitimate configurations.
    Closure,
}

/// The true value is within `error` of `value`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
}

impl Estimate {
    /// Each step costs 1. So if no equation is off by more than r, dividing the values by 1 - r satisfies them
    /// all from above, and dividing by 1 + r from below.
    fn new(value: f64, residual: f64) -> Option<Self> {
        let relative = residual / (1.0 - residual) + ROUNDING;
        (value.is_finite() && residual < USELESS).then_some(Self { value, error: value * relative })
    }
}

/// The counts and verdicts of a check.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Census {
    /// The starts, and those of them that are settled.
    pub configurations: u64,
    pub legitimate: u64,
    /// All that were reached.
    pub explored: u64,
    /// The steps from those, counting each set of movers and choices.
    pub transitions: u64,
    pub closure: bool,
    /// With probability 1, under every daemon.
    pub converges: bool,
    pub deadlock: bool,
    pub randomized: bool,
    pub class: Class,
}

impl Census {
    /// Its verdicts alone.
    pub fn uncounted(self) -> Self {
        Self { configurations: 0, legitimate: 0, explored: 0, transitions: 0, ..self }
    }

    /// For two networks together: counts are summed, and verdicts are the worse.
    pub fn merge(self, other: Self) -> Self {
        Self {
            configurations: self.configurations + other.configurations,
            legitimate: self.legitimate + other.legitimate,
            explored: self.explored + other.explored,
            transitions: self.transitions + other.transitions,
            closure: self.closure && other.closure,
            converges: self.converges && other.converges,
            deadlock: self.deadlock || other.deadlock,
            randomized: self.randomized || other.randomized,
            class: self.class.max(other.class),
        }
    }
}

/// The chance of settling within some steps.
#[derive(Clone, Copy, Debug)]
pub struct Within {
    pub steps: u64,
    /// Of not doing so, from a random start under a uniform daemon.
    pub miss: Option<f64>,
    /// The same from the worst start under the worst daemon.
    pub worst_miss: f64,
}

#[derive(Clone, Debug)]
pub struct Stabilization {
    pub census: Census,
    pub worst_steps: Worst,
    pub worst_moves: Worst,
    pub worst_rounds: Worst,
    pub within: Option<Within>,
    /// At least the expected steps from any configuration, under the daemon of a trial.
    pub most_mean_steps: f64,
    /// For a randomized protocol that converges.
    pub max_expected_steps: Option<Estimate>,
    /// From a random start, under a uniform daemon.
    pub mean_steps: Option<Estimate>,
    pub tokens: Option<Tokens>,
    pub flaw: Option<(Flaw, Case)>,
    /// As [`Answer::work`](crate::Answer::work) counts it. Threads have no say in it.
    pub(crate) work: u64,
}

pub fn stabilization(
    machine: &mut Machine,
    within: Option<u64>,
    resources: Resources,
) -> Result<Stabilization, Unfinished> {
    let is_fair = machine.fairness == Fairness::Weak;
    let space = &mut Space::of_starts(machine, resources)?;
    if is_fair {
        // Who has been served is just what rotations forget.
        space.unfold(Vec::new());
    }
    let (mut values, settled, escape) = explore(space, resources)?;
    let (explored, transitions) = (space.done, space.transitions);
    debug_assert!((0..space.len() as Id).all(|id| values.records.is_known(id) == space.allows(id)));
    space.test_merged_shifts()?;

    let Starts { configurations, legitimate, mean, expected, longest, miss, worst_miss } =
        Starts::of(space, &mut values, within)?;
    let flaw = match (values.deadlock, values.cycle(space)?, escape) {
        (Some(id), ..) => Some((Flaw::Deadlock, space.case(&(id, Vec::new()), None)?)),
        (_, Some(cycle), _) => Some((Flaw::Cycle, cycle)),
        (.., Some((id, outcome))) => Some((Flaw::Closure, space.case(&(id, vec![outcome]), None)?)),
        _ => None,
    };
    let (closure, converges) = (escape.is_none(), !matches!(flaw, Some((Flaw::Deadlock | Flaw::Cycle, _))));
    let worst_steps = values.longest(space, longest[0], false)?;
    let worst_rounds = values.longest_in_rounds(space, longest[2])?;
    // A fair run that never settles has rounds without end.
    let always_settles = if is_fair { &worst_rounds } else { &worst_steps }.value.is_some();
    let class = match closure {
        true if converges && always_settles => Class::Deterministic,
        true if converges => Class::Probabilistic,
        true if mean.is_finite() && values.deadlock.is_none() => Class::Weak,
        false if converges && leaves_finitely_often(space)? => Class::Pseudo,
        _ => Class::None,
    };
    let max_expected_steps =
        Estimate::new(expected, values.residuals[1]).filter(|_| values.branching.has_coins);
    if values.branching.has_coins && converges && !is_fair && max_expected_steps.is_none() {
        return Err(Unfinished::Failed("the expected times are too long to work out".to_owned()));
    }
    let worst_moves = values.longest(space, longest[1], true)?;
    assert!(
        worst_steps.value.is_none_or(
            |steps| worst_steps.case.steps.len() as u64 == steps && worst_rounds.value <= Some(steps)
        ),
        "the longest run has as many steps as were counted, and no run has more rounds"
    );
    let (deadlock, randomized) = (values.deadlock.is_some(), values.branching.has_coins);
    let is_uniform = space.machine.adversary.is_uniform_in_trials();
    let mean_steps = Estimate::new(mean, values.residuals[0]).filter(|_| is_uniform);
    let most_mean_steps = worst_steps.value.map_or_else(|| values.most_mean(space), |steps| steps as f64);
    drop(values);
    let circulates = closure && !deadlock && !space.machine.silent;
    Ok(Stabilization {
        census: Census {
            configurations,
            legitimate,
            explored,
            transitions,
            closure,
            converges,
            deadlock,
            randomized,
            class,
        },
        worst_steps,
        worst_moves,
        worst_rounds,
        within: within.map(|steps| Within { steps, miss: is_uniform.then_some(miss), worst_miss }),
        work: transitions / 16 + if space.is_dense() { 0 } else { 2 * explored },
        most_mean_steps,
        max_expected_steps,
        mean_steps,
        tokens: if circulates { tokens::tokens(space, settled)? } else { None },
        flaw,
    })
}

/// The values of all configurations, those that are settled, and a step that breaks closure.
type Explored = (Values, Vec<Id>, Option<(Id, usize)>);

fn explore(space: &mut Space, resources: Resources) -> Result<Explored, Unfinished> {
    let (mut values, mut components) = (Values::default(), Components::new(false));
    let (mut settled, mut escape, mut steps) = (Vec::new(), None, Steps::default());
    let is_filled = acyclic::fill(space, &mut values, resources)?;
    let (starts, mut first) = (space.start_count() as Id, 0);
    // Each pass deals with what the legitimate configurations of the last one step to.
    while (first as usize) < space.len() {
        if first > 0 || !is_filled {
            components.skip(space.len(), |id| values.records.is_known(id));
            for root in first..if first == 0 { starts } else { space.len() as Id } {
                components.walk(space, root, |space, component| values.visit(space, component))?;
            }
        }
        let ids = std::mem::replace(&mut first, space.len() as Id)..first;
        let mut legitimate = Vec::from_iter(ids.filter(|&id| space.legitimacy(id).legitimate));
        // Threads have raced to number all but the starts, so those others are taken in the order of their rows.
        let others = legitimate.partition_point(|&id| id < starts);
        legitimate[others..].sort_by_cached_key(|&id| space.row(id));
        for id in legitimate {
            escape = escape.or(space.way_out(id, &mut steps)?);
            if space.legitimacy(id).settled {
                settled.push(id);
                space.count_steps(id, &steps);
            }
        }
    }
    settled.sort_unstable();
    space.machine.health().map(|()| (values, settled, escape))
}

/// Whether no cycle that the daemon may repeat passes through a configuration that is not settled.
fn leaves_finitely_often(space: &mut Space) -> Result<bool, Unfinished> {
    let (mut components, mut holds) = (Components::new(true), true);
    space.done = 0;
    for id in 0..space.len() as Id {
        components.walk(space, id, |space, component| {
            holds &= component.acyclic.is_some()
                || component.members.iter().all(|&id| space.legitimacy(id).settled)
                || (space.machine.fairness == Fairness::Weak
                    && values::neglected(space, component)?.is_some());
            Ok(())
        })?;
    }
    Ok(holds)
}
