//! The slots of a wrapper, whose values in a silent configuration follow from those of the protocol inside it.

use std::collections::BTreeMap;

use faultgap_rules::Evaluator;

#[derive(Clone, Copy)]
enum Source {
    Value(i64),
    Slot(usize),
}

/// Empty unless the protocol is wrapped.
#[derive(Default)]
pub struct DerivedSlots(BTreeMap<usize, Source>);

impl DerivedSlots {
    /// `first_slots` has the place in a row of each node's first slot.
    pub fn of(evaluator: &dyn Evaluator, first_slots: &[usize]) -> Self {
        let mut derived = BTreeMap::new();
        for node in evaluator.graph().nodes() {
            let layout = evaluator.layout(node);
            let initial = layout.initial();
            for (variable, run) in layout.runs().filter(|(variable, _)| evaluator.follows_at_rest(variable)) {
                let original = variable.copy.and_then(|copy| {
                    let theirs = evaluator.layout(copy.of.index);
                    let (_, run) = theirs.runs().find(|(other, _)| other.name == variable.name)?;
                    Some(first_slots[copy.of.index as usize] + run.start)
                });
                for (offset, slot) in run.enumerate() {
                    let follows =
                        original.map_or(Source::Value(initial[slot]), |first| Source::Slot(first + offset));
                    derived.insert(first_slots[node as usize] + slot, follows);
                }
            }
        }
        Self(derived)
    }

    pub fn exist(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn has(&self, slot: usize) -> bool {
        self.0.contains_key(&slot)
    }

    /// Gives them their values at rest.
    pub fn fill(&self, row: &mut [i64]) {
        for (&slot, &follows) in &self.0 {
            row[slot] = match follows {
                Source::Value(value) => value,
                Source::Slot(original) => row[original],
            };
        }
    }

    pub fn are_true_copies(&self, row: &[i64]) -> bool {
        self.0
            .iter()
            .all(|(&slot, follows)| !matches!(*follows, Source::Slot(original) if row[original] != row[slot]))
    }
}
