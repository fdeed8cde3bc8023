use faultgap_kernel::fault::{Corruption, Damage, FaultModel, Scope, Target, Victims, World};
use faultgap_settings::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct BitFlip {
    /// The nodes to hit, in one bit each.
    nodes: Victims,
    /// The variables in which the bit may be. By default, all.
    variables: Option<Vec<String>>,
    /// Which bit, from 0 to 31. By default, any whose flip leaves a value that the variable can hold.
    bit: Option<u32>,
}

impl FaultModel for BitFlip {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        if self.bit.is_some_and(|bit| bit > 31) {
            return Err(Problem::at("bit", "must be from 0 to 31"));
        }
        super::check_victims(&self.nodes, self.variables.as_deref(), target)
    }

    fn strike(&self, world: &mut World) {
        super::hit(world, self);
    }

    fn corruption(&self) -> Option<(&Victims, Corruption)> {
        let variables = self.variables.clone().unwrap_or_default();
        Some((&self.nodes, Corruption { damage: Damage::FlipBit(self.bit), scope: Scope::State, variables }))
    }
}
