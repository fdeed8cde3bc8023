//! The two ways to number configurations.

use super::{
    dense::{self, Dense},
    hashed::{self, Hashed},
};
use crate::rows::Id;

/// A step for which the rules run counts as this many from a table.
pub const RULE_COST: u64 = 16;

pub enum Numbering {
    Dense(Dense),
    Hashed(Hashed),
}

impl Numbering {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.len(),
            Self::Hashed(hashed) => hashed.rows.len(),
        }
    }

    /// Only a dense space numbers configurations that the protocol's model rules out.
    #[inline]
    pub fn allows(&self, id: Id) -> bool {
        !matches!(self, Self::Dense(dense) if !dense.allows(id))
    }
}

/// One thread's room to work in.
#[derive(Default)]
pub struct Scratch {
    pub dense: dense::Scratch,
    pub hashed: hashed::Scratch,
}
