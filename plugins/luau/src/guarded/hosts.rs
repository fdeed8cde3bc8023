//! What guarded rules can ask for.

use faultgap_rules::{Choices, Node};
use faultgap_topology::Graph;

use crate::{
    random::{self, RANDOM},
    vm::{Answer, Host, Result, ValueRef, Values, unavailable},
};

/// Serves a rule. Every draw goes through [`Choices`], so that a checker can try them all.
pub struct Chooser<'a> {
    pub choices: &'a mut dyn Choices,
    pub graph: &'a Graph,
    pub node: Node,
    pub asked: &'a std::cell::Cell<bool>,
}

impl Host for Chooser<'_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        self.asked.set(true);
        Ok(match function {
            RANDOM => {
                let (least, most) = random::bounds(arguments)?.ok_or(
                    "a rule draws whole numbers, so that `check` can try them all: write `math.random(n)`",
                )?;
                let count = u32::try_from(most - least + 1)
                    .map_err(|_| "a rule draws among fewer than 2^32 values")?;
                ((least + i64::from(self.choices.uniform(count))) as f64).into()
            }
            "faultgap.privilege" => {
                let count = arguments.get(0).ordinal("the number of privileges", u32::MAX)? + 1;
                (self.choices.privilege(count) + 1).into()
            }
            "faultgap.step_bit" => {
                let Node { index, degree } = self.node;
                let owner = match arguments.get(0) {
                    ValueRef::Nil => index,
                    port => self.graph.neighbours(index)[port.ordinal("the port", degree)? as usize],
                };
                self.choices.step_bit(owner).into()
            }
            _ => return Err(unavailable(function)),
        })
    }
}
