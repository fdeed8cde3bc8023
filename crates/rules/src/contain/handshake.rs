//! The wrapper's rules. They are faultgap's own, in the spirit of Köhler and Turau (2012).
//!
//! Only the neighbours that are present count.

use super::state::{Ask, Grant, InnerState, PortState, View, WrappedState};
use crate::{Neighbours, Node};

/// The parts of the rules without which a fault would spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safeguard {
    /// A fault can set `ask`, so asking does not put a node beyond doubt.
    DoubtWhileAsking,
    /// A node that may be damaged lets no neighbour act on its state.
    NoGrantInDoubt,
    /// A leaf learns from its grant whether the protocol objects at its neighbour.
    Troubled,
    /// A grant that was given before the asking says nothing of the state since.
    NoAskWhileGranted,
}

/// The first rule that applies.
pub enum Step<'a> {
    /// Goes back to the state that all its copies have.
    Restore(&'a InnerState),
    Answer,
    Ask(Ask),
    /// Stops asking, and goes back or makes the protocol's move if there is cause to.
    Act,
}

/// What the wrapper needs to know of the protocol at one node.
pub trait Guard {
    fn is_enabled(&self) -> bool;

    /// Whether the node's variables can hold `state`. They may not once its options have changed.
    fn admits(&self, state: &InnerState) -> bool;
}

/// How a node stands with its neighbours.
pub struct Situation<'a> {
    node: Node,
    me: &'a WrappedState,
    neighbours: Neighbours<'a, View>,
    omitted: Option<Safeguard>,
    present: u32,
    grants: u32,
    /// Some neighbour's copy differs from its state.
    is_stale: bool,
    /// The state of all its copies, if it has changed from that unannounced.
    doubt: Option<&'a InnerState>,
}

impl<'a> Situation<'a> {
    #[inline]
    pub fn new(
        node: Node,
        me: &'a WrappedState,
        neighbours: Neighbours<'a, View>,
        omitted: Option<Safeguard>,
        guard: &impl Guard,
    ) -> Self {
        let (mut present, mut grants, mut stale) = (0, 0, 0);
        for view in neighbours.views() {
            present += 1;
            grants += u32::from(view.grant != Grant::None);
            stale += u32::from(view.copy != me.own);
        }
        let is_unannounced = match me.ask {
            Ask::No => grants == 0,
            _ => omitted != Some(Safeguard::DoubtWhileAsking),
        };
        let first = neighbours.views().next().filter(|_| is_unannounced && stale == present);
        // In a pair on its own, each would wait in doubt for the other's grant.
        let first = first.filter(|first| present > 1 || first.ask != Ask::Alone).map(|first| &first.copy);
        let doubt =
            first.filter(|&copy| neighbours.views().all(|view| view.copy == *copy) && guard.admits(copy));
        Self { node, me, neighbours, omitted, present, grants, is_stale: stale > 0, doubt }
    }

    #[inline]
    pub fn step(&self, guard: &impl Guard) -> Option<Step<'a>> {
        // Where a node never has another neighbour, its view says so.
        let ask = if self.present == 1 && self.node.degree > 1 { Ask::Alone } else { Ask::Yes };
        let may_ask = self.grants == 0 || self.omitted == Some(Safeguard::NoAskWhileGranted);
        let mut ports = self.neighbours.iter().map(|(port, view)| (&self.me.ports[port as usize], view));
        match (self.doubt, self.me.ask) {
            (Some(copy), _) if self.present > 1 => Some(Step::Restore(copy)),
            _ if ports.any(|(slot, view)| self.owes_an_answer(slot, view)) => Some(Step::Answer),
            (_, Ask::No) => (may_ask && (self.is_stale || guard.is_enabled())).then_some(Step::Ask(ask)),
            _ if self.grants == self.present => Some(Step::Act),
            (_, asked) => (asked != ask).then_some(Step::Ask(ask)),
        }
    }

    #[inline]
    fn owes_an_answer(&self, slot: &PortState, view: &View) -> bool {
        let may_grant = self.doubt.is_none() || self.omitted == Some(Safeguard::NoGrantInDoubt);
        if view.ask == Ask::No { slot.grant != Grant::None } else { slot.grant == Grant::None && may_grant }
    }

    /// Copies each neighbour that has acted, and grants each that asks.
    #[inline]
    pub fn answer(&self, ports: &mut [PortState], guard: &impl Guard) {
        for (port, view) in self.neighbours.iter() {
            let slot = &mut ports[port as usize];
            match view.ask {
                _ if !self.owes_an_answer(slot, view) => {}
                Ask::No => *slot = PortState { copy: view.state.clone(), grant: Grant::None },
                _ if guard.is_enabled() && self.omitted != Some(Safeguard::Troubled) => {
                    slot.grant = Grant::Troubled
                }
                _ => slot.grant = Grant::Calm,
            }
        }
    }

    /// What a leaf goes back to as it acts. It cannot outvote its one copy, so the protocol must object too.
    #[inline]
    pub fn retreat(&self, guard: &impl Guard) -> Option<&'a InnerState> {
        let is_troubled = || self.neighbours.views().any(|view| view.grant == Grant::Troubled);
        self.doubt.filter(|_| is_troubled() || guard.is_enabled())
    }
}
