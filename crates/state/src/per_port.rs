//! A field with one entry for each port.

use std::{
    ops::{Deref, DerefMut, Index, IndexMut},
    rc::Rc,
};

use faultgap_settings::Problem;
use faultgap_topology::Port;
use serde::{Deserialize, Serialize};

use crate::{Field, Node, Variable};

/// One entry for each port. Clones share their entries until one of them is written, so a hub does not pay for its
/// degree each time that its state is copied or compared.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PerPort<T>(Rc<[T]>);

impl<T: PartialEq> PartialEq for PerPort<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl<T> Index<Port> for PerPort<T> {
    type Output = T;

    #[inline]
    fn index(&self, port: Port) -> &T {
        &self.0[port as usize]
    }
}

impl<T: Clone> IndexMut<Port> for PerPort<T> {
    #[inline]
    fn index_mut(&mut self, port: Port) -> &mut T {
        &mut Rc::make_mut(&mut self.0)[port as usize]
    }
}

impl<T> Deref for PerPort<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Clone> DerefMut for PerPort<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        Rc::make_mut(&mut self.0)
    }
}

impl<T> FromIterator<T> for PerPort<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

/// One entry, as a variable of its own.
fn entry(variables: &[Variable]) -> [Variable; 1] {
    [Variable { per_port: false, ..variables[0].clone() }]
}

impl<F: Field> Field for PerPort<F> {
    fn read(slots: &[i64], variables: &[Variable], node: Node) -> Self {
        let entry = entry(variables);
        slots.chunks_exact(F::width(&entry, node)).map(|slots| F::read(slots, &entry, node)).collect()
    }

    fn write(&self, slots: &mut [i64], variables: &[Variable], node: Node) {
        let (name, entry) = (variables[0].name, entry(variables));
        assert_eq!(self.len(), variables[0].entries(node), "`{name}` needs one entry for each port");
        let entries = slots.chunks_mut(F::width(&entry, node));
        entries.zip(self.iter()).for_each(|(slots, field)| field.write(slots, &entry, node));
    }

    fn accept(variables: &[Variable], node: Node) -> Result<(), Problem> {
        const { assert!(F::VARIABLES == 1, "each variable needs a `PerPort` of its own") };
        if !variables[0].per_port {
            return Err(variables[0].problem("has a `PerPort` field, so it needs `.per_port()`"));
        }
        F::accept(&entry(variables), node)
    }
}
