//! How a token protocol behaves once it is legitimate.

use faultgap_topology::NodeId;

use super::{components::Components, equations::Equations};
use crate::{
    Adversary, Unfinished,
    space::{Id, Space},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Tokens {
    /// The nodes that a daemon can keep from the token for ever, whatever the coins.
    pub starving: Vec<NodeId>,
    /// Every legitimate configuration can reach every other. Not asked of a daemon that has a state of its own.
    pub connected: Option<bool>,
}

/// `legitimate` is closed, has no deadlock, and is in rising order. `None` if nobody holds a token there.
pub fn tokens(space: &mut Space, legitimate: Vec<Id>) -> Result<Option<Tokens>, Unfinished> {
    // Who holds the token is just what rotations forget.
    let legitimate = &space.unfold(legitimate);
    let nodes = space.machine.graph().nodes();
    let mut without = vec![Vec::new(); nodes.len()];
    for &id in legitimate {
        space.machine.load(&space.row(id));
        for node in nodes.clone() {
            without[node as usize].push(space.machine.window.marks(node).tokens == 0);
        }
    }
    if without.iter().flatten().all(|&lacks| lacks) {
        return Ok(None);
    }
    let mut equations = Equations::default();
    equations.set_up(space, legitimate, false, |id| legitimate.binary_search(&id).map_err(|_| 0.0))?;
    without.iter_mut().for_each(|inside| equations.trap(inside));
    // The first component to be finished is closed, so it holds everything only if all reach each other.
    let mut first_size = None;
    Components::new(true).walk(space, legitimate[0], |_, component| {
        first_size.get_or_insert(component.members.len());
        Ok(())
    })?;
    let starving = nodes.filter(|&node| without[node as usize].contains(&true)).collect();
    let is_asked = space.machine.adversary != Adversary::RoundRobin;
    Ok(Some(Tokens { starving, connected: is_asked.then_some(first_size == Some(legitimate.len())) }))
}
