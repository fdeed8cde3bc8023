//! What a script's guarded rules are given in one trial. None of it needs a machine.

use std::{cell::RefCell, sync::Arc};

use faultgap_metrics::{Metric, intern};
use faultgap_rules::Marks;
use faultgap_settings::Problem;

use super::{
    declaration::Function,
    stack::{Guarded, Layer},
};
use crate::{constants::Constants, variables::Slot, vm::Result};

/// The names of rules are kept for good, so a script may not put them together without end.
const MOST_RULES: usize = 64;
const LONGEST_NAME: usize = 40;

pub struct Frame {
    pub guarded: Arc<Guarded>,
    /// The variables of all layers.
    pub slots: Arc<[Slot]>,
    pub constants: Constants,
    /// Constants that it is an error to read.
    pub withheld: Vec<&'static str>,
    /// The names that rules have returned without declaring them, and how many of those the source does not spell out.
    pub names: RefCell<(Vec<&'static str>, usize)>,
}

impl Frame {
    #[inline]
    pub fn layers(&self) -> &[Layer] {
        &self.guarded.stack.layers
    }

    /// The variables that a layer reads: its own, and those below.
    #[inline]
    pub fn readable(&self, layer: usize) -> &[Slot] {
        &self.slots[..self.layers()[layer].variables.end]
    }

    pub fn columns(&self, layer: usize) -> &[&'static Metric] {
        &self.guarded.stack.columns[self.layers()[layer].columns.clone()]
    }

    /// Whether a layer's `output_ok` is asked at a node. Only the top one's is, and not where the node is known to be well.
    #[inline]
    pub fn asks_for_outputs(&self, layer: usize, is_wrong: bool) -> bool {
        match self.layers() {
            [only] => is_wrong || !only.has(Function::Legitimate) || only.has(Function::LegitimateOverall),
            layers => layer + 1 == layers.len(),
        }
    }

    /// The name of a move for which the layer's rule returned `name`.
    pub fn move_name(&self, layer: usize, name: &[u8]) -> Result<&'static str> {
        let Layer { rules, name: layer_name, .. } = &self.layers()[layer];
        let among = |names: &[&'static str]| names.iter().copied().find(|known| known.as_bytes() == name);
        if !rules.is_empty() {
            return among(rules)
                .ok_or_else(|| Problem::unknown("rule", &String::from_utf8_lossy(name), rules).into());
        } else if self.layers().len() > 1 {
            return Ok(layer_name);
        }
        let (names, made_up) = &mut *self.names.borrow_mut();
        if let Some(known) = among(names) {
            return Ok(known);
        }
        let text = str::from_utf8(name).ok().filter(|text| {
            *made_up += usize::from(self.guarded.script.find(text).is_none());
            *made_up <= MOST_RULES && text.len() <= LONGEST_NAME
        });
        let too_many =
            || format!("there may be {MOST_RULES} rules, with names of {LONGEST_NAME} bytes of text");
        Ok(names.push_mut(intern(text.ok_or_else(too_many)?)))
    }

    /// The marks of the stack, from those that `judge` gives for each layer.
    #[inline(always)]
    pub fn marks(layers: usize, mut judge: impl FnMut(usize) -> Option<Marks>) -> Option<Marks> {
        let mut marks = Marks::default();
        for layer in 0..layers {
            let own = judge(layer)?;
            let (wrong, leader) = (marks.wrong | own.wrong, marks.leader | own.leader);
            marks = Marks { wrong, leader, tokens: marks.tokens + own.tokens, ..own };
        }
        Some(marks)
    }
}
