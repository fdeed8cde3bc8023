//! How a token protocol behaves once it is legitimate.

use faultgap_topology::NodeId;

use super::{components::Components, ends::Subgraph};
use crate::{
    Adversary, Unfinished,
    space::{Id, Nodes, Space, bit},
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
    let holders = |&id: &Id| {
        space.machine.load(&space.row(id));
        nodes.clone().filter(|&node| space.machine.evaluator.marks(node).tokens > 0).map(bit).sum()
    };
    let holders: Vec<Nodes> = legitimate.iter().map(holders).collect();
    if holders.iter().all(|&nodes| nodes == 0) {
        return Ok(None);
    }
    let place = |id| legitimate.binary_search(&id).ok();
    let subgraph =
        Subgraph::new(space, legitimate, place, |_, from, _| place(from).map_or(0, |place| holders[place]))?;
    let starving = nodes.filter(|&node| subgraph.lap(bit(node)).is_some()).collect();
    // The first component to be finished is closed, so it holds everything only if all reach each other.
    let mut first_size = None;
    Components::new(true).walk(space, legitimate[0], |_, component| {
        first_size.get_or_insert(component.members.len());
        Ok(())
    })?;
    let is_asked = space.machine.adversary != Adversary::RoundRobin;
    Ok(Some(Tokens { starving, connected: is_asked.then_some(first_size == Some(legitimate.len())) }))
}
