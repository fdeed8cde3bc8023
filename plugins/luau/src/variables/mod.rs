//! The variables that a script declares, and their values on either side.

mod collections;
mod declared;
mod seen;

pub use collections::{Access, Given};
pub use declared::{Checked, Declared, Purpose};
use faultgap_rules::{Domain, Node, Variable};
use faultgap_settings::Problem;
pub use seen::{ScalarView, seen_slots, view};

use crate::vm::{LARGEST, Plain, Result, ValueRef};
use declared::Kind;

/// A variable on a network of known size. It needs no machine.
#[derive(Clone)]
pub struct Slot {
    pub variable: Variable,
    pub private: bool,
    kind: Kind,
}

impl Slot {
    /// Whether it is one number or one flag.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.variable.is_scalar() && !matches!(self.variable.domain, Domain::Named(_))
    }

    #[inline]
    pub fn is_flag(&self) -> bool {
        self.kind == Kind::Flag
    }

    /// If it holds identifiers, it takes these.
    pub fn among(mut self, identifiers: &Domain) -> Self {
        if self.kind == Kind::Id {
            self.variable.domain = identifiers.clone();
        }
        self
    }

    /// One value that has no name, as its own node sees it. Ports count from 1, so a pointer at the node itself is 0.
    #[inline]
    pub fn show(&self, value: i64) -> Plain {
        match self.variable.domain {
            _ if self.is_flag() => Plain::Flag(value != 0),
            Domain::Pointer | Domain::Port => Plain::Number((value + 1) as f64),
            _ => Plain::Number(value as f64),
        }
    }

    /// One value from the script, if the variable can hold it.
    #[inline]
    pub fn admit(&self, value: ValueRef, node: Node) -> Result<i64> {
        let Variable { name, domain, .. } = &self.variable;
        if self.is_flag() {
            return value.flag(name).map(i64::from);
        } else if let Domain::Named(names) = domain {
            let is_it = |known: &&str| matches!(value, ValueRef::Text(text) if text == known.as_bytes());
            let unknown = || value.is_not(name, &format!("one of {names:?}"));
            return names.iter().position(is_it).map(|place| place as i64).ok_or_else(unknown);
        }
        let values = if domain.is_bounded() { domain.starts(node) } else { -LARGEST..=LARGEST };
        let shift = i64::from(domain.names_a_node());
        Ok(value.whole(name, values.start() + shift, values.end() + shift)? - shift)
    }
}

pub fn variables(slots: &[Slot]) -> Vec<Variable> {
    slots.iter().map(|slot| slot.variable.clone()).collect()
}

/// Each variable with its part of a node's values.
#[inline]
pub fn runs(slots: &[Slot], node: Node) -> impl Iterator<Item = (&Slot, std::ops::Range<usize>)> + Clone {
    slots.iter().scan(0, move |end, slot| {
        let start = *end;
        *end += slot.variable.width(node);
        Some((slot, start..*end))
    })
}

/// How many values a node has.
pub fn width(slots: &[Slot], node: Node) -> usize {
    slots.iter().map(|slot| slot.variable.width(node)).sum()
}

/// The variable that a script names, with its part of a node's values.
#[inline]
pub fn find<'a>(slots: &'a [Slot], name: ValueRef, node: Node) -> Result<(&'a Slot, std::ops::Range<usize>)> {
    let ValueRef::Text(text) = name else { return Err(name.is_not("a variable's name", "text")) };
    let names = slots.iter().map(|slot| slot.variable.name);
    let unknown = || Problem::unknown("variable", &String::from_utf8_lossy(text), names).into();
    runs(slots, node).find(|(slot, _)| slot.variable.name.as_bytes() == text).ok_or_else(unknown)
}
