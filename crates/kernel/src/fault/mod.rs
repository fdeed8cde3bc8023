//! The interface for fault models. The built-in ones use nothing else.
//!
//! A [`FaultModel`] says what one strike does to the [`World`]; a [`Schedule`] says when it strikes.

mod accounting;
mod disturbance;
mod holds;
mod intercept;
mod ledger;
mod names;
mod schedule;
mod tap;
mod victims;
mod world;

use std::{any::Any, sync::Arc};

pub use disturbance::{Corruption, Damage, Disturbance, Recovery, Scope};
pub use faultgap_metrics::Effect;
use faultgap_settings::{Problem, Value};
use faultgap_topology::{Graph, NodeId, Shape};
pub use intercept::{Intercept, Interference, Passage, Verdict};
pub(crate) use ledger::{Ledger, Reach, Strike};
pub use names::DefaultNames;
pub use schedule::{At, Every, Schedule, Timing};
pub use tap::{Bit, Side, Tap};
pub use victims::{Among, Victims};
pub use world::{Action, RuleId, World};

use crate::Key;

/// A kind of fault with its options. One value serves every trial, on every thread.
pub trait FaultModel: Send + Sync {
    /// Refuses options that cannot apply to `target`, and keeps anything that it works out from it.
    fn prepare(&mut self, target: &Target) -> Result<(), Problem>;

    /// Happens each time that the schedule says. Later steps, such as a recovery, go through [`World::after`].
    fn strike(&self, world: &mut World);

    /// Whether a strike goes on acting for ever, as a `flap` without `for` does. A lasting effect, such as a crash
    /// with no recovery, is not that.
    fn is_endless(&self) -> bool {
        false
    }

    /// Edges that are missing at the start, for [`World::relink`] to add. They need not be in `graph`.
    /// The fault's strikes find them in [`World::withheld`]. An error ends the trial.
    fn withhold(&self, _graph: &Graph, _key: Key) -> Result<Vec<(NodeId, NodeId)>, String> {
        Ok(Vec::new())
    }

    /// The victims and what happens to each, if a strike corrupts them and does nothing else. `check` can then
    /// try every strike.
    fn corruption(&self) -> Option<(&Victims, Corruption)> {
        None
    }

    /// The kind and options of the fault that it [delegates](World::delegate) to under `name`. `shrink` can then
    /// write that strike by itself.
    fn part(&self, _name: &str) -> Option<Value> {
        None
    }
}

pub type FaultEntry = faultgap_settings::Entry<Box<dyn FaultModel>>;

/// The catalogue line for a fault model whose fields are its options.
pub fn entry<F>(name: &'static str, summary: &'static str) -> FaultEntry
where
    F: FaultModel + serde::de::DeserializeOwned + serde::Serialize + schemars::JsonSchema + 'static,
{
    FaultEntry::new(name, summary, |model: F, _| Ok(Box::new(model)))
}

/// A fault of a scenario.
pub struct Fault {
    /// No other fault of the trial has it. The fault's draws follow it.
    pub name: String,
    /// A strike of it may miss without putting the verdicts in doubt.
    pub optional: bool,
    pub schedule: Schedule,
    pub model: Box<dyn FaultModel>,
}

impl Fault {
    /// The root of its draws in the trial that has this key.
    pub(crate) fn key(&self, trial: Key) -> Key {
        trial.named("faults").named(&self.name)
    }

    /// Whether it goes on up to the horizon.
    pub fn is_endless(&self) -> bool {
        self.schedule.count.is_none() || self.model.is_endless()
    }
}

/// A protocol's options in a form that only the protocol understands.
pub type Mode = Arc<dyn Any + Send + Sync>;

/// What carries a protocol's signals from node to node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// The edges of the topology.
    Links,
    /// Wired-OR channels or chains, bit by bit.
    Channel,
    Nothing,
}

/// Gives the model, prepared, that a kind and its options choose: for a fault that is made of others.
pub type MakeFault<'a> = dyn Fn(&Value, &Target) -> Result<Box<dyn FaultModel>, Problem> + 'a;

/// What a fault is aimed at.
pub struct Target<'a> {
    /// For options that name files.
    pub files: &'a faultgap_settings::Files,
    /// The network. If it is not `fixed`, this is the first of many.
    pub graph: &'a Graph,
    pub fixed: bool,
    /// The shape that the protocol needs.
    pub shape: Shape,
    pub carrier: Carrier,
    /// False under a daemon, and without links.
    pub has_messages: bool,
    /// The nodes set timers.
    pub has_clocks: bool,
    pub has_leaders: bool,
    /// The protocol's variables, each with whether it is a level: an integer that corruption shifts.
    pub variables: &'a [(&'static str, bool)],
    /// The mean latency over all links.
    pub unit: crate::Time,
    /// The protocol with these options in place of its own.
    pub mode: &'a dyn Fn(&Value) -> Result<Mode, Problem>,
    pub fault: &'a MakeFault<'a>,
}

impl Target<'_> {
    /// Refuses a fault that acts on messages or clocks where there are none.
    pub fn need_messages(&self) -> Result<(), Problem> {
        self.need_links()?;
        let problem = Problem::at("kind", "this fault acts on messages or clocks, and a daemon has neither");
        if self.has_messages { Ok(()) } else { Err(problem.hint("use `execution: atomic` or `cached`")) }
    }

    /// Refuses a fault that acts on links, or on what crosses them, where there are none.
    pub fn need_links(&self) -> Result<(), Problem> {
        let problem =
            Problem::at("kind", "this fault needs nodes that talk over links, and this protocol's do not");
        match self.carrier {
            Carrier::Links => Ok(()),
            Carrier::Channel => Err(problem.hint("use `noise`, `glitch`, `stuck`, `crash` or `churn`")),
            Carrier::Nothing => Err(problem.hint("use `crash` or `churn`")),
        }
    }

    /// Refuses a fault that acts on the bits of a channel where there is none.
    pub fn need_channel(&self) -> Result<(), Problem> {
        let problem = Problem::at("kind", "this fault acts on a channel, and this protocol uses none")
            .hint("under `cases`, give it only to the protocols that do");
        if self.carrier == Carrier::Channel { Ok(()) } else { Err(problem) }
    }

    /// Refuses a recovery that changes variables where there are none. The problem is under the key `recover`.
    pub fn allow_recovery(&self, recovery: Recovery) -> Result<(), Problem> {
        if recovery == Recovery::Stable || !self.variables.is_empty() {
            return Ok(());
        }
        Err(Problem::unused("recover", "this protocol declares no variables to lose"))
    }
}
