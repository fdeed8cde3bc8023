//! A cell in the checker's terms: its daemon, its faults, and what its rules can do without.

use std::sync::Arc;

use faultgap_campaign::{Cell, Plan};
use faultgap_check::{Adversary, Fairness, Faults, Machine, Unfinished};
use faultgap_kernel::{
    Stage, Time,
    fault::{At, Scope},
};
use faultgap_results::Expectation;
use faultgap_rules::actors::Actors;
use faultgap_rules::{Daemon, Execution, Input, Order, Scheduled, Start};
use faultgap_settings::{Mapping, Problem, Within};
use faultgap_topology::Graph;

/// The replicates whose constants are compared, to test that rules do without them.
const COMPARED_REPLICATES: u64 = 8;
/// The replicates whose own search for a legitimate start is run, to see that it ends within its limits.
const TRIED_STARTS: u64 = 64;
/// The steps that a central daemon gets in which to find a legitimate start.
const MOST_START_STEPS: u64 = 100_000;

/// How the daemon that is checked stands to the cell's execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fidelity {
    Same,
    /// It can do all that the cell's daemon can, and more. So its bounds hold, but its runs prove nothing.
    Superset,
    /// The cell has a transport, whose own state and timing no daemon has.
    StandIn,
}

/// The daemon to check for the cell's execution. `None` for a plain process.
pub fn daemon(cell: &Cell) -> Option<(Adversary, Fidelity)> {
    let daemon = match &cell.setup.execution {
        Execution::Daemon(daemon) => daemon,
        Execution::Transport(_) => return Some((Adversary::Central, Fidelity::StandIn)),
        Execution::Process => return None,
    };
    Some(match daemon {
        Daemon::RoundRobin(Order::Random) | Daemon::Priority(Order::Random) | Daemon::Greedy { .. } => {
            (Adversary::Central, Fidelity::Superset)
        }
        Daemon::Central => (Adversary::Central, Fidelity::Same),
        Daemon::LocallyCentral => (Adversary::LocallyCentral, Fidelity::Same),
        Daemon::Distributed => (Adversary::Distributed, Fidelity::Same),
        Daemon::Synchronous => (Adversary::Synchronous, Fidelity::Same),
        Daemon::RoundRobin(_) => (Adversary::RoundRobin, Fidelity::Same),
        Daemon::Priority(_) => (Adversary::Priority, Fidelity::Same),
        Daemon::Schedule(schedule) => match schedule.daemon {
            Scheduled::Central => (Adversary::Central, Fidelity::Superset),
            Scheduled::Distributed => (Adversary::Distributed, Fidelity::Superset),
            Scheduled::Synchronous => (Adversary::Synchronous, Fidelity::Superset),
        },
    })
}

/// The most nodes on which the handlers of `atomic` have been checked.
const MOST_NODES_OVER_ATOMIC: u32 = 3;

/// Whether the cell's transport runs as it was checked, so that its moves are those of a central daemon.
pub fn is_atomic_as_checked(cell: &Cell, graph: &Graph) -> bool {
    let execution = &cell.setup.execution;
    let spares_the_transport = match &cell.trial.faults[..] {
        [] => cell.setup.start != Start::Random { scope: Scope::Node },
        // Nothing is under way when a silent network is struck.
        [fault] => {
            lone_corruption(cell).is_some()
                && cell.protocol.describe().silent
                && fault.model.corruption().is_some_and(|(_, corruption)| corruption.scope == Scope::State)
        }
        _ => false,
    };
    matches!(execution, Execution::Transport(_))
        && execution.keeps_legitimacy()
        && !execution.has_detector()
        && !cell.trial.links.corrupts()
        && spares_the_transport
        && graph.node_count() <= MOST_NODES_OVER_ATOMIC
}

/// What a strike of the cell's fault can do, if it has just one and that only corrupts.
pub fn corruption(cell: &Cell) -> Option<Faults> {
    corruptions(cell).next().filter(|_| cell.trial.faults.len() == 1)
}

/// The same for each of its faults that only corrupt.
pub fn corruptions(cell: &Cell) -> impl Iterator<Item = Faults> {
    let all = cell.trial.faults.iter().filter_map(|fault| fault.model.corruption());
    all.map(|(victims, corruption)| Faults::new(victims.clone(), corruption))
}

/// The same, if all that happens in a trial is one such strike on a legitimate start.
pub fn lone_corruption(cell: &Cell) -> Option<Faults> {
    corruption(cell)
        .filter(|_| cell.trial.faults[0].schedule.count == Some(1) && cell.setup.start == Start::Legitimate)
}

/// When the runs that are checked begin: at the lone strike, or else at the start.
pub fn beginning(cell: &Cell) -> Time {
    match cell.trial.faults.first().map(|fault| &fault.schedule.at) {
        Some(At::Time(at)) => at.0,
        _ => 0,
    }
}

