//! How a token protocol behaves once it is legitimate.

use faultgap_topology::NodeId;

use super::{components::Components, equations::Equations};
use crate::{
    Unfinished,
    space::{Id, Space},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Tokens {
    /// The nodes that a daemon can keep from the token for ever, whatever the coins.
    pub starving: Vec<NodeId>,
    /// Every legitimate configuration can reach every other.
    pub connected: bool,
}

/// `legitimate` is closed, and in rising order. `None` if nobody holds a token there.
pub fn tokens(space: &mut Space, legitimate: Vec<Id>) -> Result<Option<Tokens>, Unfinished> {
    // Who holds the token is just what rotations forget.
    let legitimate = &space.unfold(legitimate);
    let nodes = space.machine.graph().nodes();
    let mut without = vec![Vec::new(); nodes.len()];
    let mut starving = vec![false; nodes.len()];
    for &id in legitimate {
        space.machine.load(&space.row(id));
        let window = &space.machine.window;
        for node in nodes.clone() {
            let lacks = window.marks(node).tokens == 0;
            without[node as usize].push(lacks);
            starving[node as usize] |= lacks && window.enabled().is_empty();
        }
    }
    if without.iter().flatten().all(|&lacks| lacks) {
        return Ok(None);
    }
    let mut equations = Equations::default();
    equations.set_up(space, legitimate, false, |id| legitimate.binary_search(&id).map_err(|_| 0.0))?;
    for (starves, mut inside) in starving.iter_mut().zip(without) {
        equations.trap(&mut inside);
        *starves |= inside.contains(&true);
    }
    // The first component to be finished is closed, so it holds everything only if all reach each other.
    let mut first_size = None;
    Components::new(true).walk(space, legitimate[0], |_, component| {
        first_size.get_or_insert(component.members.len());
        Ok(())
    })?;
    let starving = nodes.filter(|&node| starving[node as usize]).collect();
    Ok(Some(Tokens { starving, connected: first_size == Some(legitimate.len()) }))
}
