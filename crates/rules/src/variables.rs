//! How a protocol declares its variables, so that faults, starts and traces can reach them without knowing it.

use std::ops::RangeInclusive;

use faultgap_topology::Port;

use crate::Node;

/// A node's variables as numbered integers. [`state!`](crate::state) writes this for a struct of [`Scalar`]s.
pub trait State: Clone + Default + PartialEq + 'static {
    fn get(&self, slot: usize) -> i64;
    fn set(&mut self, slot: usize, value: i64);
}

/// A field that is one variable.
pub trait Scalar {
    fn to_integer(&self) -> i64;
    fn from_integer(value: i64) -> Self;
}

/// Declares a struct and implements [`State`] for it. Its fields are in the order of the protocol's variables.
#[macro_export]
macro_rules! state {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$doc:meta])* $field_vis:vis $field:ident: $type:ty),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        $vis struct $name { $($(#[$doc])* $field_vis $field: $type),+ }

        impl $crate::State for $name {
            #[inline]
            fn get(&self, slot: usize) -> i64 {
                [$($crate::Scalar::to_integer(&self.$field)),+][slot]
            }

            #[inline]
            fn set(&mut self, slot: usize, value: i64) {
                let mut slots = 0..;
                $(if slots.next() == Some(slot) {
                    self.$field = $crate::Scalar::from_integer(value);
                })+
            }
        }
    };
}

macro_rules! integer_scalars {
    ($($type:ty),*) => {$(
        impl Scalar for $type {
            #[inline]
            fn to_integer(&self) -> i64 {
                i64::from(*self)
            }

            #[inline]
            fn from_integer(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}

integer_scalars!(u8, u32, i64);

impl Scalar for bool {
    #[inline]
    fn to_integer(&self) -> i64 {
        i64::from(*self)
    }

    #[inline]
    fn from_integer(value: i64) -> Self {
        value != 0
    }
}

/// A neighbour's port, or `None` for the node itself.
pub type Pointer = Option<Port>;

/// `None` is -1.
impl Scalar for Option<u32> {
    #[inline]
    fn to_integer(&self) -> i64 {
        self.map_or(-1, i64::from)
    }

    #[inline]
    fn from_integer(value: i64) -> Self {
        value.try_into().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: &'static str,
    pub role: Role,
    pub domain: Domain,
}

impl Variable {
    #[inline]
    pub fn output(name: &'static str, domain: Domain) -> Self {
        Self { name, role: Role::Output, domain }
    }

    #[inline]
    pub fn primary(name: &'static str, domain: Domain) -> Self {
        Self { name, role: Role::Primary, domain }
    }

    #[inline]
    pub fn auxiliary(name: &'static str, domain: Domain) -> Self {
        Self { name, role: Role::Auxiliary, domain }
    }
}

/// What a variable is for. Outputs are primary too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Output,
    /// Legitimacy and contamination are about these.
    Primary,
    Auxiliary,
}

/// The values that a variable can hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Exactly these.
    Range(RangeInclusive<i64>),
    /// Any integer. Starts and faults draw from these.
    Open(RangeInclusive<i64>),
    /// Any integer, of which only differences matter. Starts draw from these, and faults add an offset.
    Level(RangeInclusive<i64>),
    /// A [`Pointer`].
    Pointer,
    /// A [`Port`].
    Port,
}

impl Domain {
    pub const BIT: Self = Self::Range(0..=1);

    /// 0 to `count - 1`.
    #[inline]
    pub fn below(count: u32) -> Self {
        Self::Range(0..=i64::from(count) - 1)
    }

    /// The values that a random start draws from.
    #[inline]
    pub fn starts(&self, node: Node) -> RangeInclusive<i64> {
        match self {
            Self::Range(values) | Self::Open(values) | Self::Level(values) => values.clone(),
            Self::Pointer => -1..=i64::from(node.degree) - 1,
            Self::Port => 0..=i64::from(node.degree.max(1)) - 1,
        }
    }

    pub fn is_bounded(&self) -> bool {
        !matches!(self, Self::Open(_) | Self::Level(_))
    }

    /// Users see such a variable as a node rather than a number.
    pub fn names_a_node(&self) -> bool {
        matches!(self, Self::Pointer | Self::Port)
    }
}
