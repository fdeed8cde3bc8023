//! What a neighbour sees of a node's variables. It is as wide at every node.
//!
//! Of a pointer or a port it sees whether that is at itself, and of a set of them whether it is a member. A nullable
//! pointer adds a flag. Of a per-port variable it sees the entry for its own link.

use faultgap_metrics::intern;
use faultgap_rules::{Domain, Form, Node, Slots, Variable};
use faultgap_topology::Port;
use smallvec::SmallVec;

use super::{Kind, Slot, runs};

/// The variables of a [`view`]. Those that `slots` declare keep their names, if one clashes with an added flag.
pub fn seen_slots(slots: &[Slot]) -> Vec<Slot> {
    let mut seen = Vec::new();
    for slot in slots.iter().filter(|slot| !slot.private) {
        let entry = Variable { per_port: false, ..slot.variable.clone() };
        let form = if entry.form == Form::Set { Form::Scalar } else { entry.form };
        let flag = |name| {
            let variable = Variable { name, form, domain: Domain::BIT, ..entry.clone() };
            Slot { variable, kind: Kind::Flag, private: false }
        };
        if !entry.domain.names_a_node() {
            seen.push(Slot { variable: entry, ..*slot });
            continue;
        }
        seen.push(flag(entry.name));
        if slot.kind == Kind::Nullable {
            let mut name = format!("{}_is_null", entry.name);
            while slots.iter().any(|slot| slot.variable.name == name) {
                name.push('_');
            }
            seen.push(flag(intern(&name)));
        }
    }
    seen
}

/// A quicker way to a [`view`], for a node that has only scalars: which of its words each part comes from, and how.
pub struct ScalarView(Vec<(usize, Projection)>);

#[derive(Clone, Copy)]
enum Projection {
    Value,
    IsAtPort,
    IsNull,
}

impl ScalarView {
    pub fn of(slots: &[Slot]) -> Option<Self> {
        let mut parts = Vec::new();
        for (word, slot) in slots.iter().enumerate() {
            slot.variable.is_scalar().then_some(())?;
            let projections: &[Projection] = match slot.variable.domain.names_a_node() {
                _ if slot.private => &[],
                false => &[Projection::Value],
                true if slot.kind == Kind::Nullable => &[Projection::IsAtPort, Projection::IsNull],
                true => &[Projection::IsAtPort],
            };
            parts.extend(projections.iter().map(|&projection| (word, projection)));
        }
        Some(Self(parts))
    }

    #[inline(always)]
    pub fn view(&self, state: &[i64], port: Port) -> Slots {
        let see = |(word, projection): (usize, Projection)| {
            let value = state.get(word).copied().unwrap_or_default();
            match projection {
                Projection::Value => value,
                Projection::IsAtPort => (value == i64::from(port)).into(),
                Projection::IsNull => (value < 0).into(),
            }
        };
        match self.0[..] {
            [a] => [see(a)][..].into(),
            [a, b] => [see(a), see(b)][..].into(),
            [a, b, c] => [see(a), see(b), see(c)][..].into(),
            ref parts => Slots(SmallVec::from_vec(parts.iter().copied().map(see).collect())),
        }
    }
}

/// What the neighbour at `port` sees.
pub fn view(slots: &[Slot], node: Node, state: &[i64], port: Port) -> Slots {
    let mut view = Slots::default();
    let is_at = |&value: &i64| i64::from(value == i64::from(port));
    for (slot @ Slot { variable, .. }, run) in runs(slots, node).filter(|(slot, _)| !slot.private) {
        let Some(mut entry) = state.get(run) else { break };
        if variable.per_port {
            entry = &entry[port as usize * variable.entry_width(node)..][..variable.entry_width(node)];
        }
        match (variable.form, variable.domain.names_a_node()) {
            (Form::Scalar, false) => view.0.push(entry[0]),
            (_, false) => view.0.extend_from_slice(entry),
            (Form::Scalar, true) if slot.kind == Kind::Nullable => {
                view.0.extend([is_at(&entry[0]), (entry[0] < 0).into()]);
            }
            (Form::Scalar, true) => view.0.push(is_at(&entry[0])),
            (Form::Array(_), true) => view.0.extend(entry.iter().map(is_at)),
            (Form::List(_), true) => {
                let item = |(place, value)| if place < entry[0] { is_at(value) } else { 0 };
                view.0.extend([entry[0]].into_iter().chain((0..).zip(&entry[1..]).map(item)));
            }
            (Form::Set, true) => {
                view.0.push(entry[(i64::from(port) - variable.domain.starts(node).start()) as usize]);
            }
        }
    }
    view
}
