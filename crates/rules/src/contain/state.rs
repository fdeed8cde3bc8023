//! What a wrapped node keeps, and what it shows to a neighbour.

use std::rc::Rc;

use faultgap_topology::{Graph, NodeId};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::{Node, Role, Scalar, Slots, State, Variable, named, width};

/// A state of the protocol, or by default none. It is shared with its copies, so most comparisons are of addresses.
#[derive(Clone, Default)]
pub struct InnerState(Option<Rc<Slots>>);

impl InnerState {
    pub fn of(slots: &[i64]) -> Self {
        Self::from(Slots(slots.into()))
    }

    #[inline]
    pub fn slots(&self) -> &[i64] {
        self.0.as_deref().map_or(&[], |slots| slots)
    }

    #[inline]
    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }
}

impl From<Slots> for InnerState {
    fn from(slots: Slots) -> Self {
        Self(Some(Rc::new(slots)))
    }
}

impl PartialEq for InnerState {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some(ours), Some(theirs)) => Rc::ptr_eq(ours, theirs) || ours.iter().eq(theirs.iter()),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }
}

impl Serialize for InnerState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.slots().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for InnerState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Slots::deserialize(deserializer).map(Self::from)
    }
}

impl State for InnerState {
    fn load(slots: &[i64], _: &[Variable], _: Node) -> Self {
        Self::of(slots)
    }

    fn store(&self, slots: &mut [i64], _: &[Variable], _: Node) {
        slots.copy_from_slice(self.slots());
    }

    fn change(
        &self,
        other: &Self,
        variables: impl IntoIterator<Item = Variable>,
        node: Node,
    ) -> Option<Role> {
        self.0.as_deref()?.change(other.0.as_deref()?, variables, node)
    }
}

named! {
    /// Whether a node wants to act. `Alone` adds that it has only one neighbour left.
    pub enum Ask { No = "no", Yes = "yes", Alone = "alone" }
}

named! {
    /// Leave for a neighbour to act. `Troubled` adds that the protocol was enabled at the node that gave it.
    pub enum Grant { None = "none", Calm = "calm", Troubled = "troubled" }
}

/// What a node keeps for the neighbour at one port.
#[derive(Clone, Default, PartialEq)]
pub struct PortState {
    pub copy: InnerState,
    pub grant: Grant,
}

/// Its variables are the protocol's, `ask`, `grant`, and then the copies port by port.
#[derive(Clone, Default, PartialEq)]
pub struct WrappedState {
    pub own: InnerState,
    pub ask: Ask,
    pub ports: SmallVec<[PortState; 3]>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub state: InnerState,
    pub ask: Ask,
    /// Of the node that reads this.
    pub copy: InnerState,
    pub grant: Grant,
}

impl WrappedState {
    /// With true copies, and nothing asked or granted. `states` are those of all nodes.
    pub fn at_rest(graph: &Graph, node: NodeId, states: &[InnerState]) -> Self {
        let slot =
            |&neighbour: &NodeId| PortState { copy: states[neighbour as usize].clone(), grant: Grant::None };
        let ports = graph.neighbours(node).iter().map(slot).collect();
        Self { own: states[node as usize].clone(), ask: Ask::No, ports }
    }
}

/// The width of the protocol's state, and that of each copy.
fn widths(variables: &[Variable], node: Node) -> (usize, impl Iterator<Item = usize>) {
    let grant = variables.iter().rposition(|variable| variable.copy.is_none()).expect("there is a `grant`");
    let copies = variables[grant + 1..].chunk_by(|a, b| a.copy == b.copy);
    (width(&variables[..grant - 1], node), copies.map(move |copy| width(copy, node)))
}

impl State for WrappedState {
    fn load(slots: &[i64], variables: &[Variable], node: Node) -> Self {
        let (own, mut copy_widths) = widths(variables, node);
        let (grants, mut copies) = slots[own + 1..].split_at(node.degree as usize);
        let slot = |&grant| {
            let copy = copies.split_off(..copy_widths.next().unwrap_or(0)).expect("each copy has its slots");
            PortState { copy: InnerState::of(copy), grant: Grant::from_integer(grant) }
        };
        Self {
            own: InnerState::of(&slots[..own]),
            ask: Ask::from_integer(slots[own]),
            ports: grants.iter().map(slot).collect(),
        }
    }

    fn store(&self, slots: &mut [i64], _: &[Variable], _: Node) {
        let grants = self.ports.iter().map(|slot| slot.grant.to_integer());
        let copies = self.ports.iter().flat_map(|slot| slot.copy.slots()).copied();
        let values =
            self.own.slots().iter().copied().chain([self.ask.to_integer()]).chain(grants).chain(copies);
        slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    }

    #[inline]
    fn change(
        &self,
        other: &Self,
        variables: impl IntoIterator<Item = Variable>,
        node: Node,
    ) -> Option<Role> {
        match self.own == other.own {
            true => (self != other).then_some(Role::Auxiliary),
            false => self.own.change(&other.own, variables, node),
        }
    }
}
