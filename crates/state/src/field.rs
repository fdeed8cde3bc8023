//! The types that a field of a [`state!`](crate::state) struct can have, and how each lies in its slots.

use std::{collections::BTreeSet, ops::Range, rc::Rc};

use faultgap_settings::Problem;

use crate::{Form, Node, Role, Scalar, Variable};

/// A field of a [`state!`](crate::state) struct. Each method gets just the field's own variables and slots.
///
/// | Variable | Field |
/// |---|---|
/// | scalar | a [`Scalar`] |
/// | array | `[T; N]` or `Vec<T>` |
/// | list | `Vec<T>` |
/// | set | `BTreeSet<T>` |
/// | one entry for each port | [`PerPort`](crate::PerPort) of any of those |
/// | several | another `state!` struct |
///
/// `Rc<F>` holds what `F` does, and lets views share it.
pub trait Field: PartialEq + Sized {
    /// How many variables it holds.
    const VARIABLES: usize = 1;
    /// See [`Scalar::BITS`].
    const BITS: u32 = 64;

    #[inline]
    fn width(variables: &[Variable], node: Node) -> usize {
        crate::width(variables, node)
    }

    fn read(slots: &[i64], variables: &[Variable], node: Node) -> Self;

    fn write(&self, slots: &mut [i64], variables: &[Variable], node: Node);

    /// The most important role that differs. It takes its own variables from `variables`.
    #[inline]
    fn compare(&self, other: &Self, variables: &mut impl Iterator<Item = Variable>) -> Option<Role> {
        variables.next().filter(|_| self != other).map(|variable| variable.role)
    }

    /// Refuses variables that it cannot hold.
    fn accept(variables: &[Variable], node: Node) -> Result<(), Problem>;
}

/// Refuses a variable that has another form than its field, or values that `T` cannot hold.
fn accept_items<T: Scalar>(variable: &Variable, node: Node, is_of_form: bool) -> Result<(), Problem> {
    if !is_of_form || variable.per_port {
        return Err(variable.problem("does not have the form of its field in the state"));
    }
    let (least, most) = variable.domain.starts(variable.owner(node)).into_inner();
    match [least, most].into_iter().find(|&value| T::from_integer(value).to_integer() != value) {
        Some(value) => Err(variable.problem(format!("can be {value}, which its field cannot hold"))),
        None => Ok(()),
    }
}

#[inline]
fn write_items<T: Scalar>(items: &[T], slots: &mut [i64]) {
    slots.iter_mut().zip(items).for_each(|(slot, item)| *slot = item.to_integer());
}

impl<T: Scalar + PartialEq> Field for T {
    const BITS: u32 = T::BITS;

    #[inline]
    fn width(_: &[Variable], _: Node) -> usize {
        1
    }

    #[inline]
    fn read(slots: &[i64], _: &[Variable], _: Node) -> Self {
        T::from_integer(slots[0])
    }

    #[inline]
    fn write(&self, slots: &mut [i64], _: &[Variable], _: Node) {
        slots[0] = self.to_integer();
    }

    fn accept(variables: &[Variable], node: Node) -> Result<(), Problem> {
        accept_items::<T>(&variables[0], node, variables[0].form == Form::Scalar)
    }
}

impl<T: Scalar + PartialEq, const N: usize> Field for [T; N] {
    #[inline]
    fn read(slots: &[i64], _: &[Variable], _: Node) -> Self {
        std::array::from_fn(|index| T::from_integer(slots[index]))
    }

    #[inline]
    fn write(&self, slots: &mut [i64], _: &[Variable], _: Node) {
        write_items(self, slots);
    }

    fn accept(variables: &[Variable], node: Node) -> Result<(), Problem> {
        accept_items::<T>(&variables[0], node, variables[0].form == Form::Array(N as u32))
    }
}

impl<T: Scalar + PartialEq> Field for Vec<T> {
    fn read(slots: &[i64], variables: &[Variable], _: Node) -> Self {
        let items = if let Form::List(_) = variables[0].form { &slots[1..=slots[0] as usize] } else { slots };
        items.iter().map(|&value| T::from_integer(value)).collect()
    }

    fn write(&self, slots: &mut [i64], variables: &[Variable], node: Node) {
        let (variable, length) = (&variables[0], self.len());
        if let Form::List(most) = variable.form {
            assert!(length <= most as usize, "the list `{}` has more than {most} items", variable.name);
            slots.fill(variable.domain.blank(variable.owner(node)));
            slots[0] = length as i64;
            write_items(self, &mut slots[1..]);
        } else {
            assert_eq!(length, slots.len(), "the array `{}` has the wrong length", variable.name);
            write_items(self, slots);
        }
    }

    fn accept(variables: &[Variable], node: Node) -> Result<(), Problem> {
        accept_items::<T>(&variables[0], node, matches!(variables[0].form, Form::Array(_) | Form::List(_)))
    }
}

impl<T: Scalar + Ord> Field for BTreeSet<T> {
    fn read(slots: &[i64], variables: &[Variable], node: Node) -> Self {
        let values = variables[0].domain.starts(variables[0].owner(node));
        values.zip(slots).filter(|(_, slot)| **slot != 0).map(|(value, _)| T::from_integer(value)).collect()
    }

    fn write(&self, slots: &mut [i64], variables: &[Variable], node: Node) {
        let (name, values) = (variables[0].name, variables[0].domain.starts(variables[0].owner(node)));
        slots.fill(0);
        for member in self.iter().map(T::to_integer) {
            assert!(values.contains(&member), "the set `{name}` cannot hold {member}");
            slots[(member - values.start()) as usize] = 1;
        }
    }

    fn accept(variables: &[Variable], node: Node) -> Result<(), Problem> {
        accept_items::<T>(&variables[0], node, variables[0].form == Form::Set)
    }
}

impl<F: Field> Field for Rc<F> {
    const VARIABLES: usize = F::VARIABLES;

    fn read(slots: &[i64], variables: &[Variable], node: Node) -> Self {
        Self::new(F::read(slots, variables, node))
    }

    fn write(&self, slots: &mut [i64], variables: &[Variable], node: Node) {
        F::write(self, slots, variables, node);
    }

    #[inline]
    fn compare(&self, other: &Self, variables: &mut impl Iterator<Item = Variable>) -> Option<Role> {
        F::compare(self, other, variables)
    }

    fn accept(variables: &[Variable], node: Node) -> Result<(), Problem> {
        F::accept(variables, node)
    }
}

/// Hands each field of a struct its variables and its slots.
pub struct Cursor<'a> {
    variables: &'a [Variable],
    node: Node,
    slot: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(variables: &'a [Variable], node: Node) -> Self {
        Self { variables, node, slot: 0 }
    }

    /// `None` for a field past the declared variables, which is left at its default.
    #[inline]
    pub fn take<F: Field>(&mut self) -> Option<(&'a [Variable], Range<usize>)> {
        let (own, first) = (self.variables.split_off(..F::VARIABLES)?, self.slot);
        self.slot += F::width(own, self.node);
        Some((own, first..self.slot))
    }
}

pub fn check_count(cursor: Cursor) -> Result<(), Problem> {
    cursor.variables.first().map_or(Ok(()), |extra| Err(extra.problem("has no field in the state")))
}

#[inline]
pub fn most_important(a: Option<Role>, b: Option<Role>) -> Option<Role> {
    a.zip(b).map(|(a, b)| a.min(b)).or(a).or(b)
}