/// Whether each trial draws the time of the lone strike.
pub fn draws_its_beginning(cell: &Cell) -> bool {
    cell.trial.faults.first().is_some_and(|fault| matches!(fault.schedule.at, At::Drawn(_)))
}

/// Whether the network moves on from its legitimate start before the lone strike comes.
pub fn moves_before_the_strike(cell: &Cell) -> bool {
    (beginning(cell) > 0 || draws_its_beginning(cell)) && !cell.protocol.describe().silent
}

/// One network of a cell, with one replicate's constants.
#[derive(Clone)]
pub struct Instance<'a> {
    pub cell: &'a Cell,
    pub graph: Arc<Graph>,
    pub replicate: u64,
}

impl<'a> Instance<'a> {
    /// That of a trial.
    pub fn of(cell: &'a Cell, replicate: u64) -> Self {
        Self { cell, graph: cell.graph(replicate), replicate }
    }

    pub fn with_replicate(&self, replicate: u64) -> Self {
        Self { replicate, ..self.clone() }
    }

    fn stage(&self) -> Stage {
        self.cell.stage(self.graph.clone(), self.replicate)
    }

    /// The nodes of a process.
    pub fn actors(&self) -> Option<Box<dyn Actors>> {
        self.cell.protocol.actors(&self.stage(), &self.cell.setup)
    }

    /// Refuses an instance of which there can be no machine.
    pub fn try_machine(&self, stage: Option<Stage>, start: &Start) -> Result<Machine, Problem> {
        let (cell, stage) = (self.cell, stage.unwrap_or_else(|| self.stage()));
        let plain =
            || Problem::at("protocol", "a plain process has no rules to check").hint("use `faultgap run`");
        let (evaluator, (adversary, _)) = cell
            .protocol
            .evaluator(&stage, &cell.setup.with_start(start.clone()))
            .zip(daemon(cell))
            .ok_or_else(plain)?;
        let order = match &cell.setup.execution {
            Execution::Daemon(Daemon::RoundRobin(order) | Daemon::Priority(order)) => {
                order.nodes(&self.graph, stage.key).within("execution")?
            }
            _ => Vec::new(),
        };
        let mut machine = Machine::new(evaluator, adversary, order, cell.protocol.describe().silent);
        machine.fairness = if cell.is_fair() { Fairness::Weak } else { Fairness::None };
        machine.bound(&cell.check.domain).within("check.domain").map(|()| machine)
    }

    pub fn machine(&self, start: &Start) -> Machine {
        self.try_machine(None, start).expect("the cell has rules that fit this network")
    }

    /// A machine that fails if its rules need one of the `unread` inputs.
    pub fn machine_without(&self, unread: &[Input], start: &Start) -> Machine {
        let mut machine = self.machine(start);
        unread.iter().for_each(|&input| _ = machine.do_without(input));
        machine
    }

    /// Whether the first replicates find a legitimate start on this network.
    pub fn finds_starts(&self) -> bool {
        (0..TRIED_STARTS).all(|replicate| {
            let mut stage = self.with_replicate(replicate).stage();
            stage.budget.events = stage.budget.events.min(MOST_START_STEPS);
            self.try_machine(Some(stage), &Start::Legitimate).is_ok_and(|machine| machine.health().is_ok())
        })
    }

    /// Whether the rules say that they do without these inputs, and other replicates' constants bear them out.
    fn does_without(&self, unread: &[Input]) -> bool {
        let start = &Start::default();
        let mut machine = self.machine(start);
        let is_alike = |replicate| {
            self.machine_without(unread, start)
                .behaves_like(&mut self.with_replicate(replicate).machine(start))
        };
        unread.iter().all(|&input| machine.do_without(input))
            && (!unread.contains(&Input::DrawnConstants) || (0..COMPARED_REPLICATES).all(is_alike))
    }

    /// Does `work` with as many of the `hoped` inputs unread as the rules allow. Rules that cannot tell beforehand
    /// fail when they need one, and the work is then done again.
    pub fn with_fewest_inputs<T>(
        &self,
        hoped: &[Input],
        mut work: impl FnMut(&[Input]) -> Result<T, Unfinished>,
    ) -> Result<T, Unfinished> {
        let singly = hoped.chunks(1).filter(|_| hoped.len() > 1);
        for unread in [hoped].into_iter().chain(singly).filter(|unread| self.does_without(unread)) {
            match work(unread) {
                Err(Unfinished::RulesFailed(_)) => {}
                done => return done,
            }
        }
        work(&[])
    }
}

pub fn expectations_of(plan: &Plan, cell: usize) -> impl Iterator<Item = &Expectation> {
    plan.manifest.expectations.iter().filter(move |expectation| expectation.cells.contains(&cell))
}

/// The cell's value on each axis.
pub fn labels(plan: &Plan, cell: usize) -> Mapping {
    let pairs = plan.manifest.axes.iter().zip(&plan.manifest.cells[cell]);
    pairs.map(|(axis, label)| (axis.as_str().into(), label.as_str().into())).collect()
}
