//! For each configuration met, the first pick of the longest run known from there. Following these splices the best
//! parts of different runs together.

use faultgap_kernel::Key;
use foldhash::HashMap;
use rand::Rng;

use super::candidate::Pick;
use crate::Machine;

const MOST_KNOWN: usize = 1 << 16;

/// Configurations go by a hash. A collision only suggests a poor pick.
#[derive(Default)]
pub struct BestPicks {
    known: HashMap<u64, (u64, Pick)>,
    here: u64,
    /// The run under way: each configuration, the measure's value there, and the pick made.
    trail: Vec<(u64, u64, Pick)>,
}

fn hash(slot: usize, value: i64) -> u64 {
    Key::new(slot as u64, value as u64).stream().next_u64()
}

impl BestPicks {
    pub fn begin(&mut self, row: &[i64]) {
        self.trail.clear();
        self.here = row.iter().enumerate().fold(0, |all, (slot, &value)| all ^ hash(slot, value));
    }

    pub fn advice(&self) -> Option<Pick> {
        self.known.get(&self.here).map(|&(_, pick)| pick)
    }

    /// Notes the step that the machine has attempted.
    pub fn step(&mut self, machine: &Machine, value: u64, pick: Pick) {
        self.trail.push((self.here, value, pick));
        for slot in machine.written.iter().flat_map(|&(node, _)| machine.span(node)) {
            self.here ^= hash(slot, machine.row[slot]) ^ hash(slot, machine.next[slot]);
        }
    }

    pub fn end(&mut self, last_value: u64) {
        if self.known.len() > MOST_KNOWN {
            self.known.clear();
        }
        for (configuration, value, pick) in self.trail.drain(..) {
            let best = self.known.entry(configuration).or_insert((0, pick));
            if last_value - value > best.0 {
                *best = (last_value - value, pick);
            }
        }
    }
}
