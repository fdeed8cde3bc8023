//! One node's variables as a row of slots, apart from the protocol's types, so that what works on them is compiled once.

use std::ops::{Range, RangeInclusive};

use faultgap_kernel::Stream;
use faultgap_settings::Problem;
use faultgap_topology::{Graph, NodeId};
use rand::RngExt;
use smallvec::SmallVec;

use crate::{Domain, Form, Node, State, Variable, runs, width};

/// A usual node's variables and slots fit in these without an allocation.
pub(crate) type Variables = SmallVec<[Variable; 4]>;
pub(crate) type Values = SmallVec<[i64; 8]>;

/// The variables of one node, or the fields of a message that it sends.
pub struct Layout<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) node: Node,
    pub variables: Vec<Variable>,
}

/// What one slot holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The slot as a scalar variable, with the [label](Variable::label) of the one that it belongs to.
    pub variable: Variable,
    /// The values that a random start draws from.
    pub starts: RangeInclusive<i64>,
    pub part: Part,
}

/// A slot's part in its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A scalar, or an item of an array.
    Value,
    /// The length of a list.
    Length,
    /// An item of a list, counted from 0. It holds `blank` while the list is too short to have it.
    Item { index: u32, blank: i64 },
    /// Whether a set has this member.
    Member(i64),
}

impl Part {
    /// The blank of the slot at place `at` of `values`, if it is past the end of its list.
    #[inline]
    pub fn unused(self, values: &[i64], at: usize) -> Option<i64> {
        match self {
            Self::Item { index, blank } if i64::from(index) >= values[at - 1 - index as usize] => Some(blank),
            _ => None,
        }
    }
}

impl<'a> Layout<'a> {
    pub fn new(graph: &'a Graph, node: NodeId, variables: Vec<Variable>) -> Self {
        Self { graph, node: Node::of(graph, node), variables }
    }

    pub fn node(&self) -> Node {
        self.node
    }

    pub fn width(&self) -> usize {
        width(&self.variables, self.node)
    }

    /// Each variable with its slots.
    pub fn runs(&self) -> impl Iterator<Item = (&Variable, Range<usize>)> + Clone {
        runs(&self.variables, self.node)
    }

    /// Refuses declarations that have no meaning, or that share a name.
    pub fn check(&self) -> Result<(), Problem> {
        self.variables.iter().try_for_each(|variable| variable.check(self.node))?;
        let mut names = std::collections::HashSet::new();
        let is_repeated = |variable: &&Variable| variable.copy.is_none() && !names.insert(variable.name);
        self.variables.iter().find(is_repeated).map_or(Ok(()), |variable| {
            Err(variable.problem("is declared twice").hint("declare an array once, with its length"))
        })
    }

    pub fn values(&self, state: &impl State) -> Vec<i64> {
        let mut values = vec![0; self.width()];
        state.store(&mut values, &self.variables, self.node);
        values
    }

    /// The inverse of [`Self::values`].
    pub fn state<S: State>(&self, values: &[i64]) -> S {
        S::load(values, &self.variables, self.node)
    }

    pub fn initial(&self) -> Vec<i64> {
        initial_values(&self.variables, self.node).collect()
    }

    /// Each value, each length of a list and each subset is as likely as any other.
    pub fn random(&self, draws: &mut Stream) -> Vec<i64> {
        random_values(&self.variables, self.node, draws).to_vec()
    }

    /// Blanks the slots past the end of each list.
    pub fn canonicalize(&self, values: &mut [i64]) {
        canonicalize(&self.variables, self.node, values);
    }

    /// The nearest values that the variables can hold.
    pub fn clamp(&self, mut values: Vec<i64>) -> Vec<i64> {
        for (value, slot) in values.iter_mut().zip(self.slots()) {
            if slot.variable.domain.is_bounded() {
                *value = (*value).clamp(*slot.starts.start(), *slot.starts.end());
            }
        }
        self.canonicalize(&mut values);
        values
    }

    /// Every slot, in order.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.variables.iter().flat_map(|variable| {
            let (owner, entry_width) = (variable.owner(self.node), variable.entry_width(self.node));
            (0..variable.width(self.node)).map(move |offset| {
                let part = match (variable.form, offset % entry_width) {
                    (Form::Scalar | Form::Array(_), _) => Part::Value,
                    (Form::List(_), 0) => Part::Length,
                    (Form::List(_), place) => {
                        Part::Item { index: place as u32 - 1, blank: variable.domain.blank(owner) }
                    }
                    (Form::Set, place) => Part::Member(variable.domain.starts(owner).start() + place as i64),
                };
                let domain = slot_domain(variable, offset);
                let starts = domain.starts(owner);
                Slot { variable: Variable::new(variable.label(), variable.role, domain), starts, part }
            })
        })
    }
}

#[inline]
pub(crate) fn initial_values(variables: &[Variable], node: Node) -> impl Iterator<Item = i64> {
    variables.iter().flat_map(move |variable| {
        let value = variable.initial.unwrap_or_else(|| variable.domain.blank(variable.owner(node)));
        (0..variable.width(node)).map(move |offset| match variable.form {
            Form::List(most) if offset % (1 + most as usize) == 0 => 0,
            Form::Set => 0,
            _ => value,
        })
    })
}

#[inline]
pub(crate) fn random_values(variables: &[Variable], node: Node, draws: &mut Stream) -> Values {
    let mut values = Values::new();
    for variable in variables {
        for offset in 0..variable.width(node) {
            values.push(draws.random_range(slot_domain(variable, offset).starts(variable.owner(node))));
        }
    }
    canonicalize(variables, node, &mut values);
    values
}

#[inline]
fn canonicalize(variables: &[Variable], node: Node, values: &mut [i64]) {
    if !variables.iter().any(|variable| matches!(variable.form, Form::List(_))) {
        return;
    }
    for (variable, run) in runs(variables, node) {
        if let Form::List(most) = variable.form {
            for list in values[run].chunks_mut(1 + most as usize) {
                let length = list[0] as usize;
                list[1 + length..].fill(variable.domain.blank(variable.owner(node)));
            }
        }
    }
}

/// The values of the variable's slot at this offset.
#[inline]
fn slot_domain(variable: &Variable, offset: usize) -> Domain {
    match variable.form {
        Form::List(most) if offset.is_multiple_of(1 + most as usize) => Domain::Range(0..=most.into()),
        Form::Set => Domain::BIT,
        _ => variable.domain.clone(),
    }
}

/// Pushing is inlined where collecting is not, so that declarations which are constants fold away.
#[inline(always)]
pub(crate) fn gather<A: smallvec::Array>(items: impl IntoIterator<Item = A::Item>) -> SmallVec<A> {
    let mut gathered = SmallVec::new();
    items.into_iter().for_each(|item| gathered.push(item));
    gathered
}
