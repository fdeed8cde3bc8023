//! A row of whole numbers: a node's variables, those of them that a neighbour sees, or the fields of a message.

use faultgap_kernel::Message;
use faultgap_rules::State;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Numbers(pub SmallVec<[i64; 3]>);

impl Clone for Numbers {
    #[inline]
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl State for Numbers {
    #[inline]
    fn get(&self, slot: usize) -> i64 {
        self.0.get(slot).copied().unwrap_or_default()
    }

    #[inline]
    fn set(&mut self, slot: usize, value: i64) {
        if slot >= self.0.len() {
            self.0.resize(slot + 1, 0);
        }
        self.0[slot] = value;
    }
}

impl Message for Numbers {}
