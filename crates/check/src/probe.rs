//! Tests of what a shortcut takes for granted, by running the rules on rows that they should not tell apart.

use faultgap_kernel::Key;
use faultgap_rules::{Marks, Role};

use crate::{Machine, choices::Tape};

/// How many random rows a test tries.
const SAMPLES: u64 = 48;
/// Of one node's moves, this many are compared.
const MOST_MOVES: usize = 64;
/// A shift past any constant that a rule is likely to hold.
const FAR: i64 = 1 << 40;

/// All that the rules make of one row.
#[derive(PartialEq)]
struct Behaviour {
    failed: bool,
    verdicts: (bool, bool),
    marks: Vec<Marks>,
    /// For each move, the row that it leads to, with the levels shifted back.
    moves: Vec<(u32, Vec<i64>)>,
}

/// Far shifts first, and then 1, -1, 2, -2 and so on.
pub(crate) fn shifts() -> impl Iterator<Item = i64> {
    [FAR].into_iter().chain(1..).flat_map(|size| [size, -size])
}

impl Machine {
    fn behaviour(&mut self, row: &[i64], shift: i64) -> Behaviour {
        let mut shifted = row.to_vec();
        self.levels.shift(&mut shifted, shift);
        self.load(&shifted);
        let (nodes, mut moves) = (self.graph().nodes(), Vec::new());
        let enabled: Vec<_> = nodes.clone().filter(|&node| self.evaluator.is_enabled(node)).collect();
        for node in enabled {
            let mut tape = Tape::default();
            for _ in 0..MOST_MOVES {
                self.attempt(&[node], &mut tape);
                let mut next = self.next.clone();
                self.levels.shift(&mut next, -shift);
                moves.push((node, next));
                if !tape.advance() {
                    break;
                }
            }
        }
        let marks = nodes.map(|node| self.evaluator.marks(node)).collect();
        Behaviour { verdicts: self.evaluator.verdicts(), failed: self.health().is_err(), marks, moves }
    }

    /// Random starts, the same each time.
    pub(crate) fn samples(&self) -> Vec<Vec<i64>> {
        let starts = self.starts();
        (0..SAMPLES).map(|number| starts.draw(&mut Key::new(number, 0).stream())).collect()
    }

    /// Whether a shift of the levels by any of these amounts changes what the rules make of `row`.
    pub(crate) fn feels_shifts(&mut self, row: &[i64], mut shifts: impl Iterator<Item = i64>) -> bool {
        let usual = self.behaviour(row, 0);
        shifts.any(|shift| self.behaviour(row, shift) != usual)
    }

    /// Whether some node is wrong or not according to the auxiliary variables, in or near one of `rows`.
    pub(crate) fn judges_by_auxiliaries(&mut self, rows: &[Vec<i64>]) -> bool {
        let others = self.samples();
        rows.iter().zip(others.iter().rev().cycle()).any(|(row, other)| {
            let slots = self.slots.iter().zip(row.iter().zip(other));
            let mixed: Vec<i64> = slots
                .map(|(slot, (&own, &other))| if slot.variable.role == Role::Auxiliary { other } else { own })
                .collect();
            let [before, after] = [row, &mixed].map(|row| {
                self.load(row);
                self.graph().nodes().map(|node| self.evaluator.marks(node).wrong).collect::<Vec<_>>()
            });
            before != after
        })
    }

    /// Whether two machines on one network have the same variables, and do the same in some random configurations.
    pub fn behaves_like(&mut self, other: &mut Self) -> bool {
        let same_variables =
            |node| self.evaluator.layout(node).variables == other.evaluator.layout(node).variables;
        self.graph().nodes().all(same_variables)
            && self.samples().iter().all(|row| {
                let (mine, theirs) = (self.behaviour(row, 0), other.behaviour(row, 0));
                mine == theirs || (mine.failed && theirs.failed)
            })
    }
}
