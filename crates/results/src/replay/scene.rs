use std::collections::BTreeSet;

use serde::Serialize;

use super::{Effect, FaultAction, Json, Marks, What};

/// How the shown nodes stand at one moment.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub nodes: Vec<NodeState>,
    /// The edges that are not there now, lower end first.
    pub absent: BTreeSet<(u32, u32)>,
    /// Of the whole network. A plain process has no such notion.
    pub legitimate: Option<bool>,
    /// A fault has struck, here or elsewhere.
    pub disturbed: bool,
    /// It was more than a condition.
    pub harmed: bool,
}

/// One node of a [`Scene`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct NodeState {
    pub variables: Option<Json>,
    #[serde(flatten)]
    pub marks: Marks,
    pub crashed: bool,
    pub paused: bool,
    pub struck: bool,
    /// A move has changed a primary variable since the first fault, or since the start until there is one.
    pub changed: bool,
}

impl Scene {
    /// Whether `what` only repeats what is known.
    pub fn knows(&self, what: &What) -> bool {
        match *what {
            What::Marks { node, marks } => self.nodes[node as usize].marks == marks,
            What::Legitimacy { legitimate } => self.legitimate == Some(legitimate),
            _ => false,
        }
    }

    /// Moves on by one event.
    pub fn apply(&mut self, what: &What) {
        match what {
            What::Fault { action, effect, nodes, .. } => self.disturb(*action, *effect, nodes),
            What::State { node, variables } => self.nodes[*node as usize].variables = Some(variables.clone()),
            What::Move { node, variables, primary, .. } => {
                let state = &mut self.nodes[*node as usize];
                state.variables = Some(variables.clone());
                state.changed |= primary;
            }
            What::Marks { node, marks } => self.nodes[*node as usize].marks = *marks,
            What::Legitimacy { legitimate } => self.legitimate = Some(*legitimate),
            What::Send { .. } | What::Drop { .. } | What::Bit { .. } => {}
        }
    }

    fn disturb(&mut self, action: FaultAction, effect: Effect, nodes: &[u32]) {
        // As the contamination number does, this counts afresh from the first fault that is more than a condition.
        let is_first_harm = effect > Effect::Condition && !std::mem::replace(&mut self.harmed, true);
        if !std::mem::replace(&mut self.disturbed, true) || is_first_harm {
            self.nodes.iter_mut().for_each(|state| state.changed = false);
        }
        for &node in nodes {
            let state = &mut self.nodes[node as usize];
            state.struck = true;
            match action {
                FaultAction::Crash | FaultAction::Recover => state.crashed = action == FaultAction::Crash,
                FaultAction::Pause | FaultAction::Resume => state.paused = action == FaultAction::Pause,
                _ => {}
            }
        }
        match (action, nodes) {
            (FaultAction::Unlink, &[a, b]) => self.absent.insert((a.min(b), a.max(b))),
            (FaultAction::Relink, &[a, b]) => self.absent.remove(&(a.min(b), a.max(b))),
            _ => false,
        };
    }
}
